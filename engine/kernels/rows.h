/* Kernels that pass once over rows of floats. */
#ifndef HEED_ENGINE_KERNELS_ROWS_H
#define HEED_ENGINE_KERNELS_ROWS_H

#include "engine/core/numbers.h"
#include "engine/kernels/table.h"
#include "engine/kernels/vector.h"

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

#define EVEN_LANES(q) 2 * (q), 2 * (q) + 2, 2 * (q) + 4, 2 * (q) + 6
#define ODD_LANES(q) 2 * (q) + 1, 2 * (q) + 3, 2 * (q) + 5, 2 * (q) + 7

/* source (rows, LANES) → panel (LANES, rows), for an even number of rows. Dealing all the elements
 * into evens and odds brings the lowest bit of each one's column to the front of its index, so
 * log₂ LANES deals transpose them. The panel's vectors are `panel_stride` apart. */
ALWAYS_INLINE void transpose_lanes(const float *source, size_t stride, size_t rows, float *panel,
                                   size_t panel_stride) {
    floats deck[2][MAX_TILE_ROWS];
    size_t deals = 0;
    UNROLLED
    for (size_t row = 0; row < rows; row++)
        deck[0][row] = load(source + row * stride);
    UNROLLED
    for (; deals < (size_t)__builtin_ctz(LANES); deals++) {
        const floats *from = deck[deals % 2];
        floats *evens = deck[1 - deals % 2], *odds = evens + rows / 2;
        UNROLLED
        for (size_t i = 0; i < rows / 2; i++) {
            evens[i] = __builtin_shufflevector(from[2 * i], from[2 * i + 1], EACH_QUAD(EVEN_LANES));
            odds[i] = __builtin_shufflevector(from[2 * i], from[2 * i + 1], EACH_QUAD(ODD_LANES));
        }
    }
    UNROLLED
    for (size_t row = 0; row < rows; row++)
        store(panel + row * panel_stride, deck[deals % 2][row]);
}

/* The rows stay in registers only if their number is a constant. */
static void transpose_rows(const float *source, size_t stride, size_t rows, size_t depth,
                           float *panel) {
    if (rows == USUAL_TILE_ROWS) {
        for (size_t step = 0; step < depth; step += LANES)
            transpose_lanes(source + step, stride, USUAL_TILE_ROWS, panel + step * rows, LANES);
        return;
    }
    for (size_t step = 0; step < depth; step++)
        for (size_t row = 0; row < rows; row++)
            panel[step * rows + row] = source[row * stride + step];
}

static void transpose_block(const float *block, float *out) {
    for (size_t left = 0; left < WORD_BITS; left += LANES)
        for (size_t top = 0; top < WORD_BITS; top += LANES)
            transpose_lanes(block + top * WORD_BITS + left, WORD_BITS, LANES,
                            out + left * WORD_BITS + top, WORD_BITS);
}

#endif
