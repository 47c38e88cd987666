/* Writing a tar, through libarchive. Equal members give equal bytes. */
#ifndef HEED_IO_ARCHIVE_TAR_WRITER_H
#define HEED_IO_ARCHIVE_TAR_WRITER_H

#include "io/fs/file.h"

typedef struct {
    output_file *output;
    struct archive *archive;
} tar_writer;

heed_status tar_open(arena *owner, const char *path, tar_writer *tar, heed_error *error);

heed_status tar_add(tar_writer *tar, const char *name, byte_span content, heed_error *error);

heed_status tar_commit(tar_writer *tar, heed_error *error);

#endif
