/* Safetensors files: an 8-byte length, a JSON header, then the tensors' bytes. */
#ifndef HEED_IO_FORMATS_SAFETENSORS_H
#define HEED_IO_FORMATS_SAFETENSORS_H

#include "engine/core/numbers.h"
#include "io/formats/json.h"
#include "io/formats/shape.h"

/* Float32, in C order. */
typedef struct {
    const unaligned_float *data;
    array_shape shape;
} tensor;

typedef struct {
    const char *path;
    json_t *header;
    byte_span payload;
} safetensors_file;

/* Maps the file for the arena's lifetime. */
heed_status safetensors_open(arena *owner, const char *path, safetensors_file *file,
                             heed_error *error);

bool safetensors_has(const safetensors_file *file, const char *name);

/* For float32 only. The tensor points into the file. */
heed_status safetensors_get(const safetensors_file *file, const char *name, tensor *found,
                            heed_error *error);

/* The same, but float16 and bfloat16 are taken too, and widened into `owner`. If that is NULL, they
 * get only their shape. */
heed_status safetensors_read(arena *owner, const safetensors_file *file, const char *name,
                             tensor *found, heed_error *error);

/* One of the file's texts of metadata, or NULL. */
const char *safetensors_metadata(const safetensors_file *file, const char *key);

typedef struct {
    char name[32];
    tensor content;
} named_tensor;

/* `metadata` is an object of strings. */
heed_status safetensors_save(const char *path, json_t *metadata, const named_tensor *tensors,
                             size_t count, heed_error *error);

#endif
