/* gzip, bzip2, xz and zstd, told by content. Checksums are verified, and no joined part is left
 * unread without an error. */
#ifndef HEED_IO_ARCHIVE_DECOMPRESS_H
#define HEED_IO_ARCHIVE_DECOMPRESS_H

#include "io/archive/byte_stream.h"

/* If *stream, which is at its start, is compressed, replaces it by a stream of its content. */
heed_status stream_decompress(arena *owner, byte_stream **stream, heed_error *error);

#endif
