#include "io/formats/idx.h"

#include "engine/core/numbers.h"

#include <endian.h>
#include <zlib.h>

enum { MAX_BYTES = 1 << 30 };

static void close_stream(void *stream) {
    gzclose(stream);
}

static bool set_type(uint32_t code, npy_array *array) {
    static const struct {
        uint32_t code;
        char kind;
        size_t size;
    } TYPES[] = {{8, 'u', 1}, {9, 'i', 1}, {11, 'i', 2}, {12, 'i', 4}, {13, 'f', 4}, {14, 'f', 8}};
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        if (code == TYPES[i].code) {
            *array = (npy_array){NULL, TYPES[i].kind, TYPES[i].size, .big_endian = true};
            return true;
        }
    return false;
}

static bool read_shape(gzFile stream, size_t rank, array_shape *shape) {
    uint32_t sizes[MAX_RANK];
    *shape = (array_shape){.rank = rank};
    if (shape->rank > MAX_RANK || gzfread(sizes, sizeof *sizes, shape->rank, stream) != shape->rank)
        return false;
    for (size_t axis = 0; axis < shape->rank; axis++)
        shape->sizes[axis] = be32toh(sizes[axis]);
    return true;
}

static heed_status read_header(gzFile stream, const char *path, npy_array *array,
                               heed_error *error) {
    uint32_t magic = 0;
    gzfread(&magic, sizeof magic, 1, stream);
    if (memcmp(&magic, "\x93NUM", sizeof magic) == 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: it is a gzipped NPY file; unpack it with gunzip",
                    path);
    if (!set_type(be32toh(magic) >> 8, array) ||
        !read_shape(stream, be32toh(magic) & UINT8_MAX, &array->shape))
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: not an IDX file; unpack it, or save its array with numpy.save", path);
    if (shape_count(array->shape) > MAX_BYTES / array->item_size)
        return FAIL(error, HEED_BAD_INPUT, "%s: its shape %s is past the limit of 1 GiB", path,
                    shape_format(array->shape).text);
    return HEED_OK;
}

heed_status idx_read(arena *owner, const char *path, npy_array *array, heed_error *error) {
    SCOPED_ARENA(scratch);
    gzFile stream = gzopen(path, "rbe");
    if (!stream)
        return FAIL_ERRNO(error, path, "open");
    TRY(arena_adopt(&scratch, stream, close_stream, error));
    TRY(read_header(stream, path, array, error));
    const size_t size = shape_count(array->shape) * array->item_size;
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
