/* ImageNet's classes. A label is an index into the 1,000 sorted WordNet ids.
 *
 * `label` must be below HEED_CLASS_COUNT. The strings are static and read-only, and any thread may
 * ask for them. */
#ifndef HEED_CLASSES_H
#define HEED_CLASSES_H

#include <heed/linkage.h>

#include <stddef.h>

HEED_BEGIN_C

enum { HEED_CLASS_COUNT = 1000 };

/* Such as "n01440764". */
const char *heed_class_id(size_t label);

/* Such as "tench, Tinca tinca". */
const char *heed_class_names(size_t label);

HEED_END_C

#endif
