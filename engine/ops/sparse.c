#include "engine/ops/sparse.h"

#include "engine/core/numbers.h"
#include "engine/core/trace.h"
#include "engine/sched/jobs.h"
#include "engine/sched/replicas.h"

#include <string.h>

/* The odd line keeps the words' streams from all starting in one cache set. */
enum { WORD_ROOM = SPARSE_MAX_ROWS * WORD_BITS + LINE_FLOATS };

/* Appends the elements of dense (64) that `mask` selects. */
static float *append_selected(const float *dense, uint64_t mask, float *values) {
    for (; mask; mask &= mask - 1)
        *values++ = dense[__builtin_ctzll(mask)];
    return values;
}

/* Compares into bytes, which vectorises. */
static uint64_t nonzero_mask(const float *dense) {
    uint8_t flags[WORD_BITS];
    for (size_t bit = 0; bit < WORD_BITS; bit++)
        flags[bit] = dense[bit] != 0;
    return pack_flags(flags, WORD_BITS);
}

size_t sparse_pack(const float *dense, size_t words, uint64_t *masks, float *values) {
    float *end = values;
    for (size_t word = 0; word < words; word++, dense += WORD_BITS) {
        masks[word] = nonzero_mask(dense);
        end = append_selected(dense, masks[word], end);
    }
    return (size_t)(end - values);
}

void sparse_unpack(sparse_vector vector, size_t words, float *dense) {
    memset(dense, 0, words * WORD_BITS * sizeof *dense);
    for (size_t word = 0; word < words; word++, dense += WORD_BITS)
        for (uint64_t mask = vector.masks[word]; mask; mask &= mask - 1)
            dense[__builtin_ctzll(mask)] = *vector.values++;
}

size_t sparse_count(const uint64_t *masks, size_t words) {
    size_t count = 0;
    for (size_t word = 0; word < words; word++)
        count += (size_t)__builtin_popcountll(masks[word]);
    return count;
}

sparse_matrix sparse_create(arena *owner, size_t columns) {
    const size_t words = divide_up(columns, WORD_BITS);
    return (sparse_matrix){.masks =
                               ARENA_NEW(owner, uint64_t, words * SPARSE_MAX_ROWS + MASK_SLACK),
                           .values = ARENA_NEW(owner, float, (WORD_ROOM * words)),
                           .words = words};
}

static uint64_t *masks_of(const sparse_matrix *matrix, size_t word) {
    return matrix->masks + word * SPARSE_MAX_ROWS;
}

static float *values_of(const sparse_matrix *matrix, size_t word) {
    return matrix->values + word * WORD_ROOM;
}

sparse_word sparse_word_at(const sparse_matrix *matrix, size_t word) {
    return (sparse_word){masks_of(matrix, word), values_of(matrix, word), matrix->rows};
}

void sparse_set_strip_within(sparse_matrix *matrix, size_t strip, const dense_strip *dense,
                             const sparse_matrix *pattern) {
    const size_t first = strip * STRIP_WORDS, end = min_size(first + STRIP_WORDS, matrix->words);
    for (size_t word = first; word < end; word++) {
        uint64_t *masks = masks_of(matrix, word);
        float *values = values_of(matrix, word);
        for (size_t row = 0; row < matrix->rows; row++) {
            const float *part = dense->at[row] + (word - first) * WORD_BITS;
            masks[row] = pattern ? masks_of(pattern, word)[row] : nonzero_mask(part);
            values = append_selected(part, masks[row], values);
        }
    }
}

void sparse_set_strip(sparse_matrix *matrix, size_t strip, const dense_strip *dense) {
    sparse_set_strip_within(matrix, strip, dense, NULL);
}

void sparse_mask_strip(const kernel_set *kernels, const sparse_matrix *pattern, size_t strip,
                       dense_strip *dense) {
    for (size_t row = 0; row < pattern->rows; row++) {
        uint64_t relu_mask[STRIP_WORDS];
        for (size_t part = 0; part < STRIP_WORDS; part++)
            relu_mask[part] = masks_of(pattern, strip * STRIP_WORDS + part)[row];
        kernels->vector->apply_relu_mask(dense->at[row], STRIP_WORDS, relu_mask, dense->at[row]);
    }
}

