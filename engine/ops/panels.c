#include "engine/ops/panels.h"

#include "engine/kernels/kernels.h"

panel_matrix panels_create(arena *owner, size_t rows, size_t columns, size_t width) {
    const size_t size = rows * round_up(columns, width) + PANEL_SLACK;
    return (panel_matrix){ARENA_NEW(owner, float, size), rows, columns, width};
}

size_t panels_count(const panel_matrix *matrix) {
    return divide_up(matrix->columns, matrix->width);
}

static size_t columns_in(const panel_matrix *matrix, size_t panel) {
    return min_size(matrix->width, matrix->columns - panel * matrix->width);
}

/* Copies a cache line's worth of rows at a time, so that a transposing copy uses whole lines. */
static void copy_block(float *out, size_t width, const uint32_t *row_order, strided_matrix source,
                       size_t rows, size_t columns) {
    for (size_t top = 0; top < rows; top += LINE_FLOATS) {
        const size_t bottom = min_size(top + LINE_FLOATS, rows);
        for (size_t left = 0; left < columns; left += LINE_FLOATS / 2) {
            const size_t right = min_size(left + LINE_FLOATS / 2, columns);
            for (size_t row = top; row < bottom; row++) {
                float *to = out + (row_order ? row_order[row] : row) * width;
                const unaligned_float *from = source.data + row * source.row_stride;
                for (size_t column = left; column < right; column++)
                    to[column] = from[column * source.column_stride];
            }
        }
    }
}

void panels_fill(panel_matrix *matrix, size_t panel, strided_matrix source,
                 const uint32_t *row_order) {
    const size_t left = panel * matrix->width;
    source.data += left * source.column_stride;
    copy_block(panels_at(matrix, 0, left), matrix->width, row_order, source, matrix->rows,
               columns_in(matrix, panel));
}

void panels_fill_transposed(panel_matrix *matrix, size_t panel, const panel_matrix *source) {
    const size_t width = matrix->width, left = panel * width;
    for (size_t from = 0; from < panels_count(source); from++) {
        const strided_matrix block = {panels_at(source, left, from * width), 1, width};
        copy_block(panels_at(matrix, from * width, left), width, NULL, block,
                   columns_in(source, from), columns_in(matrix, panel));
    }
}
