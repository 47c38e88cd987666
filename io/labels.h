/* Label files, for images whose own path does not give their class. These are read:
 *
 *   the ILSVRC 2012 devkit, as an archive or a folder;
 *   Kaggle's LOC_val_solution.csv;
 *   lines of NAME and CLASS, where CLASS is a WordNet id or, as in Caffe's list, a label from 0;
 *   one WordNet id a line, for the 50,000 validation images in order. */
#ifndef HEED_IO_LABELS_H
#define HEED_IO_LABELS_H

#include "engine/buffer.h"

#include <stdint.h>

typedef struct {
    const char *name; /* folders and the extension do not count, nor does case */
    int label;
} labelled_name;

typedef struct {
    const char *path;
    const labelled_name *entries; /* sorted */
    size_t count;
    uint64_t checksum; /* of the meaning, so that equal tables in different forms agree */
} label_table;

heed_status labels_read(arena *owner, const char *path, label_table *labels, heed_error *error);

/* The label of the image at `path`, or NO_LABEL. */
int labels_find(const label_table *labels, const char *path);

#endif
