/* One tar or zip, compressed or not. It gives every entry that it was written with, or fails: one
 * that was cut, partly zeroed or joined to something unread is no short success. Messages name no
 * file. */
#ifndef HEED_IO_ARCHIVE_CONTAINER_H
#define HEED_IO_ARCHIVE_CONTAINER_H

#include "io/archive/byte_stream.h"

#include <archive_entry.h>

typedef struct {
    stream_reader reader;
    bool compressed;
    size_t entries;    /* so far */
    size_t part_start; /* of the current one among tars that were joined */
} container;

heed_status container_open(arena *owner, byte_stream *input, container *opened, heed_error *error);

/* Sets *entry to NULL after the last. */
heed_status container_next(container *archive, struct archive_entry **entry, heed_error *error);

#endif