/* Moves each vector's `values` past the word. Inlined, so that `copies` is a constant. */
static inline __attribute__((always_inline)) void gather_word(sparse_matrix *matrix, size_t word,
                                                              sparse_vector *vectors,
                                                              const float *const *scales,
                                                              size_t copies) {
    float factors[2][WORD_BITS];
    uint64_t kept = 0;
    for (size_t copy = 0; copy < copies; copy++) {
        for (size_t bit = 0; bit < WORD_BITS; bit++)
            factors[copy][bit] = scales[copy] ? scales[copy][word * WORD_BITS + bit] : 1;
        kept |= nonzero_mask(factors[copy]);
    }
    float *values = values_of(matrix, word);
    uint64_t *masks = masks_of(matrix, word);
    for (size_t i = 0, count = matrix->rows / copies; i < count; i++) {
        const float *from = vectors[i].values;
        __builtin_prefetch(from + 2 * LINE_FLOATS);
        masks[i] = vectors[i].masks[word] & kept;
        for (uint64_t mask = vectors[i].masks[word]; mask; mask &= mask - 1, from++) {
            const int bit = __builtin_ctzll(mask);
            for (size_t copy = 0; copy < copies; copy++)
                values[copy] = *from * factors[copy][bit];
            values += copies * (kept >> bit & 1);
        }
        vectors[i].values = from;
    }
}

/* The same without scales. */
static void copy_word(sparse_matrix *matrix, size_t word, sparse_vector *vectors) {
    float *values = values_of(matrix, word);
    for (size_t i = 0; i < matrix->rows; i++) {
        const size_t count = sparse_count(&vectors[i].masks[word], 1);
        __builtin_prefetch(vectors[i].values + 2 * LINE_FLOATS);
        masks_of(matrix, word)[i] = vectors[i].masks[word];
        values = mempcpy(values, vectors[i].values, count * sizeof *values);
        vectors[i].values += count;
    }
}

void sparse_gather(sparse_matrix *matrix, const sparse_vector *vectors, size_t count,
                   const float *const *scales, bool twins, const heed_runtime *runtime) {
    enum { WORDS_PER_TASK = 49 };
    matrix->rows = twins ? 2 * count : count;
    matrix->twins = twins;
    PARALLEL_FOR
    for (size_t first = 0; first < matrix->words; first += WORDS_PER_TASK) {
        SCOPED_SPAN(runtime, "gather");
        sparse_vector cursors[SPARSE_MAX_ROWS];
        for (size_t i = 0; i < count; i++) {
            cursors[i] = vectors[i];
            cursors[i].values += sparse_count(vectors[i].masks, first);
        }
        for (size_t word = first; word < min_size(first + WORDS_PER_TASK, matrix->words); word++)
            if (twins)
                gather_word(matrix, word, cursors, scales, 2);
            else if (scales[0])
                gather_word(matrix, word, cursors, scales, 1);
            else
                copy_word(matrix, word, cursors);
    }
}

void sparse_multiply(const kernel_set *kernels, const sparse_matrix *in,
                     const panel_matrix *weights, const float *bias, size_t strip,
                     dense_strip *out) {
    const panel_matrix near = panels_nearest(weights);
    const size_t left = strip * STRIP_COLUMNS;
    const size_t columns = min_size(STRIP_COLUMNS, weights->columns - left);
    float start[STRIP_COLUMNS] = {0};
    if (bias)
        memcpy(start, bias + left, columns * sizeof *bias);
    for (size_t row = 0; row < in->rows; row++)
        memcpy(out->at[row], start, sizeof start);

    void (*accumulate)(sparse_word, const float *, float *) =
        in->twins ? kernels->vector->sparse_accumulate_twins : kernels->vector->sparse_accumulate;
    for (size_t word = 0; word < in->words; word++)
        for (size_t column = 0; column < columns; column += weights->width)
            accumulate(sparse_word_at(in, word), panels_at(&near, word * WORD_BITS, left + column),
                       out->at[0] + column);
}
