/* Kernels for binary matrices, whose products need no multiplication: each is a sum of rows.
 *
 * They walk lists of indices rather than masks. With a few bits in a word, a loop for each word
 * would spend more on mispredicted exits than on sums. */
#ifndef HEED_ENGINE_KERNELS_BINARY_H
#define HEED_ENGINE_KERNELS_BINARY_H

#include "engine/core/numbers.h"
#include "engine/kernels/table.h"
#include "engine/kernels/vector.h"
#include "engine/ops/prefetch.h"

enum { WORD_VECTORS = WORD_BITS / LANES, WORD_LINES = WORD_BITS / LINE_FLOATS, SLAB_WORDS = 4 };

/* Writes whole groups, whatever the count, so that most words take the same branches. `signs` may
 * be NULL; `state` tells them. */
ALWAYS_INLINE void list_word(uint64_t mask, uint64_t state, size_t first_column, uint16_t *columns,
                             float *signs) {
    static const float SIGNS[] = {-1, 1};
    do {
        UNROLLED
        for (size_t i = 0; i < LIST_SLACK; i++, mask &= mask - 1) {
            const size_t bit = (size_t)__builtin_ctzll(mask | 1ULL << 63);
            *columns++ = (uint16_t)(first_column + bit);
            if (signs)
                *signs++ = SIGNS[state >> bit & 1];
        }
    } while (mask);
}

/* With `before`, lists changes. */
ALWAYS_INLINE void list_rows(const uint64_t *masks, uint64_t *before, size_t stride,
                             index_lists lists) {
    uint32_t listed = 0;
    for (size_t row = 0; row < lists.rows; row++)
        for (size_t word = 0, at = row; word < lists.words; word++, at += stride) {
            const uint64_t state = masks[at], mask = before ? state ^ before[at] : state;
            list_word(mask, state, word * WORD_BITS, lists.columns + listed,
                      before ? lists.factors + listed : NULL);
            if (before)
                before[at] = state;
            *lists.starts++ = listed;
            listed += (uint32_t)__builtin_popcountll(mask);
        }
    *lists.starts = listed;
}

static void list_bits(const uint64_t *masks, size_t stride, index_lists *lists) {
    list_rows(masks, NULL, stride, *lists);
}

__attribute__((nonnull)) static void list_changes(const uint64_t *masks, uint64_t *before,
                                                  size_t stride, index_lists *lists) {
    list_rows(masks, before, stride, *lists);
}

typedef enum { SUBTRACT = -1, AS_LISTED, ADD } term_sign;

/* Adds or subtracts the rows of `terms` that one row of `in` selects. */
ALWAYS_INLINE void add_selected(floats sums[WORD_VECTORS], term_sign sign, const index_lists *in,
                                size_t row, band terms) {
    const uint32_t *starts = in->starts + row * in->words;
    for (size_t entry = starts[terms.first], end = starts[terms.end]; entry < end; entry++) {
        const float factor = sign == AS_LISTED ? in->factors[entry] : (float)sign;
        const float *term =
            terms.weights + (in->columns[entry] - terms.first * WORD_BITS) * WORD_BITS;
        __asm__("" : "+r"(term)); /* one base register: indexed loads split in two on Intel */
        UNROLLED
        for (size_t i = 0; i < WORD_VECTORS; i++)
            sums[i] += factor * load(term + i * LANES);
    }
}

ALWAYS_INLINE void multiply_row(const index_lists *in, size_t row, term_sign sign, band weights,
                                word_rows start, word_rows out) {
    floats sums[WORD_VECTORS];
    UNROLLED
    for (size_t i = 0; i < WORD_VECTORS; i++)
        sums[i] = load(start.data + row * start.stride + i * LANES);
    add_selected(sums, sign, in, row, weights);
    UNROLLED
    for (size_t i = 0; i < WORD_VECTORS; i++)
        store(out.data + row * out.stride + i * LANES, sums[i]);
}

/* `in` is a copy, which the stores cannot alias. */
ALWAYS_INLINE void multiply_rows(index_lists in, term_sign sign, band weights, word_rows start,
                                 word_rows out) {
    for (size_t row = 0; row < in.rows; row++)
        multiply_row(&in, row, sign, weights, start, out);
}

/* Takes the weights in slabs, most of which stay in the L1 cache while they serve every row. */
static void binary_multiply(const index_lists *in, band weights, word_rows start, word_rows out) {
    do {
        const band slab = {weights.weights, weights.first,
                           min_size(weights.first + SLAB_WORDS, weights.end)};
        if (in->factors)
            multiply_rows(*in, AS_LISTED, slab, start, out);
        else
            multiply_rows(*in, ADD, slab, start, out);
        weights.weights += (slab.end - slab.first) * WORD_BITS * WORD_BITS;
        weights.first = slab.end;
        start = out;
    } while (weights.first < weights.end);
}

/* Many rows read nearly all of a band, but in no order that the hardware could follow. So the next
 * band, which is about as long, is fetched in order meanwhile. */
static void binary_update(const index_lists *changes, band weights, float *products) {
    enum { MANY_ROWS = 64, ROWS_AHEAD = 8 };
    const word_rows rows = {products, WORD_BITS};
    const index_lists in = *changes;
    const size_t size = (weights.end - weights.first) * WORD_BITS * WORD_BITS;
    if (in.rows < MANY_ROWS) {
        multiply_rows(in, AS_LISTED, weights, rows, rows);
        return;
    }
    prefetcher next_band = prefetch_over(weights.weights + size, size, in.rows);
    for (size_t row = 0; row < in.rows; row++) {
        prefetch_step(&next_band);
        prefetch_lines(INTO_L1, products + (row + ROWS_AHEAD) * WORD_BITS, WORD_LINES, LINE_FLOATS);
        multiply_row(&in, row, AS_LISTED, weights, rows, rows);
    }
}

ALWAYS_INLINE void add_coactivity(floats sums[WORD_VECTORS], term_sign sign, coactivity side,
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
        prefetch_lines(FOR_WRITING, block.copy + row * WORD_BITS, WORD_LINES, LINE_FLOATS);
        const uint64_t links = block.links[row];
        if (!links)
            continue;
        floats gradient[WORD_VECTORS] = {0};
        add_coactivity(gradient, ADD, positive, row);
        add_coactivity(gradient, SUBTRACT, negative, row);
        UNROLLED
        for (size_t i = 0; i < WORD_VECTORS; i++) {
            const size_t at = row * WORD_BITS + i * LANES;
            const integers linked = ((uint32_t)(links >> i * LANES) & (1U << LANE_NUMBERS)) != 0;
            const floats weight = load(block.weights + at);
            floats push =
                rule.rate * gradient[i] - rule.decay * weight - with_sign_of(rule.lasso, weight);
            if (rule.momentum != 0) { /* without it, a third of the traffic is saved */
                push = rule.momentum * load(block.velocities + at) + push;
                store(block.velocities + at, choose(linked, push, (floats){0}));
            }
            store(block.weights + at, weight + choose(linked, push, (floats){0}));
        }
    }
}

#endif
