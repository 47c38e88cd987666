#include "engine/ops/float_states.h"

#include <math.h>
#include <string.h>

float_states float_states_create(arena *owner, size_t rows, size_t words) {
    return (float_states){arena_allocate(owner, words * rows * WORD_BITS, sizeof(float)), rows,
                          words, rows};
}

void float_states_unpack(const float_states *matrix, size_t word, const bit_matrix *bits) {
    float *values =
        memset(float_states_word(matrix, word), 0, matrix->rows * WORD_BITS * sizeof(float));
    for (size_t row = 0; row < matrix->rows; row++, values += WORD_BITS)
        for (uint64_t mask = bits_word(bits, word)[row]; mask; mask &= mask - 1)
            values[__builtin_ctzll(mask)] = 1;
}

void float_states_follow(const float_states *matrix, size_t word, const float *targets,
                         float tolerance) {
    float *values = float_states_word(matrix, word);
    const size_t count = matrix->rows * WORD_BITS;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        const float value = values[i], target = targets[i];
        values[i] = fabsf(target - value) > tolerance ? target : value;
    }
}

/* Lists values − others for one word of a row, and returns the new length of the lists. */
static uint32_t list_word(const float *values, const float *others, size_t word,
                          const index_lists *lists, uint32_t listed) {
    uint8_t differs[WORD_BITS];
#pragma omp simd
    for (size_t bit = 0; bit < WORD_BITS; bit++)
        differs[bit] = values[bit] != others[bit];
    for (uint64_t mask = pack_flags(differs, WORD_BITS); mask; mask &= mask - 1, listed++) {
        const size_t bit = (size_t)__builtin_ctzll(mask);
        lists->columns[listed] = (uint16_t)(word * WORD_BITS + bit);
        lists->factors[listed] = values[bit] - others[bit];
    }
    return listed;
}

/* Without `before`, the differences are from zero. */
static void list_differences(index_lists *lists, const float_states *matrix,
                             const float_states *before) {
    static const float ZEROS[WORD_BITS];
    uint32_t listed = 0, *starts = lists->starts;
    lists->rows = matrix->rows;
    lists->words = matrix->words;
    for (size_t row = 0; row < matrix->rows; row++)
        for (size_t word = 0; word < matrix->words; word++) {
            const float *values = float_states_at(matrix, row, word * WORD_BITS);
            float *old = before ? float_states_at(before, row, word * WORD_BITS) : NULL;
            *starts++ = listed;
            listed = list_word(values, old ? old : ZEROS, word, lists, listed);
            if (old)
                memcpy(old, values, sizeof ZEROS);
        }
    *starts = listed;
}

void float_states_list(index_lists *lists, const float_states *matrix) {
    list_differences(lists, matrix, NULL);
}

void float_states_list_changes(index_lists *lists, const float_states *matrix,
                               const float_states *before) {
    list_differences(lists, matrix, before);
}
