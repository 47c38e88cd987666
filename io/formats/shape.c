#include "io/formats/shape.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

size_t shape_count(array_shape shape) {
    size_t count = 1;
    for (size_t axis = 0; axis < shape.rank; axis++)
        if (__builtin_mul_overflow(count, shape.sizes[axis], &count))
            return SIZE_MAX;
    return count;
}

array_shape shape_squeeze(array_shape shape) {
    array_shape squeezed = {0};
    for (size_t axis = 0; axis < shape.rank; axis++)
        if (shape.sizes[axis] != 1)
            squeezed.sizes[squeezed.rank++] = shape.sizes[axis];
    return squeezed;
}

bool shapes_agree(array_shape a, array_shape b) {
    a = shape_squeeze(a);
    b = shape_squeeze(b);
    return a.rank == b.rank && memcmp(a.sizes, b.sizes, sizeof a.sizes) == 0;
}

shape_text shape_format(array_shape shape) {
    shape_text tuple = {"("};
    char *end = tuple.text + 1;
    for (size_t axis = 0; axis < shape.rank; axis++)
        end += sprintf(end, axis ? ", %zu" : "%zu", shape.sizes[axis]);
    stpcpy(end, shape.rank == 1 ? ",)" : ")");
    return tuple;
}
