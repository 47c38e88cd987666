/* Label files, for images whose own path does not give their class: the ILSVRC 2012 devkit, a table
 * of files or folders and their classes, a WordNet id for each validation image in order, or a
 * class list. */
#ifndef HEED_IO_LABELS_LABELS_H
#define HEED_IO_LABELS_LABELS_H

#include "engine/core/buffer.h"
#include "io/labels/class_list.h"

#include <stdint.h>

typedef struct {
    const char *name; /* the end of a path; case does not count */
    int label;
    enum { NAMES_EITHER, NAMES_FILE, NAMES_FOLDER } kind;
} labelled_name;

typedef struct {
    const char *path;
    const labelled_name *entries; /* sorted, first by the last part without its extension */
    size_t count;
    uint64_t checksum;  /* of the meaning, so that equal tables in different forms agree */
    class_list classes; /* if the file is that; then there are no entries */
} label_table;

heed_status labels_read(arena *owner, const char *path, label_table *labels, heed_error *error);

/* The label of the image at `place`, from its own row or from that of the nearest folder above it,
 * or NO_LABEL. Fails, without naming the image, if rows disagree. */
heed_status labels_find(const label_table *labels, const char *place, int *label,
                        heed_error *error);

#endif
