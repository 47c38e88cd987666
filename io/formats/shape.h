/* The shape of an array in a file. */
#ifndef HEED_IO_FORMATS_SHAPE_H
#define HEED_IO_FORMATS_SHAPE_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_RANK = 6 };

typedef struct {
    size_t rank;
    size_t sizes[MAX_RANK];
} array_shape;

#define SHAPE(...) ((array_shape){sizeof((size_t[]){__VA_ARGS__}) / sizeof(size_t), {__VA_ARGS__}})

typedef struct {
    char text[MAX_RANK * 22 + 4];
} shape_text;

/* The number of elements, or SIZE_MAX if that overflows. */
size_t shape_count(array_shape shape);

/* Without its axes of size 1. */
array_shape shape_squeeze(array_shape shape);

/* Whether the shapes are equal, once axes of size 1 are dropped. */
bool shapes_agree(array_shape a, array_shape b);

/* As Python writes a tuple: "(7, 7, 512)" or "(10,)". */
shape_text shape_format(array_shape shape);

#endif
