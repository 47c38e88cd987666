/* gzip beneath libarchive, whose own filter passes over the checksum. A flipped bit would then
 * reach the images unseen. */
#ifndef HEED_IO_ARCHIVE_GZIP_H
#define HEED_IO_ARCHIVE_GZIP_H

#include <archive.h>
#include <stdbool.h>

bool gzip_starts(const void *bytes, size_t size);

/* archive_read_open, with the stream unpacked through zlib if it is gzip, which sets *unpacked. */
int gzip_open_archive(struct archive *archive, archive_read_callback *read, void *source,
                      bool *unpacked);

#endif
