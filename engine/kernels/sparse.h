/* The sparse × dense kernels.
 *
 * A block of weights, 64 rows of eight vectors, fits the L1 cache and serves every row of the
 * sparse matrix. Eight sums hide the latency of a multiply-add. Each one needs a load, so the
 * load ports set the pace, and walking the mask's bits costs none. Rows that have columns in common
 * can share those loads. */
#ifndef HEED_ENGINE_KERNELS_SPARSE_H
#define HEED_ENGINE_KERNELS_SPARSE_H

#include "engine/kernels/table.h"
#include "engine/kernels/vector.h"
#include "engine/prefetch.h"

enum {
    SPARSE_VECTORS = 8,
    SPARSE_WIDTH = SPARSE_VECTORS * LANES,
    BLOCK_SIZE = WORD_BITS * SPARSE_WIDTH,
    ROOM_FOR_TWO_ROWS = REGISTERS > 2 * SPARSE_VECTORS,
};

typedef floats row_sums[SPARSE_VECTORS];

/* Adds the lowest column of `columns` to one row or two, over the first `vectors` of the block. */
ALWAYS_INLINE void add_column(row_sums *sums, const float *values, size_t rows, size_t vectors,
                              uint64_t columns, const float *block) {
    const float *weights = block + (size_t)__builtin_ctzll(columns) * SPARSE_WIDTH;
    __asm__("" : "+r"(weights)); /* one base register: indexed loads split in two on Intel */
    UNROLLED
    for (size_t i = 0; i < vectors; i++) {
        floats loaded = load(weights + i * LANES);
        if (rows == 2) {
            IN_REGISTER(loaded);
            sums[1][i] += values[1] * loaded;
        }
        sums[0][i] += values[0] * loaded;
    }
}

/* With few rows there is little arithmetic to hide behind, and the hardware does the rest. */
ALWAYS_INLINE prefetcher prefetch_after(const float *block, size_t steps) {
    return prefetch_over(block + BLOCK_SIZE, min_size(BLOCK_SIZE, 16 * LINE_FLOATS * steps), steps);
}

/* Adds one mask's products to its rows of `out`, in ascending order. Returns the next values. */
ALWAYS_INLINE const float *accumulate_mask(uint64_t mask, const float *values, size_t rows,
                                           size_t vectors, const float *block, float *out,
                                           size_t stride) {
    row_sums sums[2];
    UNROLLED
    for (size_t i = 0; i < rows * vectors; i++)
        sums[i / vectors][i % vectors] = load(out + i / vectors * stride + i % vectors * LANES);
    for (; mask; mask &= mask - 1, values += rows)
        add_column(sums, values, rows, vectors, mask, block);
    UNROLLED
    for (size_t i = 0; i < rows * vectors; i++)
        store(out + i / vectors * stride + i % vectors * LANES, sums[i / vectors][i % vectors]);
    return values;
}

static void sparse_accumulate(sparse_word word, const float *block, float *out, size_t stride) {
    prefetcher ahead = prefetch_after(block, word.rows);
    for (size_t row = 0; row < word.rows; row++, out += stride) {
        prefetch_step(&ahead);
        word.values =
            accumulate_mask(word.masks[row], word.values, 1, SPARSE_VECTORS, block, out, stride);
    }
}

static void sparse_accumulate_twins(sparse_word word, const float *block, float *out,
                                    size_t stride) {
    enum {
        VECTORS = ROOM_FOR_TWO_ROWS ? SPARSE_VECTORS : SPARSE_VECTORS / 2,
        HALF = VECTORS * LANES
    };
    prefetcher ahead = prefetch_after(block, word.rows / 2);
    for (size_t pair = 0; pair < word.rows / 2; pair++, out += 2 * stride) {
        prefetch_step(&ahead);
        if (!ROOM_FOR_TWO_ROWS)
            accumulate_mask(word.masks[pair], word.values, 2, VECTORS, block + HALF, out + HALF,
                            stride);
        word.values =
            accumulate_mask(word.masks[pair], word.values, 2, VECTORS, block, out, stride);
    }
}

/* A row's value at the lowest of `columns`. */
ALWAYS_INLINE const float *value_at(const float *values, uint64_t mask, uint64_t columns) {
    return values + __builtin_popcountll(mask & ~columns & (columns - 1));
}

/* Adds a row's columns but the `shared` ones to its sums, and their dot product to its parts. */
ALWAYS_INLINE void finish_row(row_sums *sums, uint64_t mask, uint64_t shared, const float *values,
                              const float *block, const float *other, float *parts) {
    const float *next = values;
    for (uint64_t columns = mask & ~shared; columns; columns &= columns - 1)
        add_column(sums, ROOM_FOR_TWO_ROWS ? value_at(values, mask, columns) : next++, 1,
                   SPARSE_VECTORS, columns, block);
    floats halves[2] = {load(parts)};
    UNROLLED
    for (size_t i = 0; i < SPARSE_VECTORS; i++)
        halves[i % 2] += (*sums)[i] * load(other + i * LANES);
    store(parts, halves[0] + halves[1]);
}

/* Unrolled, the fetching adds no branches to the history from which the CPU learns the masks. */
ALWAYS_INLINE const float *fetch_run(const float *run, size_t size) {
    prefetch_lines(INTO_L2, run, divide_up(size, LINE_FLOATS), LINE_FLOATS);
    return run + size;
}

static void sparse_project(sparse_word word, const float *block, interleaved_rows others,
                           float *parts) {
    const float *next_block = block + BLOCK_SIZE, *next_even = others.even + others.ahead,
                *next_odd = others.odd + others.ahead;
    for (const uint64_t *masks = word.masks; masks < word.masks + word.rows; masks += 2) {
        next_block = fetch_run(next_block, SPARSE_WIDTH / 2);
        next_even = fetch_run(next_even, SPARSE_WIDTH / 4);
        next_odd = fetch_run(next_odd, SPARSE_WIDTH / 4);
        row_sums sums[2] = {0};
        const uint64_t a = masks[0], b = masks[1], shared = ROOM_FOR_TWO_ROWS ? a & b : 0;
        const float *a_values = word.values, *b_values = a_values + __builtin_popcountll(a);
        for (uint64_t columns = shared; columns; columns &= columns - 1)
            add_column(sums,
                       (float[]){*value_at(a_values, a, columns), *value_at(b_values, b, columns)},
                       2, SPARSE_VECTORS, columns, block);
        finish_row(&sums[0], a, shared, a_values, block, others.even, parts);
        finish_row(&sums[1], b, shared, b_values, block, others.odd, parts + LINE_FLOATS);
        word.values = b_values + __builtin_popcountll(b);
        others.even += SPARSE_WIDTH;
        others.odd += SPARSE_WIDTH;
        parts += 2 * LINE_FLOATS;
    }
}

#endif
