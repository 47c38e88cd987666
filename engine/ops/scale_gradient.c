#include "engine/ops/scale_gradient.h"

#include "engine/ops/binary.h"
#include "engine/sched/replicas.h"

enum { RUN_WORDS = RUN_COLUMNS / WORD_BITS };

/* 64 rows of x, turned: pair c is column c of the two runs. */
typedef struct {
    uint64_t masks[RUN_COLUMNS * PAIR_MASKS + MASK_SLACK];
    float values[2 * RUN_COLUMNS * WORD_BITS];
} turned_rows;

/* The same word of each run, from some row on. */
typedef struct {
    sparse_word sides[2];
    bool sharing;
} word_pair;

/* Fills masks (64, PAIR_MASKS) from the first `rows`, which are at most 64. */
static void turn_masks(word_pair from, size_t rows, uint64_t *masks) {
    uint64_t columns[2][WORD_BITS];
    for (size_t side = 0; side < 2; side++)
        bits_transpose_word(&(bit_matrix){(uint64_t *)from.sides[side].masks, rows}, 0,
                            &(bit_matrix){columns[side], WORD_BITS});
    for (size_t column = 0; column < WORD_BITS; column++, masks += PAIR_MASKS)
        split_pair(columns[0][column], columns[1][column], from.sharing, masks);
}

/* Writes those rows' values in the order of their masks, and moves `from` past them. Returns the
 * end of what it wrote. */
static float *turn_values(word_pair *from, size_t rows, const uint64_t *masks, float *values) {
    float *next[2][WORD_BITS][2]; /* (side, column, whether shared) */
    for (size_t column = 0; column < WORD_BITS; column++, masks += PAIR_MASKS) {
        for (size_t side = 0; side < 2; side++)
            next[side][column][true] = values + side;
        values += 2 * sparse_count(&masks[IN_BOTH], 1);
        for (size_t side = 0; side < 2; side++) {
            next[side][column][false] = values;
            values += sparse_count(&masks[IN_EVEN_ALONE + side], 1);
        }
    }
    sparse_word *sides = from->sides;
    for (size_t row = 0; row < rows; row++, sides[0].masks++, sides[1].masks++) {
        const uint64_t both = from->sharing ? *sides[0].masks & *sides[1].masks : 0;
        for (size_t side = 0; side < 2; side++) {
            const float *source = sides[side].values;
            for (uint64_t mask = *sides[side].masks; mask; mask &= mask - 1) {
                const size_t column = (size_t)__builtin_ctzll(mask), shared = both >> column & 1;
                *next[side][column][shared] = *source++;
                next[side][column][shared] += 1 + shared;
            }
            sides[side].values = source;
        }
    }
    return values;
}

/* turned: (x's rows / 64). */
static void turn_runs(const sparse_matrix *x, column_runs runs, bool sharing, turned_rows *turned) {
    word_pair words[RUN_WORDS];
    for (size_t word = 0; word < RUN_WORDS; word++)
        words[word] = (word_pair){{sparse_word_at(x, runs.starts[0] / WORD_BITS + word),
                                   sparse_word_at(x, runs.starts[1] / WORD_BITS + word)},
                                  sharing};
    for (size_t top = 0; top < x->rows; top += WORD_BITS, turned++) {
        const size_t rows = min_size(WORD_BITS, x->rows - top);
        float *values = turned->values;
        for (size_t word = 0; word < RUN_WORDS; word++) {
            uint64_t *masks = turned->masks + word * WORD_BITS * PAIR_MASKS;
            turn_masks(words[word], rows, masks);
            values = turn_values(&words[word], rows, masks, values);
        }
    }
}

void add_scale_gradient(const kernel_set *kernels, const sparse_matrix *x,
                        const panel_matrix *gradients, const panel_matrix *weights,
                        column_runs runs, float *gradient) {
    turned_rows turned[ROW_WORDS];
    turn_runs(x, runs, kernels->vector->shares_loads, turned);

    _Alignas(CACHE_LINE) float parts[SPARSE_MAX_ROWS][LINE_FLOATS] = {0};
    const panel_matrix near = panels_nearest(weights);
    const size_t width = weights->width, words = words_for(x->rows);
    for (size_t column = 0; column < weights->columns; column += width)
        for (size_t word = 0; word < words; word++) {
            const interleaved_rows rows = {
                panels_at(&near, runs.starts[0], column), panels_at(&near, runs.starts[1], column),
                .ahead = (weights->rows + word * RUN_COLUMNS / words) * width, .turns = words};
            const sparse_word in = {turned[word].masks, turned[word].values, SPARSE_MAX_ROWS};
            kernels->vector->sparse_project(in, panels_at(gradients, word * WORD_BITS, column),
                                            rows, parts[0]);
        }
    for (size_t row = 0; row < SPARSE_MAX_ROWS; row++)
        for (size_t part = 0; part < LINE_FLOATS; part++)
            gradient[runs.starts[row % 2] + row / 2] += parts[row][part];
}
