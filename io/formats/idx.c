#include "io/formats/idx.h"

#include <endian.h>
#include <zlib.h>

enum { UNSIGNED_BYTES = 8, MAX_BYTES = 1 << 30 };

static void close_stream(void *stream) {
    gzclose(stream);
}

static bool read_shape(gzFile stream, array_shape *shape) {
    uint32_t magic, sizes[MAX_RANK];
    if (gzfread(&magic, sizeof magic, 1, stream) != 1 || be32toh(magic) >> 8 != UNSIGNED_BYTES)
        return false;
    *shape = (array_shape){.rank = be32toh(magic) & UINT8_MAX};
    if (shape->rank > MAX_RANK || gzfread(sizes, sizeof *sizes, shape->rank, stream) != shape->rank)
        return false;
    for (size_t axis = 0; axis < shape->rank; axis++)
        shape->sizes[axis] = be32toh(sizes[axis]);
    return true;
}

heed_status idx_read(arena *owner, const char *path, npy_array *array, heed_error *error) {
    SCOPED_ARENA(scratch);
    gzFile stream = gzopen(path, "rbe");
    if (!stream)
        return FAIL_ERRNO(error, path, "open");
    TRY(arena_adopt(&scratch, stream, close_stream, error));
    *array = (npy_array){.kind = 'u', .item_size = 1};
    if (!read_shape(stream, &array->shape))
        return FAIL(error, HEED_BAD_INPUT, "%s: not an IDX file of bytes", path);
    const size_t size = shape_count(array->shape);
    if (size > MAX_BYTES)
        return FAIL(error, HEED_BAD_INPUT, "%s: its shape %s is past the limit of 1 GiB", path,
                    shape_format(array->shape).text);

    uint8_t *data = ARENA_NEW(owner, uint8_t, size + 1);
    TRY(arena_check(owner, error));
    array->data = data;
    /* Asking for a byte more reaches the end, where gzip's checksum is verified. */
    const size_t got = gzfread(data, 1, size + 1, stream);
    int fault;
    gzerror(stream, &fault);
    if (got != size || fault != Z_OK)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: truncated or damaged: it does not hold its shape %s", path,
                    shape_format(array->shape).text);
    return HEED_OK;
}
