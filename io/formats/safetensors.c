#include "io/formats/safetensors.h"

#include "io/formats/half.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_HEADER_BYTES = 16 << 20 };

static const char METADATA[] = "__metadata__";

heed_status safetensors_open(arena *owner, const char *path, safetensors_file *file,
                             heed_error *error) {
    byte_span bytes;
    TRY(file_map(owner, path, &bytes, error));
    uint64_t length = 0;
    if (bytes.size > sizeof length && bytes.data[sizeof length] == '{')
        memcpy(&length, bytes.data, sizeof length);
    if (length == 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: not a safetensors file", path);
    if (length > MAX_HEADER_BYTES)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: not a safetensors file, or its header is past the limit of 16 MiB", path);
    const size_t start = sizeof length + length;
    if (start > bytes.size)
        return FAIL(error, HEED_BAD_INPUT, "%s: truncated within its header", path);

    file->path = arena_printf(owner, "%s", path);
    file->payload = (byte_span){bytes.data + start, bytes.size - start};
    TRY(arena_check(owner, error));
    return json_doc_parse(owner, (byte_span){bytes.data + sizeof length, length}, path,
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

typedef enum { FLOAT32, FLOAT16, BFLOAT16, TYPE_COUNT } element_type;

/* The tensor points to its bytes, whatever their type. */
static heed_status locate(const safetensors_file *file, const char *name, tensor *found,
                          element_type *type, heed_error *error) {
    static const char *const TYPE_NAMES[TYPE_COUNT] = {"F32", "F16", "BF16"};
    if (!safetensors_has(file, name))
        return FAIL(error, HEED_BAD_INPUT, "%s: has no tensor %s", file->path, name);
    const char *type_name;
    json_t *sizes;
    json_int_t begin, end;
    TRY(json_doc_unpack(json_object_get(file->header, name), file->path, error,
                        "{s:s, s:o, s:[I, I]}", "dtype", &type_name, "shape", &sizes,
                        "data_offsets", &begin, &end));
    for (*type = 0; *type < TYPE_COUNT && strcmp(type_name, TYPE_NAMES[*type]) != 0;)
        ++*type;
    if (*type == TYPE_COUNT)
        return FAIL(error, HEED_BAD_INPUT, "%s: %s is %s; save it as float32, float16 or bfloat16",
                    file->path, name, type_name);
    const size_t item_size = *type == FLOAT32 ? sizeof(float) : sizeof(uint16_t);
    if (begin < 0 || end < begin || !parse_shape(sizes, &found->shape) ||
        shape_count(found->shape) != (size_t)(end - begin) / item_size)
        return FAIL(error, HEED_BAD_INPUT, "%s: the header of %s is damaged", file->path, name);
    if ((size_t)end > file->payload.size)
        return FAIL(error, HEED_BAD_INPUT, "%s: truncated: %s ends past the file", file->path,
                    name);

    found->data = (const unaligned_float *)(file->payload.data + begin);
    return HEED_OK;
}

heed_status safetensors_get(const safetensors_file *file, const char *name, tensor *found,
                            heed_error *error) {
    element_type type;
    TRY(locate(file, name, found, &type, error));
    if (type != FLOAT32)
        return FAIL(error, HEED_BAD_INPUT, "%s: %s has 16 bits; save it as float32", file->path,
                    name);
    return HEED_OK;
}

heed_status safetensors_read(arena *owner, const safetensors_file *file, const char *name,
                             tensor *found, heed_error *error) {
    element_type type;
    TRY(locate(file, name, found, &type, error));
    if (type == FLOAT32)
        return HEED_OK;
    const uint8_t *stored = (const uint8_t *)found->data;
    const size_t count = shape_count(found->shape);
    float *wide = owner ? ARENA_NEW(owner, float, count) : NULL;
    for (size_t i = 0; wide && i < count; i++) {
        uint16_t half;
        memcpy(&half, stored + i * sizeof half, sizeof half);
        wide[i] = type == FLOAT16 ? half_to_float(half) : bfloat_to_float(half);
    }
    found->data = wide;
    return owner ? arena_check(owner, error) : HEED_OK;
}

const char *safetensors_metadata(const safetensors_file *file, const char *key) {
    return json_string_value(json_object_get(json_object_get(file->header, METADATA), key));
}

static heed_status describe_tensor(json_t *header, const named_tensor *entry, size_t *offset,
                                   heed_error *error) {
    SCOPED_ARENA(scratch);
    const array_shape shape = entry->content.shape;
    const size_t begin = *offset;
    *offset += shape_count(shape) * sizeof(float);
    json_t *description;
    TRY(json_doc_pack(&scratch, &description, error, "{s:s, s:[], s:[I, I]}", "dtype", "F32",
                      "shape", "data_offsets", (json_int_t)begin, (json_int_t)*offset));
    for (size_t axis = 0; axis < shape.rank; axis++)
        TRY(json_doc_append(json_object_get(description, "shape"),
                            json_integer((json_int_t)shape.sizes[axis]), error));
    return json_object_set(header, entry->name, description) == 0 ? HEED_OK : FAIL_MEMORY(error);
}

heed_status safetensors_save(const char *path, json_t *metadata, const named_tensor *tensors,
                             size_t count, heed_error *error) {
    SCOPED_ARENA(scratch);
    json_t *header;
    TRY(json_doc_pack(&scratch, &header, error, "{s:O}", METADATA, metadata));
    for (size_t i = 0, offset = 0; i < count; i++)
        TRY(describe_tensor(header, &tensors[i], &offset, error));
    char *text = json_dumps(header, JSON_COMPACT);
    TRY(arena_adopt(&scratch, text, free, error));

    output_file *output;
    TRY(output_open(&scratch, path, &output, error));
    const uint64_t length = round_up(strlen(text), sizeof length); /* aligns the tensors */
    fwrite(&length, sizeof length, 1, output->stream);
    fprintf(output->stream, "%-*s", (int)length, text);
    for (size_t i = 0; i < count; i++)
        fwrite(tensors[i].content.data, sizeof(float), shape_count(tensors[i].content.shape),
               output->stream);
    return output_commit(output, error);
}
