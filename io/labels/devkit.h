/* The ILSVRC 2012 devkit. Its class numbers are not the sorted order: meta.mat, read through matio,
 * maps them to WordNet ids. */
#ifndef HEED_IO_LABELS_DEVKIT_H
#define HEED_IO_LABELS_DEVKIT_H

#include "engine/core/buffer.h"

/* Whether the path is a folder or an archive, as a devkit is, rather than a table. */
bool devkit_fits(const char *path);

/* Appends the devkit's own class numbers, from 1 to 1000, as ints. `text` is its list of them. */
heed_status devkit_parse_truth(const char *path, const char *text, buffer *numbers,
                               heed_error *error);

/* Fills an empty buffer with each validation image's label, as an int, in the images' order. */
heed_status devkit_read(const char *path, buffer *labels, heed_error *error);

#endif
