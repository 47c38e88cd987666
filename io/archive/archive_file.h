/* The file or the pipe beneath an outermost archive. */
#ifndef HEED_IO_ARCHIVE_ARCHIVE_FILE_H
#define HEED_IO_ARCHIVE_ARCHIVE_FILE_H

#include "io/fs/file.h"

#include <archive.h>

typedef struct archive_file archive_file;

/* "-" is standard input. Release the arena after the archive that reads from the file. */
heed_status archive_file_open(arena *owner, const char *path, archive_file **file,
                              heed_error *error);

/* As gzip_open_archive, which it calls unless the archive can seek in the file instead. */
int archive_file_attach(archive_file *file, struct archive *archive, bool *unpacked);

/* How many of the file's bytes have been passed. */
size_t archive_file_position(const archive_file *file);

/* Has the disk or the file server work on what comes next, while the images before are computed. */
void archive_file_read_ahead(archive_file *file);

#endif
