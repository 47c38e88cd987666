/* Binary matrices, and the banded weights that they multiply. Both are cut into words of 64
 * columns on every instruction set, so one band of weights gives one word of states. */
#ifndef HEED_ENGINE_OPS_BINARY_H
#define HEED_ENGINE_OPS_BINARY_H

#include "engine/core/numbers.h"
#include "engine/kernels/kernels.h"

enum { BINARY_MAX_COLUMNS = UINT16_MAX + 1, BLOCK_FLOATS = WORD_BITS * WORD_BITS };

/* Stored by words, so that threads can write different words at once. */
typedef struct {
    uint64_t *masks; /* (words, stride) */
    size_t rows, words, stride;
} bit_matrix;

static inline size_t words_for(size_t columns) {
    return divide_up(columns, WORD_BITS);
}

/* One word of every row. */
static inline uint64_t *bits_word(const bit_matrix *bits, size_t word) {
    return bits->masks + word * bits->stride;
}

static inline bool bits_get(const bit_matrix *bits, size_t row, size_t column) {
    return bits_word(bits, column / WORD_BITS)[row] >> column % WORD_BITS & 1;
}

/* A view of `count` rows. */
static inline bit_matrix bits_slice(const bit_matrix *bits, size_t first, size_t count) {
    return (bit_matrix){bits->masks + first, count, bits->words, bits->stride};
}

/* A zeroed matrix. Check the arena before use. */
bit_matrix bits_create(arena *owner, size_t rows, size_t words);

/* Sets every row's first words from bytes (rows, columns), each 0 or 1. */
void bits_pack(const bit_matrix *bits, const uint8_t *bytes, size_t columns);

/* Sets the first words of each row i to those of row order[i] of `source`. */
void bits_gather(const bit_matrix *bits, const bit_matrix *source, const uint32_t *order);

/* Copies every row of `source` to the first rows of `bits`. */
void bits_copy(bit_matrix bits, bit_matrix source);

/* How many bits differ in the first `words` words of two matrices with as many rows. */
size_t bits_count_differences(const bit_matrix *a, const bit_matrix *b, size_t words);

/* turned (64, rows) = the transpose of one word of `bits`. */
void bits_transpose_word(const bit_matrix *bits, size_t word, bit_matrix *turned);

/* Room for the lists of a matrix of at most this size. Check the arena before use. */
index_lists lists_create(arena *owner, size_t rows, size_t words);

/* The same, with a factor beside each column. */
index_lists lists_create_weighted(arena *owner, size_t rows, size_t words);

void lists_fill(const kernel_set *kernels, index_lists *lists, const bit_matrix *bits);

/* A matrix's changes from one call of changes_note to the next. */
typedef struct {
    bit_matrix before;
    index_lists lists;
} change_log;

/* For a matrix that bits_create made with these sizes. Check the arena before use. */
change_log changes_create(arena *owner, size_t rows, size_t words);

void changes_note(const kernel_set *kernels, change_log *log, const bit_matrix *bits);

/* How many columns of a row are on. */
static inline size_t lists_count(const index_lists *lists, size_t row) {
    return lists->starts[(row + 1) * lists->words] - lists->starts[row * lists->words];
}

/* Gives zeroed weights to bands whose ranges are set, as one run, and returns its length in
 * floats. Check the arena before use. */
size_t bands_allocate(arena *owner, band *bands, size_t count);

/* The 64 weights of a row within the band. */
static inline float *band_row(band weights, size_t row) {
    return weights.weights + (row - weights.first * WORD_BITS) * WORD_BITS;
}

/* Copies a block of 64 × 64, a word of rows in one band, to its place in the transposed matrix. */
void bands_transpose_block(const kernel_set *kernels, const band *bands, size_t index, size_t word,
                           const band *transposed);

#endif
