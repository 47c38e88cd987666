#include "io/archive/decompress.h"

#include "engine/core/numbers.h"

#include <archive_entry.h>

#define ZLIB_CONST
#include <zlib.h>

/* gzip goes through zlib, since libarchive's own filter passes over the checksum. */

enum { GZIP_WRAPPER = 16 };

typedef struct {
    byte_stream *input;
    bool within; /* one of the parts that may have been joined */
    z_stream zlib;
} gzip_reader;

/* bsdtar pads each part with zeros. */
static void skip_padding(z_stream *zlib) {
    for (; zlib->avail_in > 0 && *zlib->next_in == 0; zlib->avail_in--)
        zlib->next_in++;
}

static heed_status read_gzip(void *state, size_t offset, buffer *block, heed_error *error) {
    (void)offset;
    gzip_reader *gzip = state;
    z_stream *zlib = &gzip->zlib;
    zlib->next_out = buffer_end(block);
    zlib->avail_out = (uInt)(block->capacity - block->size);
    while (zlib->next_out == buffer_end(block)) {
        byte_span input = {zlib->next_in, zlib->avail_in};
        if (input.size == 0)
            TRY(stream_next(gzip->input, &input, error));
        zlib->next_in = input.data;
        zlib->avail_in = (uInt)input.size;
        if (!gzip->within) {
            if (input.size == 0)
                return HEED_OK;
            skip_padding(zlib);
            if (zlib->avail_in == 0)
                continue;
            inflateReset(zlib);
        }
        const int outcome = inflate(zlib, Z_NO_FLUSH);
        gzip->within = outcome != Z_STREAM_END;
        if (outcome == Z_STREAM_END)
            stream_count_zeros(gzip->input, stream_position(gzip->input) - zlib->avail_in);
        else if (outcome != Z_OK)
            return FAIL(error, HEED_BAD_INPUT, "its gzip stream is damaged: %s",
                        zlib->msg ? zlib->msg : "it is truncated");
    }
    block->size = block->capacity - zlib->avail_out;
    return HEED_OK;
}

static void end_inflating(void *zlib) {
    inflateEnd(zlib);
}

static heed_status open_gzip(arena *owner, byte_stream **stream, heed_error *error) {
    gzip_reader *gzip = ARENA_NEW(owner, gzip_reader, 1);
    TRY(arena_check(owner, error));
    gzip->input = *stream;
    if (inflateInit2(&gzip->zlib, MAX_WBITS + GZIP_WRAPPER) != Z_OK)
        return FAIL_MEMORY(error);
    TRY(arena_adopt(owner, &gzip->zlib, end_inflating, error));
    return stream_open(owner, read_gzip, gzip, 0, stream, error);
}

/* The others go through libarchive's filters, which may stop at padding. */

static heed_status check_rest(const stream_reader *filter, heed_error *error) {
    const size_t end = (size_t)archive_filter_bytes(filter->archive, -1);
    stream_count_zeros(filter->input, end);
    for (byte_span block; end + stream_zeros(filter->input) == stream_position(filter->input);) {
        TRY(stream_next(filter->input, &block, error));
        if (block.size == 0)
            return HEED_OK;
    }
    return FAIL(error, HEED_BAD_INPUT,
                "more follows its %s stream; if archives were joined, give each by itself",
                archive_filter_name(filter->archive, 0));
}

static heed_status read_filtered(void *filter, size_t offset, buffer *block, heed_error *error) {
    const size_t before = block->size;
    TRY(reader_read_entry(filter, offset, block, error));
    return block->size > before ? HEED_OK : check_rest(filter, error);
}

static void support_filters(struct archive *archive) {
    archive_read_support_format_raw(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
}

static heed_status open_filter(arena *owner, byte_stream **stream, heed_error *error) {
    stream_reader *filter = ARENA_NEW(owner, stream_reader, 1);
    TRY(arena_check(owner, error));
    TRY(reader_open(owner, *stream, support_filters, filter, error));
    if (archive_read_next_header(filter->archive, &(struct archive_entry *){0}) != ARCHIVE_OK)
        return reader_failure(filter, error);
    return stream_open(owner, read_filtered, filter, 0, stream, error);
}

static bool starts_with(const byte_stream *stream, const char *magic) {
    const byte_span start = stream_peek(stream);
    return start.size >= strlen(magic) && memcmp(start.data, magic, strlen(magic)) == 0;
}

heed_status stream_decompress(arena *owner, byte_stream **stream, heed_error *error) {
    /* The last is the skippable frame that pzstd starts with. */
    static const char *const FILTERED[] = {"BZh", "\3757zXZ", "\x28\xB5\x2F\xFD", "P*M\x18"};
    if (starts_with(*stream, "\x1F\x8B"))
        TRY(open_gzip(owner, stream, error));
    for (size_t i = 0; i < COUNT_OF(FILTERED); i++)
        if (starts_with(*stream, FILTERED[i]))
            return open_filter(owner, stream, error);
    return HEED_OK;
}
