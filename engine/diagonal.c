#include "engine/diagonal.h"

#include "engine/binary.h"
#include "engine/spread.h"

enum { ROW_WORDS = SPARSE_MAX_ROWS / WORD_BITS, RUN_WORDS = RUN_COLUMNS / WORD_BITS };

/* xᵀ for two runs: row 2c is column c of the first, and row 2c + 1 of the second. */
typedef struct {
    uint64_t masks[ROW_WORDS][SPARSE_MAX_ROWS];
    float values[ROW_WORDS][SPARSE_MAX_ROWS * WORD_BITS];
} turned_runs;

/* The word that holds a part of the runs, and the row of xᵀ that its first column becomes. */
static sparse_word part_of(const sparse_matrix *x, column_runs runs, size_t part,
                           size_t *first_row) {
    *first_row = 2 * WORD_BITS * (part / 2) + part % 2;
    return sparse_word_at(x, runs.starts[part % 2] / WORD_BITS + part / 2);
}

static void turn_masks(const sparse_matrix *x, column_runs runs, turned_runs *turned) {
    for (size_t part = 0, first; part < 2 * RUN_WORDS; part++) {
        const bit_matrix source = {(uint64_t *)part_of(x, runs, part, &first).masks, x->rows};
        uint64_t columns[ROW_WORDS][WORD_BITS] = {0};
        bits_transpose_word(&source, 0, &(bit_matrix){columns[0], WORD_BITS, .stride = WORD_BITS});
        for (size_t word = 0; word < ROW_WORDS; word++)
            for (size_t bit = 0; bit < WORD_BITS; bit++)
                turned->masks[word][first + 2 * bit] = columns[word][bit];
    }
}

static void turn_values(const sparse_matrix *x, column_runs runs, turned_runs *turned) {
    uint16_t next[ROW_WORDS][SPARSE_MAX_ROWS]; /* where each row's next value goes */
    for (size_t word = 0; word < ROW_WORDS; word++)
        for (size_t row = 0, count = 0; row < SPARSE_MAX_ROWS; row++) {
            next[word][row] = (uint16_t)count;
            count += (size_t)__builtin_popcountll(turned->masks[word][row]);
        }
    for (size_t part = 0, first; part < 2 * RUN_WORDS; part++) {
        sparse_word source = part_of(x, runs, part, &first);
        for (size_t row = 0; row < source.rows; row++) {
            const size_t word = row / WORD_BITS;
            for (uint64_t mask = source.masks[row]; mask; mask &= mask - 1)
                turned->values[word][next[word][first + 2 * (size_t)__builtin_ctzll(mask)]++] =
                    *source.values++;
        }
    }
}

void add_scale_gradient(const kernel_set *kernels, const sparse_matrix *x,
                        const panel_matrix *slopes, const panel_matrix *weights, column_runs runs,
                        float *gradient) {
    turned_runs turned;
    turn_masks(x, runs, &turned);
    turn_values(x, runs, &turned);

    _Alignas(CACHE_LINE) float parts[SPARSE_MAX_ROWS][LINE_FLOATS] = {0};
    const panel_matrix near = panels_nearest(weights);
    const size_t width = weights->width;
    for (size_t column = 0; column < weights->columns; column += width)
        for (size_t word = 0; word * WORD_BITS < x->rows; word++) {
            const interleaved_rows rows = {
                panels_at(&near, runs.starts[0], column), panels_at(&near, runs.starts[1], column),
                .ahead = (weights->rows + word * RUN_COLUMNS / ROW_WORDS) * width};
            const sparse_word in = {turned.masks[word], turned.values[word], SPARSE_MAX_ROWS};
            kernels->vector->sparse_project(in, panels_at(slopes, word * WORD_BITS, column), rows,
                                            parts[0]);
        }
    for (size_t row = 0; row < SPARSE_MAX_ROWS; row++)
        for (size_t part = 0; part < LINE_FLOATS; part++)
            gradient[runs.starts[row % 2] + row / 2] += parts[row][part];
}
