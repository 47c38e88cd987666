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
#include "engine/ops/prefetch.h"

enum {
    SPARSE_VECTORS = 8,
    SPARSE_WIDTH = SPARSE_VECTORS * LANES,
    BLOCK_SIZE = WORD_BITS * SPARSE_WIDTH,
    ROOM_FOR_TWO_ROWS = REGISTERS > 2 * SPARSE_VECTORS,
};

typedef floats row_sums[SPARSE_VECTORS];

/* Reads each mask a turn before its use. The load waits behind those of the weights, and no more of
 * them can start until it has given their addresses. */
typedef struct {
    uint64_t coming;
    const uint64_t *masks;
    const float *values;
} word_reader;

ALWAYS_INLINE word_reader read_word(sparse_word word) {
    return (word_reader){*word.masks, word.masks, word.values};
}

ALWAYS_INLINE uint64_t next_mask(word_reader *in) {
    const uint64_t mask = in->coming;
    in->coming = *++in->masks;
    __asm__ volatile("" : "+r"(in->coming)); /* or the compiler may put the load off */
    return mask;
}

/* Adds a mask's columns, in ascending order, to one row or two, over the first `vectors` of the
 * block. Moves *values past them. */
ALWAYS_INLINE void add_columns(row_sums *sums, uint64_t mask, const float **values, size_t rows,
                               size_t vectors, const float *block) {
    for (; mask; mask &= mask - 1, *values += rows) {
        const float *weights = block + (size_t)__builtin_ctzll(mask) * SPARSE_WIDTH;
        __asm__("" : "+r"(weights)); /* one base register: indexed loads split in two on Intel */
        UNROLLED
        for (size_t i = 0; i < vectors; i++) {
            floats loaded = load(weights + i * LANES);
            if (rows == 2) {
                IN_REGISTER(loaded);
                sums[1][i] += (*values)[1] * loaded;
            }
            sums[0][i] += (*values)[0] * loaded;
        }
    }
}

/* Adds one mask's products to its rows of `out`. Returns the next values. */
ALWAYS_INLINE const float *accumulate_mask(uint64_t mask, const float *values, size_t rows,
                                           size_t vectors, const float *block, float *out) {
    row_sums sums[2];
    UNROLLED
    for (size_t i = 0; i < rows * vectors; i++)
        sums[i / vectors][i % vectors] =
            load(out + i / vectors * STRIP_COLUMNS + i % vectors * LANES);
    add_columns(sums, mask, &values, rows, vectors, block);
    UNROLLED
    for (size_t i = 0; i < rows * vectors; i++)
        store(out + i / vectors * STRIP_COLUMNS + i % vectors * LANES,
              sums[i / vectors][i % vectors]);
    return values;
}

/* Each mask serves `rows` rows. The next block is fetched meanwhile; with few masks there is little
 * arithmetic to hide behind, and the hardware does the rest. */
ALWAYS_INLINE void accumulate_masks(sparse_word word, size_t masks, size_t rows, const float *block,
                                    float *out) {
    const size_t vectors = rows == 1 || ROOM_FOR_TWO_ROWS ? SPARSE_VECTORS : SPARSE_VECTORS / 2;
    prefetcher ahead =
        prefetch_over(block + BLOCK_SIZE, min_size(BLOCK_SIZE, 16 * LINE_FLOATS * masks), masks);
    word_reader in = read_word(word);
    for (size_t i = 0; i < masks; i++, out += rows * STRIP_COLUMNS) {
        const uint64_t mask = next_mask(&in);
        prefetch_step(&ahead);
        if (vectors < SPARSE_VECTORS)
            accumulate_mask(mask, in.values, rows, vectors, block + vectors * LANES,
                            out + vectors * LANES);
        in.values = accumulate_mask(mask, in.values, rows, vectors, block, out);
    }
}

static void sparse_accumulate(sparse_word word, const float *block, float *out) {
    if (word.rows == SPARSE_MAX_ROWS) /* a constant, so that the fetching needs no loop */
        accumulate_masks(word, SPARSE_MAX_ROWS, 1, block, out);
    else
        accumulate_masks(word, word.rows, 1, block, out);
}

static void sparse_accumulate_twins(sparse_word word, const float *block, float *out) {
    accumulate_masks(word, word.rows / 2, 2, block, out);
}

/* Adds a row's own columns to its sums, and their dot product with `other` to its parts. */
ALWAYS_INLINE void finish_row(row_sums *sums, word_reader *in, const float *block,
                              const float *other, float *parts) {
    add_columns(sums, next_mask(in), &in->values, 1, SPARSE_VECTORS, block);
    floats halves[2] = {load(parts)};
    UNROLLED
    for (size_t i = 0; i < SPARSE_VECTORS; i++)
        halves[i % 2] += (*sums)[i] * load(other + i * LANES);
    store(parts, halves[0] + halves[1]);
}

/* A constant size adds no branches to the history from which the CPU learns the masks. */
ALWAYS_INLINE const float *fetch_run(const float *run, size_t size) {
    prefetch_lines(INTO_L2, run, divide_up(size, LINE_FLOATS), LINE_FLOATS);
    return run + size;
}

/* Each pair of rows fetches `share` floats of later ones, on each side. */
ALWAYS_INLINE void project_pairs(sparse_word word, const float *block, interleaved_rows others,
                                 size_t share, float *parts) {
    const float *next_block = block + BLOCK_SIZE, *next_even = others.even + others.ahead,
                *next_odd = others.odd + others.ahead, *end = parts + word.rows * LINE_FLOATS;
    for (word_reader in = read_word(word); parts < end; parts += 2 * LINE_FLOATS) {
        next_block = fetch_run(next_block, SPARSE_WIDTH / 2);
        next_even = fetch_run(next_even, share);
        next_odd = fetch_run(next_odd, share);
        row_sums sums[2] = {0};
        if (ROOM_FOR_TWO_ROWS)
            add_columns(sums, next_mask(&in), &in.values, 2, SPARSE_VECTORS, block);
        else
            next_mask(&in); /* IN_BOTH, which is empty */
        finish_row(&sums[0], &in, block, others.even, parts);
        finish_row(&sums[1], &in, block, others.odd, parts + LINE_FLOATS);
        others.even += SPARSE_WIDTH;
        others.odd += SPARSE_WIDTH;
    }
}

static void sparse_project(sparse_word word, const float *block, interleaved_rows others,
                           float *parts) {
    if (others.turns == ROW_WORDS)
        project_pairs(word, block, others, SPARSE_WIDTH / ROW_WORDS, parts);
    else
        project_pairs(word, block, others, SPARSE_WIDTH / others.turns, parts);
}

#endif
