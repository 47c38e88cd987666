/* The sparse × dense kernel.
 *
 * A block of weights, 64 rows of eight vectors, fits the L1 cache and serves every row of the
 * sparse matrix. Eight sums hide the latency of a multiply-add. Each one needs a load, so the
 * load ports set the pace, and walking the mask's bits costs none. */
#ifndef HEED_ENGINE_KERNELS_SPARSE_H
#define HEED_ENGINE_KERNELS_SPARSE_H

#include "engine/kernels/table.h"
#include "engine/kernels/vector.h"
#include "engine/numbers.h"

enum {
    SPARSE_VECTORS = 8,
    SPARSE_WIDTH = SPARSE_VECTORS * LANES,
    BLOCK_LINES = WORD_BITS * SPARSE_WIDTH / LINE_FLOATS,
};

/* Adds one row's products to `out`, in ascending order, and returns the next row's values. */
ALWAYS_INLINE const float *accumulate_row(uint64_t mask, const float *values, const float *weights,
                                          float *out) {
    floats sums[SPARSE_VECTORS];
    UNROLLED
    for (size_t i = 0; i < SPARSE_VECTORS; i++)
        sums[i] = load(out + i * LANES);
    for (; mask; mask &= mask - 1) {
        const float value = *values++;
        const float *row = weights + (size_t)__builtin_ctzll(mask) * SPARSE_WIDTH;
        __asm__("" : "+r"(row)); /* one base register: indexed loads split in two on Intel */
        UNROLLED
        for (size_t i = 0; i < SPARSE_VECTORS; i++)
            sums[i] += value * load(row + i * LANES);
    }
    UNROLLED
    for (size_t i = 0; i < SPARSE_VECTORS; i++)
        store(out + i * LANES, sums[i]);
    return values;
}

static void sparse_accumulate(sparse_word word, const float *weights, float *out, size_t stride) {
    /* The next block comes from memory a few lines with each row, behind the arithmetic. */
    const float *ahead = weights + (size_t)WORD_BITS * SPARSE_WIDTH;
    const size_t lines_per_row = min_size(divide_up(BLOCK_LINES, word.rows), 16);
    for (size_t row = 0; row < word.rows; row++) {
        for (size_t line = 0; line < lines_per_row; line++, ahead += LINE_FLOATS)
            __builtin_prefetch(ahead, 0, 2);
        word.values = accumulate_row(word.masks[row], word.values, weights, out + row * stride);
    }
}

#endif
