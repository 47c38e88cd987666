#include "engine/sparse.h"

#include "engine/jobs.h"
#include "engine/numbers.h"

#include <string.h>

/* The odd line keeps the words' streams from all starting in one cache set. */
enum { WORD_ROOM = SPARSE_MAX_ROWS * WORD_BITS + LINE_FLOATS };

/* Appends the elements of dense (64) that `mask` selects. */
static float *append_selected(const float *dense, uint64_t mask, float *values) {
    for (; mask; mask &= mask - 1)
        *values++ = dense[__builtin_ctzll(mask)];
    return values;
}

static uint64_t nonzero_mask(const float *dense) {
    uint64_t mask = 0;
    for (size_t bit = 0; bit < WORD_BITS; bit++)
        mask |= (uint64_t)(dense[bit] != 0) << bit;
    return mask;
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
    return (sparse_matrix){.masks = ARENA_NEW(owner, uint64_t, words * SPARSE_MAX_ROWS),
                           .values = ARENA_NEW(owner, float, words *WORD_ROOM),
                           .words = words};
}

size_t sparse_strip_count(const sparse_matrix *matrix) {
    return divide_up(matrix->words, STRIP_WORDS);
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

/* Moves each vector's `values` past the word. */
static void gather_word(sparse_matrix *matrix, size_t word, sparse_vector *vectors,
                        const float *scales) {
    const float *word_scales = scales ? scales + word * WORD_BITS : NULL;
    const uint64_t kept = scales ? nonzero_mask(word_scales) : UINT64_MAX;
    float *values = values_of(matrix, word);
    for (size_t row = 0; row < matrix->rows; row++) {
        const float *from = vectors[row].values;
        __builtin_prefetch(from + 2 * LINE_FLOATS);
        masks_of(matrix, word)[row] = vectors[row].masks[word] & kept;
        for (uint64_t mask = vectors[row].masks[word]; mask; mask &= mask - 1) {
            const int bit = __builtin_ctzll(mask);
            *values = *from++ * (scales ? word_scales[bit] : 1);
            values += (kept >> bit) & 1;
        }
        vectors[row].values = from;
    }
}

void sparse_gather(sparse_matrix *matrix, const sparse_vector *vectors, size_t count,
                   const float *scales) {
    enum { WORDS_PER_TASK = 56 };
    matrix->rows = count;
    PARALLEL_FOR
    for (size_t first = 0; first < matrix->words; first += WORDS_PER_TASK) {
        sparse_vector cursors[SPARSE_MAX_ROWS];
        for (size_t row = 0; row < count; row++) {
            cursors[row] = vectors[row];
            cursors[row].values += sparse_count(vectors[row].masks, first);
        }
        for (size_t word = first; word < min_size(first + WORDS_PER_TASK, matrix->words); word++)
            gather_word(matrix, word, cursors, scales);
    }
}

void sparse_multiply(const kernel_set *kernels, const sparse_matrix *in,
                     const panel_matrix *weights, const float *bias, size_t strip,
                     dense_strip *out) {
    const size_t left = strip * STRIP_COLUMNS;
    const size_t columns = min_size(STRIP_COLUMNS, weights->columns - left);
    float start[STRIP_COLUMNS] = {0};
    if (bias)
        memcpy(start, bias + left, columns * sizeof *bias);
    for (size_t row = 0; row < in->rows; row++)
        memcpy(out->at[row], start, sizeof start);

    for (size_t word = 0; word < in->words; word++)
        for (size_t column = 0; column < columns; column += weights->width)
            kernels->vector->sparse_accumulate(sparse_word_at(in, word),
                                               panels_at(weights, word * WORD_BITS, left + column),
                                               out->at[0] + column, STRIP_COLUMNS);
}
