/* Lets C++ include heed's headers. */
#ifndef HEED_LINKAGE_H
#define HEED_LINKAGE_H

#ifdef __cplusplus
#define HEED_BEGIN_C extern "C" {
#define HEED_END_C }
#else
#define HEED_BEGIN_C
#define HEED_END_C
#endif

#endif
