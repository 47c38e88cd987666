/* heed's vector kernels. table.c is compiled once for each instruction set. */
#ifndef HEED_ENGINE_KERNELS_TABLE_H
#define HEED_ENGINE_KERNELS_TABLE_H

#include "engine/core/numbers.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The largest tile of any BLIS microkernel that heed uses. */
enum { MAX_TILE_ROWS = 16, MAX_TILE_COLUMNS = 32 };

/* Winograd F(7×7, 3×3): a 9×9 patch of input gives a 7×7 tile of output. */
enum { TILE_SIDE = 7, PATCH_SIDE = 9, POINT_PAIRS = 4 };
enum { TILE_PIXELS = TILE_SIDE * TILE_SIDE, PATCH_POINTS = PATCH_SIDE * PATCH_SIDE };

/* The interpolation points are ± each of these, in that order, and then ∞. They are exact in
 * binary, and of 3,876 such choices they amplify rounding error the least. */
static const float WINOGRAD_POINTS[POINT_PAIRS] = {0.25f, 0.625f, 1.125f, 2.25f};

/* Where the output transform leaves a tile. */
typedef struct {
    float *image;        /* (side, side, channels), or half the side if pooled */
    const float *addend; /* NULL, or as `image` if that is not pooled */
    size_t side, top, left;
    bool pooled, linear; /* the second leaves out the ReLU */
} tile_target;

enum { DIRECT_PIXELS = 6 };

/* out = relu(window × weights + bias + addend), for direct_width outputs. */
typedef struct {
    const float *weights;                /* (runs, run_length, direct_width) */
    size_t runs, run_length, run_stride; /* a pixel's window, in floats */
    const float *bias, *addend;          /* the second may be NULL, or `out` */
    float *out;
    bool linear; /* leaves out the ReLU */
} direct_panel;

typedef struct {
    const float *sources[DIRECT_PIXELS]; /* where each window starts */
    size_t targets[DIRECT_PIXELS];       /* within `out` and `addend` */
} direct_pixels;

/* A mask word covers this many columns of a sparse matrix. */
enum { WORD_BITS = 64 };

/* A sparse product is computed a strip of columns at a time; a full strip stays in the L2 cache. */
enum { SPARSE_MAX_ROWS = 256, ROW_WORDS = SPARSE_MAX_ROWS / WORD_BITS, STRIP_COLUMNS = 256 };

/* Kernels read this many masks past a word's last. */
enum { MASK_SLACK = 1 };

/* One word of every row of a sparse matrix. */
typedef struct {
    const uint64_t *masks; /* (rows) */
    const float *values;   /* the non-zeros, row after row */
    size_t rows;
} sparse_word;

/* For sparse_project, a pair of rows has three masks, and its values follow their order. Where the
 * rows share a column, their two values stand side by side. */
enum { IN_BOTH, IN_EVEN_ALONE, IN_ODD_ALONE, PAIR_MASKS };

static inline void split_pair(uint64_t even, uint64_t odd, bool sharing,
                              uint64_t masks[PAIR_MASKS]) {
    masks[IN_BOTH] = sharing ? even & odd : 0;
    masks[IN_EVEN_ALONE] = even ^ masks[IN_BOTH];
    masks[IN_ODD_ALONE] = odd ^ masks[IN_BOTH];
}

/* Rows of a panel: row 2i is the i-th from `even`, and row 2i + 1 the i-th from `odd`. In `turns`
 * calls, as many rows are fetched for later ones; this call's share starts `ahead` floats on. */
typedef struct {
    const float *even, *odd;
    size_t ahead, turns;
} interleaved_rows;

/* A binary matrix as the columns that are on, in ascending order, row after row. */
typedef struct {
    uint16_t *columns;
    uint32_t *starts; /* (rows · words + 1): where each word of each row begins in `columns` */
    /* NULL, or a factor beside each column: its value, or its change (for bits, 1 or −1). */
    float *factors;
    size_t rows, words;
} index_lists;

/* list_bits writes this far past the last column. */
enum { LIST_SLACK = 8 };

/* 64 columns of a matrix, of which only some words of rows are not zero. */
typedef struct {
    float *weights; /* ((end − first) · 64, 64) */
    size_t first, end;
} band;

/* Rows of 64 floats. A stride of 0 repeats one row. */
typedef struct {
    float *data;
    size_t stride;
} word_rows;

/* The draw for a row and a column depends on these alone: the key, and 64·row + column. */
typedef struct {
    uint32_t key[2];
    uint32_t first_row;
} draw_source;

/* One side of a contrastive gradient, for 64 inputs and 64 outputs. */
typedef struct {
    const index_lists *inputs; /* (64, examples): the examples in which each input is on */
    const float *outputs;      /* (examples, 64) */
} coactivity;

/* velocity ← momentum · velocity + rate · gradient − decay · weight − lasso · sign(weight), and
 * then weight += velocity. */
