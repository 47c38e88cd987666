/* A dense matrix cut into panels of columns, the form in which kernels stream their weights. */
#ifndef HEED_ENGINE_OPS_PANELS_H
#define HEED_ENGINE_OPS_PANELS_H

#include "engine/core/arena.h"
#include "engine/core/numbers.h"

#include <stdint.h>

typedef struct {
    float *data; /* (panels, rows, width); columns past the last are zero */
    size_t rows, columns, width;
    const struct panel_replicas *replicas; /* or NULL; see engine/sched/replicas.h */
} panel_matrix;

/* A matrix in any layout: element (i, j) is data[i · row_stride + j · column_stride]. */
typedef struct {
    const unaligned_float *data;
    size_t row_stride, column_stride;
} strided_matrix;

/* A zeroed matrix. Check the arena before use. */
panel_matrix panels_create(arena *owner, size_t rows, size_t columns, size_t width);

size_t panels_count(const panel_matrix *matrix);

static inline float *panels_at(const panel_matrix *matrix, size_t row, size_t column) {
    const size_t panel = column / matrix->width;
    return matrix->data + (panel * matrix->rows + row) * matrix->width + column % matrix->width;
}

/* Fills one panel. The source's row i becomes row `row_order[i]`, or row i if that is NULL. */
void panels_fill(panel_matrix *matrix, size_t panel, strided_matrix source,
                 const uint32_t *row_order);

/* Fills one panel from the transpose of `source`, whose panels are as wide. */
void panels_fill_transposed(panel_matrix *matrix, size_t panel, const panel_matrix *source);

#endif
