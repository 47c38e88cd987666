/* Kernels that pass once over rows of floats. */
#ifndef HEED_ENGINE_KERNELS_ROWS_H
#define HEED_ENGINE_KERNELS_ROWS_H

#include "engine/kernels/vector.h"
#include "engine/numbers.h"

#include <string.h>

static void bias_relu(const float *values, size_t rows, size_t columns, const float *bias,
                      float *out) {
    for (size_t start = 0; start < rows * columns; start += columns)
        for (size_t column = 0; column < columns; column += LANES)
            store(out + start + column, relu(load(values + start + column) + load(bias + column)));
}

static float dot(const unaligned_float *a, const float *b, size_t count) {
    floats sums[4] = {0};
    for (size_t start = 0; start < count; start += COUNT_OF(sums) * LANES) {
        UNROLLED
        for (size_t i = 0; i < COUNT_OF(sums); i++) {
            floats part;
            memcpy(&part, a + start + i * LANES, sizeof part);
            sums[i] += part * load(b + start + i * LANES);
        }
    }
    const floats total = sums[0] + sums[1] + sums[2] + sums[3];
    float sum = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        sum += total[lane];
    return sum;
}

#define ZIP_LOW(q) (q), LANES + (q), (q) + 1, LANES + (q) + 1
#define ZIP_HIGH(q) (q) + 2, LANES + (q) + 2, (q) + 3, LANES + (q) + 3
#define JOIN_LOW(q) (q), (q) + 1, LANES + (q), LANES + (q) + 1
#define JOIN_HIGH(q) (q) + 2, (q) + 3, LANES + (q) + 2, LANES + (q) + 3
#define QUAD_OF_COLUMN(q) __builtin_shufflevector(column, column, (q), (q) + 1, (q) + 2, (q) + 3)

typedef float quad __attribute__((vector_size(4 * sizeof(float))));

/* Quad i of `column` goes to row 4·i of the panel. */
ALWAYS_INLINE void scatter_quads(floats column, float *panel, size_t stride) {
    const quad quads[] = {EACH_QUAD(QUAD_OF_COLUMN)};
    UNROLLED
    for (size_t i = 0; i < COUNT_OF(quads); i++)
        memcpy(panel + 4 * i * stride, &quads[i], sizeof(quad));
}

/* source (4, LANES) → panel (LANES, 4). Shuffles stay within quads, where every CPU is quick. */
ALWAYS_INLINE void transpose_four(const float *source, size_t stride, float *panel, size_t rows) {
    const floats a = load(source), b = load(source + stride);
    const floats c = load(source + 2 * stride), d = load(source + 3 * stride);
    const floats ab_low = __builtin_shufflevector(a, b, EACH_QUAD(ZIP_LOW));
    const floats ab_high = __builtin_shufflevector(a, b, EACH_QUAD(ZIP_HIGH));
    const floats cd_low = __builtin_shufflevector(c, d, EACH_QUAD(ZIP_LOW));
    const floats cd_high = __builtin_shufflevector(c, d, EACH_QUAD(ZIP_HIGH));
    const floats columns[] = {__builtin_shufflevector(ab_low, cd_low, EACH_QUAD(JOIN_LOW)),
                              __builtin_shufflevector(ab_low, cd_low, EACH_QUAD(JOIN_HIGH)),
                              __builtin_shufflevector(ab_high, cd_high, EACH_QUAD(JOIN_LOW)),
                              __builtin_shufflevector(ab_high, cd_high, EACH_QUAD(JOIN_HIGH))};
    UNROLLED
    for (size_t i = 0; i < 4; i++)
        scatter_quads(columns[i], panel + i * rows, rows);
}

static void transpose_rows(const float *source, size_t stride, size_t rows, size_t depth,
                           float *panel) {
    for (size_t step = 0; step < depth; step += LANES)
        for (size_t group = 0; group < rows; group += 4) {
            const size_t row = min_size(group, rows - 4); /* a short last group overlaps */
            transpose_four(source + row * stride + step, stride, panel + step * rows + row, rows);
        }
}

#endif
