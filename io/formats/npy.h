/* NumPy's NPY files. */
#ifndef HEED_IO_FORMATS_NPY_H
#define HEED_IO_FORMATS_NPY_H

#include "io/formats/shape.h"

#include "io/fs/file.h"

typedef struct {
    const uint8_t *data;
    char kind; /* 'f' float, 'i' signed, 'u' unsigned or 'b' Boolean */
    size_t item_size;
    array_shape shape;
    bool big_endian;
} npy_array;

/* Maps the file for the arena's lifetime. An array in Fortran order is copied into C order. */
heed_status npy_open(arena *owner, const char *path, npy_array *array, heed_error *error);

/* The element at a flat index, whatever its type. */
double npy_value(const npy_array *array, size_t index);

/* `type` is NumPy's name, such as "<f4". The elements follow. */
void npy_write_header(FILE *stream, const char *type, array_shape shape);

heed_status npy_save(const char *path, const char *type, array_shape shape, const void *data,
                     heed_error *error);

#endif
