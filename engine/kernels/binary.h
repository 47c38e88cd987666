/* Kernels for binary matrices, whose products need no multiplication: each is a sum of rows.
 *
 * They walk lists of indices rather than masks. With a few bits in a word, a loop for each word
 * would spend more on mispredicted exits than on sums. */
#ifndef HEED_ENGINE_KERNELS_BINARY_H
#define HEED_ENGINE_KERNELS_BINARY_H

#include "engine/kernels/table.h"
#include "engine/kernels/vector.h"
#include "engine/numbers.h"

enum { WORD_VECTORS = WORD_BITS / LANES, SLAB_WORDS = 4 };

/* Writes whole groups, whatever the count, so that most words take the same branches. */
ALWAYS_INLINE void list_word(uint64_t mask, size_t first_column, uint16_t *columns) {
    do {
        UNROLLED
        for (size_t i = 0; i < LIST_SLACK; i++, mask &= mask - 1)
            *columns++ = (uint16_t)(first_column + (size_t)__builtin_ctzll(mask | 1ULL << 63));
    } while (mask);
}

static void list_bits(const uint64_t *masks, size_t stride, index_lists *lists) {
    uint32_t *start = lists->starts, listed = 0;
    for (size_t row = 0; row < lists->rows; row++)
        for (size_t word = 0; word < lists->words; word++) {
            const uint64_t mask = masks[word * stride + row];
            list_word(mask, word * WORD_BITS, lists->columns + listed);
            *start++ = listed;
            listed += (uint32_t)__builtin_popcountll(mask);
        }
    *start = listed;
}

/* sums += sign · the rows of `terms` that one row of `in` selects. */
ALWAYS_INLINE void add_selected(floats sums[WORD_VECTORS], float sign, const index_lists *in,
                                size_t row, band terms) {
    const uint32_t *starts = in->starts + row * in->words;
    const uint16_t *end = in->columns + starts[terms.end];
    for (const uint16_t *column = in->columns + starts[terms.first]; column < end; column++) {
        const float *term = terms.weights + (*column - terms.first * WORD_BITS) * WORD_BITS;
        __asm__("" : "+r"(term)); /* one base register: indexed loads split in two on Intel */
        UNROLLED
        for (size_t i = 0; i < WORD_VECTORS; i++)
            sums[i] += sign * load(term + i * LANES);
    }
}

ALWAYS_INLINE void multiply_slab(const index_lists *in, band weights, word_rows start, word_rows out) {
    for (size_t row = 0; row < in->rows; row++) {
        floats sums[WORD_VECTORS];
        UNROLLED
        for (size_t i = 0; i < WORD_VECTORS; i++)
            sums[i] = load(start.data + row * start.stride + i * LANES);
        add_selected(sums, 1, in, row, weights);
        UNROLLED
        for (size_t i = 0; i < WORD_VECTORS; i++)
            store(out.data + row * out.stride + i * LANES, sums[i]);
    }
}

/* A slab of weights stays in the L1 cache while it serves every row. */
static void binary_multiply(const index_lists *in, band weights, word_rows start, word_rows out) {
    const index_lists lists = *in; /* a copy, which the stores cannot alias */
    do {
        const band slab = {weights.weights, weights.first,
                           min_size(weights.first + SLAB_WORDS, weights.end)};
        multiply_slab(&lists, slab, start, out);
        weights.weights += (slab.end - slab.first) * WORD_BITS * WORD_BITS;
        weights.first = slab.end;
        start = out;
    } while (weights.first < weights.end);
}

ALWAYS_INLINE void add_coactivity(floats sums[WORD_VECTORS], float sign, coactivity side,
                                  size_t row) {
    add_selected(sums, sign, side.inputs, row,
                 (band){(float *)side.outputs, 0, side.inputs->words});
}

ALWAYS_INLINE floats with_sign_of(float size, floats signs) {
    return (floats)((integers)(size + (floats){0}) | ((integers)signs & INT32_MIN));
}

static void contrastive_step(coactivity positive, coactivity negative, learning_rule rule,
                             weight_block block) {
    for (size_t row = 0; row < positive.inputs->rows; row++) {
        const uint64_t links = block.links[row];
        if (!links)
            continue;
        floats gradient[WORD_VECTORS] = {0};
        add_coactivity(gradient, 1, positive, row);
        add_coactivity(gradient, -1, negative, row);
        UNROLLED
        for (size_t i = 0; i < WORD_VECTORS; i++) {
            const size_t at = row * WORD_BITS + i * LANES;
            const integers linked = ((uint32_t)(links >> i * LANES) & (1U << LANE_NUMBERS)) != 0;
            const floats weight = load(block.weights + at);
            const floats push =
                rule.rate * gradient[i] - rule.decay * weight - with_sign_of(rule.lasso, weight);
            const floats velocity =
                choose(linked, rule.momentum * load(block.velocities + at) + push, (floats){0});
            store(block.velocities + at, velocity);
            store(block.weights + at, weight + velocity);
        }
    }
}

#endif
