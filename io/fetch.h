/* The catalogue behind heed_fetch. */
#ifndef HEED_IO_FETCH_H
#define HEED_IO_FETCH_H

#include <heed/fetch.h>

bool fetch_knows(const char *name);

/* Where heed_fetch keeps `name`, whether or not it is there yet. */
heed_status fetch_locate(const char *name, heed_path *path, heed_error *error);

#endif
