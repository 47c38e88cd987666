/* The file or the pipe beneath an outermost archive. */
#ifndef HEED_IO_ARCHIVE_ARCHIVE_FILE_H
#define HEED_IO_ARCHIVE_ARCHIVE_FILE_H

#include "io/archive/byte_stream.h"

typedef struct {
    int descriptor;
    size_t size; /* 0 for a pipe */
    size_t advised;
} archive_file;

/* "-" is standard input. The arena closes the file. */
heed_status archive_file_open(arena *owner, const char *path, archive_file *file,
                              heed_error *error);

/* A stream_source of an archive_file. */
heed_status archive_file_read(void *state, size_t offset, buffer *block, heed_error *error);

/* Has the disk or the file server work on what comes next, while the images before are computed. */
void archive_file_read_ahead(archive_file *file, size_t position);

#endif
