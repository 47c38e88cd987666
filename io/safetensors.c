#include "io/safetensors.h"

#include <string.h>

enum { MAX_HEADER_BYTES = 16 << 20 };

heed_status safetensors_open(arena *owner, const char *path, safetensors_file *file,
                             heed_error *error) {
    byte_span bytes;
    TRY(file_map(owner, path, &bytes, error));
    uint64_t length = 0;
    if (bytes.size > sizeof length && bytes.data[sizeof length] == '{')
        memcpy(&length, bytes.data, sizeof length);
    if (length == 0 || length > MAX_HEADER_BYTES)
        return FAIL(error, HEED_BAD_INPUT, "%s: not a safetensors file", path);
    const size_t start = sizeof length + length;
    if (start > bytes.size)
        return FAIL(error, HEED_BAD_INPUT, "%s: truncated within its header", path);

    file->path = arena_printf(owner, "%s", path);
    file->payload = (byte_span){bytes.data + start, bytes.size - start};
    TRY(arena_check(owner, error));
    return document_parse(owner, (byte_span){bytes.data + sizeof length, length}, path,
                          &file->header, error);
}

bool safetensors_has(const safetensors_file *file, const char *name) {
    return json_object_get(file->header, name) != NULL;
}

static bool parse_shape(const json_t *sizes, array_shape *shape) {
    *shape = (array_shape){.rank = json_array_size(sizes)};
    if (!json_is_array(sizes) || shape->rank > MAX_RANK)
        return false;
    for (size_t axis = 0; axis < shape->rank; axis++)
        shape->sizes[axis] = (size_t)json_integer_value(json_array_get(sizes, axis));
    return true;
}

heed_status safetensors_get(const safetensors_file *file, const char *name, tensor *found,
                            heed_error *error) {
    if (!safetensors_has(file, name))
        return FAIL(error, HEED_BAD_INPUT, "%s: has no tensor %s", file->path, name);
    const char *type;
    json_t *sizes;
    json_int_t begin, end;
    TRY(document_unpack(json_object_get(file->header, name), file->path, error,
                        "{s:s, s:o, s:[I, I]}", "dtype", &type, "shape", &sizes, "data_offsets",
                        &begin, &end));
    if (strcmp(type, "F32") != 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: %s is %s; save it as float32", file->path, name,
                    type);
    if (begin < 0 || end < begin || !parse_shape(sizes, &found->shape) ||
        shape_count(found->shape) != (size_t)(end - begin) / sizeof(float))
        return FAIL(error, HEED_BAD_INPUT, "%s: the header of %s is damaged", file->path, name);
    if ((size_t)end > file->payload.size)
        return FAIL(error, HEED_BAD_INPUT, "%s: truncated: %s ends past the file", file->path,
                    name);

    found->data = (const unaligned_float *)(file->payload.data + begin);
    return HEED_OK;
}
