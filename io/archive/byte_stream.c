#include "io/archive/byte_stream.h"

#include "engine/core/numbers.h"

#include <errno.h>

enum { FILE_BLOCK = 1 << 20, STREAM_BLOCK = 256 << 10, MIN_BLOCK = 4096, MAX_ZEROS = 16 << 20 };

struct byte_stream {
    stream_source *source;
    void *state;
    size_t length;
    buffer block;
    size_t start; /* the block's offset */
    bool passed;  /* the block has been given out */
    size_t zeros_start, zeros_end;
    heed_status status; /* sticky, since libarchive takes some failures for the end */
    heed_error failure;
};

size_t stream_position(const byte_stream *stream) {
    return stream->start + stream->block.size;
}

byte_span stream_peek(const byte_stream *stream) {
    return (byte_span){stream->block.data, stream->block.size};
}

static void extend_zeros(byte_stream *stream) {
    const uint8_t *bytes = stream->block.data;
    while (stream->zeros_end >= stream->start && stream->zeros_end < stream_position(stream) &&
           bytes[stream->zeros_end - stream->start] == 0)
        stream->zeros_end++;
}

void stream_count_zeros(byte_stream *stream, size_t offset) {
    stream->zeros_start = offset;
    stream->zeros_end = max_size(offset, stream->start);
    extend_zeros(stream);
}

size_t stream_zeros(const byte_stream *stream) {
    return stream->zeros_end - stream->zeros_start;
}

/* At the end, the last block stays the current one. */
static heed_status load_block(byte_stream *stream, heed_error *error) {
    const size_t start = stream_position(stream);
    buffer block = {stream->block.data, 0, stream->block.capacity};
    for (size_t before = SIZE_MAX; block.size != before && block.size < MIN_BLOCK;) {
        before = block.size;
        TRY(stream->source(stream->state, start + block.size, &block, error));
    }
    if (block.size == 0)
        return HEED_OK;
    stream->block = block;
    stream->start = start;
    stream->passed = false;
    extend_zeros(stream);
    if (stream_zeros(stream) > MAX_ZEROS)
        return FAIL(error, HEED_BAD_INPUT,
                    "it has over 16 MiB of zeros in a row, like an unfinished download");
    return HEED_OK;
}

heed_status stream_open(arena *owner, stream_source *source, void *state, size_t length,
                        byte_stream **stream, heed_error *error) {
    const size_t capacity = length ? min_size(length + MIN_BLOCK, FILE_BLOCK) : STREAM_BLOCK;
    void *room = ARENA_NEW(owner, uint8_t, capacity);
    *stream = ARENA_NEW(owner, byte_stream, 1);
    TRY(arena_check(owner, error));
    **stream = (byte_stream){source, state, length, {room, 0, capacity}, .passed = true};
    return load_block(*stream, error);
}

heed_status stream_next(byte_stream *stream, byte_span *block, heed_error *error) {
    if (stream->status == HEED_OK && stream->passed)
        stream->status = load_block(stream, &stream->failure);
    *block = (byte_span){stream->block.data, stream->passed ? 0 : stream->block.size};
    if (stream->status != HEED_OK)
        return FAIL(error, stream->status, "%s", stream->failure.message);
    stream->passed = true;
    return HEED_OK;
}

static void seek(byte_stream *stream, size_t offset) {
    stream->start = offset;
    stream->block.size = 0;
    stream->passed = true;
}

heed_status stream_tail(byte_stream *stream, size_t size, buffer *tail, heed_error *error) {
    if (stream->length)
        seek(stream, stream->length - min_size(stream->length, size));
    stream->passed = stream->block.size == 0;
    for (byte_span block;;) {
        TRY(stream_next(stream, &block, error));
        if (block.size == 0)
            return HEED_OK;
        if (tail->size > size) {
            memmove(tail->data, (char *)buffer_end(tail) - size, size);
            tail->size = size;
        }
        TRY(buffer_append(tail, block.data, block.size, error));
    }
}

/* libarchive's callbacks */

static la_ssize_t on_read(struct archive *archive, void *stream, const void **data) {
    byte_span block;
    heed_error error;
    if (stream_next(stream, &block, &error) != HEED_OK) {
        archive_set_error(archive, EIO, "%s", error.message);
        return ARCHIVE_FATAL;
    }
    *data = block.data;
    return (la_ssize_t)block.size;
}

static la_int64_t on_skip(struct archive *archive, void *state, la_int64_t request) {
    (void)archive;
    byte_stream *stream = state;
    const size_t from = min_size(stream_position(stream), stream->length);
    const size_t skipped = min_size((size_t)request, stream->length - from);
    seek(stream, from + skipped);
    return (la_int64_t)skipped;
}

static la_int64_t on_seek(struct archive *archive, void *state, la_int64_t offset, int whence) {
    (void)archive;
    byte_stream *stream = state;
    const size_t origin = whence == SEEK_END   ? stream->length
                          : whence == SEEK_CUR ? stream_position(stream)
                                               : 0;
    const size_t target = origin + (size_t)offset;
    if (target > stream->length)
        return ARCHIVE_FATAL;
    seek(stream, target);
    return (la_int64_t)target;
}

static void free_archive(void *archive) {
    archive_read_free(archive);
}

heed_status reader_open(arena *owner, byte_stream *input, void (*configure)(struct archive *),
                        stream_reader *reader, heed_error *error) {
    struct archive *archive = archive_read_new();
    TRY(arena_adopt(owner, archive, free_archive, error));
    *reader = (stream_reader){archive, input};
    configure(archive);
    archive_read_set_callback_data(archive, input);
    archive_read_set_read_callback(archive, on_read);
    if (input->length) {
        archive_read_set_skip_callback(archive, on_skip);
        archive_read_set_seek_callback(archive, on_seek);
    }
    return archive_read_open1(archive) == ARCHIVE_OK ? HEED_OK : reader_failure(reader, error);
}

heed_status reader_failure(const stream_reader *reader, heed_error *error) {
    const char *cause = reader->input->status != HEED_OK ? reader->input->failure.message
                                                         : archive_error_string(reader->archive);
    if (cause && strstr(cause, "deflation-64-bit"))
        cause = "it is compressed with Deflate64, as Windows does to large zips; unpack it with "
                "unzip or 7z, and give the folder";
    return FAIL(error, HEED_BAD_INPUT, "%s", cause ? cause : "it is damaged or truncated");
}

heed_status reader_read_entry(void *reader, size_t offset, buffer *block, heed_error *error) {
    (void)offset;
    struct archive *archive = ((stream_reader *)reader)->archive;
    const size_t room = block->capacity - block->size;
    la_ssize_t got = archive_read_data(archive, buffer_end(block), room);
    if (got == 0) /* libarchive reports the end of the data before a hole that ends the file */
        got = archive_read_data(archive, buffer_end(block), room);
    if (got < 0)
        return reader_failure(reader, error);
    block->size += (size_t)got;
    return HEED_OK;
}
