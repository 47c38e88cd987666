#include "engine/ops/dense.h"

#include "engine/core/numbers.h"

size_t dense_scratch_size(const kernel_set *kernels, size_t rows, size_t depth) {
    return round_up(rows, kernels->tile_rows) * depth + PANEL_SLACK;
}

void dense_multiply(const kernel_set *kernels, dense_rows in, const panel_matrix *weights,
                    dense_rows out, float *scratch) {
    const size_t depth = weights->rows, step = kernels->tile_rows;
    for (size_t row = 0; row < in.count; row += step)
        kernels->vector->transpose_rows(in.data + row * in.stride, in.stride, step, depth,
                                        scratch + row * depth);

    for (size_t column = 0; column < weights->columns; column += weights->width) {
        const float *panel = panels_at(weights, 0, column);
        for (size_t row = 0; row < in.count; row += step)
            multiply_tile(kernels, depth, scratch + row * depth, panel,
                          out.data + row * out.stride + column, out.stride);
    }
}
