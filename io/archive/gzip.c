#include "io/archive/gzip.h"

#include <errno.h>
#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

enum { BLOCK = 256 << 10, GZIP_WRAPPER = 16 };

typedef struct {
    archive_read_callback *read;
    void *source;
    bool *unpacked;
    bool started, within; /* within one of the parts that may have been joined */
    z_stream zlib;
    Bytef block[BLOCK];
} gzip_stream;

bool gzip_starts(const void *bytes, size_t size) {
    const Bytef *start = bytes;
    return size > 0 && start[0] == 0x1F && (size == 1 || start[1] == 0x8B);
}

static la_ssize_t refill(struct archive *archive, gzip_stream *stream) {
    const void *block = NULL;
    const la_ssize_t got = stream->read(archive, stream->source, &block);
    stream->zlib.next_in = block;
    stream->zlib.avail_in = got > 0 ? (uInt)got : 0;
    return got;
}

static la_ssize_t refuse(struct archive *archive, const char *cause) {
    archive_set_error(archive, EILSEQ, "its gzip stream is damaged: %s", cause);
    return ARCHIVE_FATAL;
}

/* Like gzip itself, this passes over padding after the last part. */
static la_ssize_t unpack(struct archive *archive, gzip_stream *stream) {
    z_stream *zlib = &stream->zlib;
    zlib->next_out = stream->block;
    zlib->avail_out = BLOCK;
    while (zlib->avail_out == BLOCK) {
        if (zlib->avail_in == 0 && refill(archive, stream) < 0)
            return ARCHIVE_FATAL;
        if (!stream->within && (zlib->avail_in == 0 || zlib->next_in[0] == 0))
            return 0;
        if (!stream->within)
            inflateReset(zlib);
        const int outcome = inflate(zlib, Z_NO_FLUSH);
        stream->within = outcome != Z_STREAM_END;
        if (outcome != Z_OK && outcome != Z_STREAM_END)
            return refuse(archive, zlib->msg ? zlib->msg : "it is truncated");
    }
    return BLOCK - zlib->avail_out;
}

static la_ssize_t on_read(struct archive *archive, void *state, const void **block) {
    gzip_stream *stream = state;
    if (!stream->started || !*stream->unpacked) {
        const la_ssize_t got = refill(archive, stream);
        *block = stream->zlib.next_in;
        *stream->unpacked = !stream->started && gzip_starts(*block, stream->zlib.avail_in);
        stream->started = true;
        if (!*stream->unpacked)
            return got;
    }
    *block = stream->block;
    return unpack(archive, stream);
}

static int on_close(struct archive *archive, void *state) {
    (void)archive;
    inflateEnd(&((gzip_stream *)state)->zlib);
    free(state);
    return ARCHIVE_OK;
}

int gzip_open_archive(struct archive *archive, archive_read_callback *read, void *source,
                      bool *unpacked) {
    gzip_stream *stream = calloc(1, sizeof *stream);
    if (!stream || inflateInit2(&stream->zlib, MAX_WBITS + GZIP_WRAPPER) != Z_OK) {
        free(stream);
        archive_set_error(archive, ENOMEM, "out of memory");
        return ARCHIVE_FATAL;
    }
    stream->read = read;
    stream->source = source;
    stream->unpacked = unpacked;
    return archive_read_open(archive, stream, NULL, on_read, on_close);
}
