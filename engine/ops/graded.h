/* Matrices of real numbers, in the words of binary ones. Their lists carry a factor beside each
 * column, so they multiply the same bands through the same kernels. */
#ifndef HEED_ENGINE_OPS_GRADED_H
#define HEED_ENGINE_OPS_GRADED_H

#include "engine/ops/binary.h"

typedef struct {
    float *values; /* (words, room, 64) */
    size_t rows, words, room;
} graded_matrix;

/* One word of every row: (rows, 64). */
static inline float *graded_word(const graded_matrix *matrix, size_t word) {
    return matrix->values + word * matrix->room * WORD_BITS;
}

static inline float *graded_at(const graded_matrix *matrix, size_t row, size_t column) {
    return graded_word(matrix, column / WORD_BITS) + row * WORD_BITS + column % WORD_BITS;
}

/* A zeroed matrix. Check the arena before use. */
graded_matrix graded_create(arena *owner, size_t rows, size_t words);

/* Sets one word to the zeros and ones of the same word of `bits`. */
void graded_unpack(const graded_matrix *matrix, size_t word, const bit_matrix *bits);

/* Sets one word to targets (rows, 64), but leaves the values that are within `tolerance`. */
void graded_follow(const graded_matrix *matrix, size_t word, const float *targets, float tolerance);

/* Lists the values that are not zero, in weighted lists. */
void graded_list(index_lists *lists, const graded_matrix *matrix);

/* Lists the differences from `before`, which has the same room, and updates it. */
void graded_list_changes(index_lists *lists, const graded_matrix *matrix,
                         const graded_matrix *before);

#endif