typedef struct {
    float rate, momentum, decay, lasso;
} learning_rule;

/* Rows of 64 weights, of which those outside `links` stay zero. */
typedef struct {
    float *weights, *velocities;
    const uint64_t *links; /* (rows) */
    const float *copy; /* where the caller will copy them; it is taken from other cores' caches */
} weight_block;

/* Channel counts and depths are multiples of 16, and rows of floats are aligned to 64 bytes. A
 * kernel keeps no state, and its caller owns all memory. */
typedef struct {
    const char *name;
    size_t sparse_width; /* columns in a panel for sparse_accumulate */
    size_t direct_width; /* and for direct_tile */
    bool shares_loads;   /* if not, sparse_project wants nothing IN_BOTH */

    /* pixels: (tiles, 81) rows of (channels) → 81 panels of (channels, tiles), `stride` apart.
     * `tiles` is a microkernel's tile_rows. As many tiles' pixels are fetched from `later` on. */
    void (*winograd_input)(const float *const *pixels, size_t tiles, size_t channels, float *panels,
                           size_t stride, const float *later);
    /* taps (3, count) → filters (2, count), at a point and at its negative. `factors` is the
     * point's row of G. */
    void (*winograd_filters)(const float *taps, size_t count, const float *factors, float *filters);
    /* points → a tile, with bias, ReLU and pooling. An image's tiles must come in reading order. */
    void (*winograd_output)(const float *points, size_t stride, const float *bias, size_t channels,
                            const tile_target *target);
    void (*direct_tile)(const direct_panel *panel, const direct_pixels *pixels);
    /* Sets a bit for each of words · 64 values that is positive. */
    void (*make_relu_mask)(const float *values, size_t words, uint64_t *relu_mask);
    /* out = values where the mask is set, and zero elsewhere. `out` may be `values`. */
    void (*apply_relu_mask)(const float *values, size_t words, const uint64_t *relu_mask,
                            float *out);
    /* out (words · 64) = the largest of zero and `count` pixels. Unless NULL, relu_mask (count,
     * words) tell which pixel was the first to have it. */
    void (*pool_window)(const float *const *pixels, size_t count, size_t words, float *out,
                        uint64_t *relu_mask);
    /* out = max(0, values (rows, columns) + bias (columns)). `out` may be `values`. */
    void (*bias_relu)(const float *values, size_t rows, size_t columns, const float *bias,
                      float *out);
    /* Σ a · b, over a multiple of 64. */
    float (*dot)(const unaligned_float *a, const float *b, size_t count);
    /* source (rows, depth) → panel (depth, rows), where `rows` is a microkernel's tile_rows. */
    void (*transpose_rows)(const float *source, size_t stride, size_t rows, size_t depth,
                           float *panel);
    /* out (64, 64) = the transpose of block (64, 64). */
    void (*transpose_block)(const float *block, float *out);
    /* out (rows, sparse_width) += word (rows, 64) × block (64, sparse_width), within a strip. */
    void (*sparse_accumulate)(sparse_word word, const float *block, float *out);
    /* The same, where rows 2i and 2i + 1 share mask i, and their values alternate. */
    void (*sparse_accumulate_twins)(sparse_word word, const float *block, float *out);
    /* Adds the dot product of each row of word × block with that row of `others`, spread over its
     * row of parts (rows, 16). The word is in pairs of rows. */
    void (*sparse_project)(sparse_word word, const float *block, interleaved_rows others,
                           float *parts);

    /* masks (words, stride) → lists, whose rows and words are set. */
    void (*list_bits)(const uint64_t *masks, size_t stride, index_lists *lists);
    /* The same for the bits that differ from `before`, with their signs. Updates `before`. */
    void (*list_changes)(const uint64_t *masks, uint64_t *before, size_t stride,
                         index_lists *lists);
    /* out (rows, 64) = start + in × weights. Each sum runs in the order of the columns. The lists
     * may have factors. */
    void (*binary_multiply)(const index_lists *in, band weights, word_rows start, word_rows out);
    /* products (rows, 64) += changes × weights. */
    void (*binary_update)(const index_lists *changes, band weights, float *products);
    /* Steps along the gradient positive − negative. */
    void (*contrastive_step)(coactivity positive, coactivity negative, learning_rule rule,
                             weight_block block);
    /* out = values + terms, each negative term times `factor`. `out` may be `values`. */
    void (*add_suppressed)(const float *values, const float *terms, float factor, size_t count,
                           float *out);
    /* values ← 1 / (1 + exp(−values)). */
    void (*sigmoid)(float *values, size_t count);
    /* The same for values (rows, 64); then sets each bit of masks (rows) with that probability. */
    void (*sigmoid_draw)(float *values, size_t rows, draw_source source, uint64_t *masks);
} kernel_table;

extern const kernel_table kernels_baseline, kernels_avx2, kernels_avx512;

#endif
