/* The catalogue behind heed_fetch. */
#ifndef HEED_IO_FETCH_H
#define HEED_IO_FETCH_H

#include <heed/fetch.h>

bool fetch_knows(const char *name);

#endif
