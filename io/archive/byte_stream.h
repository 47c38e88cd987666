/* The bytes beneath a libarchive reader: a file's, a pipe's, a member's, or a decompressor's.
 *
 * libarchive passes over zeros and trailing data without a word. The stream sees those bytes, so
 * that its user can tell padding from lost members. Messages name no file. */
#ifndef HEED_IO_ARCHIVE_BYTE_STREAM_H
#define HEED_IO_ARCHIVE_BYTE_STREAM_H

#include "io/fs/file.h"

#include <archive.h>

/* Appends to `block`, within its capacity; nothing at the end. `offset` is where the last call
 * stopped, unless the stream can seek. */
typedef heed_status stream_source(void *state, size_t offset, buffer *block, heed_error *error);

typedef struct byte_stream byte_stream;

/* Reads the first block. `length` is 0 unless the source can seek. */
heed_status stream_open(arena *owner, stream_source *source, void *state, size_t length,
                        byte_stream **stream, heed_error *error);

/* The current block, without passing it. The first has 4 KiB or more, or else all there is. */
byte_span stream_peek(const byte_stream *stream);

/* Passes the next block, which is empty at the end. */
heed_status stream_next(byte_stream *stream, byte_span *block, heed_error *error);

/* The offset of the current block's end. */
size_t stream_position(const byte_stream *stream);

/* Starts to count the run of zeros at `offset`, which is not past stream_position. The count goes
 * on as blocks are read, and a run of over 16 MiB fails the stream. */
void stream_count_zeros(byte_stream *stream, size_t offset);

size_t stream_zeros(const byte_stream *stream);

/* Reads to the end, and gives at least the last `size` bytes, of those from the current block on.
 */
heed_status stream_tail(byte_stream *stream, size_t size, buffer *tail, heed_error *error);

/* A libarchive reader on a stream */

typedef struct {
    struct archive *archive;
    byte_stream *input;
} stream_reader;

/* `configure` chooses the formats and filters. */
heed_status reader_open(arena *owner, byte_stream *input, void (*configure)(struct archive *),
                        stream_reader *reader, heed_error *error);

/* Gives the cause of a failed call on the reader's archive. */
heed_status reader_failure(const stream_reader *reader, heed_error *error);

/* A stream_source of the current entry of a stream_reader, with zeros for a sparse file's holes. */
heed_status reader_read_entry(void *reader, size_t offset, buffer *block, heed_error *error);

#endif
