/* Sparse matrices as bit masks and packed values, and their product with dense weights. */
#ifndef HEED_ENGINE_OPS_SPARSE_H
#define HEED_ENGINE_OPS_SPARSE_H

#include "engine/kernels/kernels.h"
#include "engine/ops/panels.h"

enum { STRIP_WORDS = STRIP_COLUMNS / WORD_BITS };

typedef struct {
    _Alignas(CACHE_LINE) float at[SPARSE_MAX_ROWS][STRIP_COLUMNS];
} dense_strip;

/* One vector on its own: bit i of masks[w] says that element 64·w + i is among `values`. */
typedef struct {
    const uint64_t *masks;
    const float *values;
} sparse_vector;

/* Stored by words of 64 columns. Each word has room for all its values, so tasks can write
 * different words at once, and the kernel reads a word as one stream. */
typedef struct {
    uint64_t *masks; /* (words, SPARSE_MAX_ROWS) */
    float *values;   /* (words, room for SPARSE_MAX_ROWS · 64) */
    size_t rows, words;
    bool twins; /* rows 2i and 2i + 1 share mask i, and their values alternate */
} sparse_matrix;

/* Packs `words` · 64 floats, and returns how many are not zero. `values` needs room for all. */
size_t sparse_pack(const float *dense, size_t words, uint64_t *masks, float *values);

void sparse_unpack(sparse_vector vector, size_t words, float *dense);

/* How many values the masks select. */
size_t sparse_count(const uint64_t *masks, size_t words);

/* A matrix with no rows yet. Check the arena before use. */
sparse_matrix sparse_create(arena *owner, size_t columns);

sparse_word sparse_word_at(const sparse_matrix *matrix, size_t word);

/* Sets one strip of the matrix from a dense one. */
void sparse_set_strip(sparse_matrix *matrix, size_t strip, const dense_strip *dense);

/* Sets one strip from `dense`, keeping only the elements that `pattern` has. */
void sparse_set_strip_within(sparse_matrix *matrix, size_t strip, const dense_strip *dense,
                             const sparse_matrix *pattern);

/* Sets the whole matrix from `count` vectors times scales[0]; or for twins, each also times
 * scales[1]. NULL scales are ones. Columns that every scale makes zero are dropped. */
void sparse_gather(sparse_matrix *matrix, const sparse_vector *vectors, size_t count,
                   const float *const *scales, bool twins, const heed_runtime *runtime);

/* Zeroes the elements of a dense strip that `pattern` lacks. */
void sparse_mask_strip(const kernel_set *kernels, const sparse_matrix *pattern, size_t strip,
                       dense_strip *dense);

/* out = one strip of in × weights + bias. `bias` may be NULL, and panels are sparse_width wide.
 * Each sum runs in the order of the columns, whatever else is in the matrix. */
void sparse_multiply(const kernel_set *kernels, const sparse_matrix *in,
                     const panel_matrix *weights, const float *bias, size_t strip,
                     dense_strip *out);

#endif
