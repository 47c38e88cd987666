/* Matrices of real numbers, in the words of binary ones. Their lists carry a factor beside each
 * column, so they multiply the same bands through the same kernels. */
#ifndef HEED_ENGINE_OPS_FLOAT_STATES_H
#define HEED_ENGINE_OPS_FLOAT_STATES_H

#include "engine/ops/binary.h"

typedef struct {
    float *values; /* (words, room, 64) */
    size_t rows, words, room;
} float_states;

/* One word of every row: (rows, 64). */
static inline float *float_states_word(const float_states *matrix, size_t word) {
    return matrix->values + word * matrix->room * WORD_BITS;
}

static inline float *float_states_at(const float_states *matrix, size_t row, size_t column) {
    return float_states_word(matrix, column / WORD_BITS) + row * WORD_BITS + column % WORD_BITS;
}

/* A zeroed matrix. Check the arena before use. */
float_states float_states_create(arena *owner, size_t rows, size_t words);

/* Sets one word to the zeros and ones of the same word of `bits`. */
void float_states_unpack(const float_states *matrix, size_t word, const bit_matrix *bits);

/* Sets one word to targets (rows, 64), but leaves the values that are within `tolerance`. */
void float_states_follow(const float_states *matrix, size_t word, const float *targets,
                         float tolerance);

/* Lists the values that are not zero, in weighted lists. */
void float_states_list(index_lists *lists, const float_states *matrix);

/* Lists the differences from `before`, which has the same room, and updates it. */
void float_states_list_changes(index_lists *lists, const float_states *matrix,
                               const float_states *before);

#endif
