/* IDX files, as MNIST is published, gzipped or not. */
#ifndef HEED_IO_FORMATS_IDX_H
#define HEED_IO_FORMATS_IDX_H

#include "io/formats/npy.h"

/* Reads the whole array into the arena. */
heed_status idx_read(arena *owner, const char *path, npy_array *array, heed_error *error);

#endif
