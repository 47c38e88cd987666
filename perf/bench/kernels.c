/* Every kernel, in every instruction set that the CPU has, on data that stays in cache. */
#include "perf/bench/bench.h"

#include "engine/ops/binary.h"
#include "engine/ops/sparse.h"

#include <string.h>

enum { CHANNELS = 64, DEPTH = 256, ROWS = SPARSE_MAX_ROWS, ROOM = 1 << 16 };
static const double DENSITY = 0.18;

typedef struct {
    kernel_set kernels;
    float *in, *out;
    sparse_matrix sparse;
    uint64_t pairs[ROWS / 2 * PAIR_MASKS + MASK_SLACK]; /* its masks, for sparse_project */
    index_lists *lists;                                 /* of the same bits */
    change_log *changes;
} operands;

static void run_microkernel(const operands *on) {
    multiply_tile(&on->kernels, DEPTH, on->in, on->in + ROOM / 2, on->out,
                  on->kernels.tile_columns);
}

static void run_input(const operands *on) {
    const float *pixels[MAX_TILE_ROWS * PATCH_POINTS];
    const size_t tiles = on->kernels.tile_rows;
    for (size_t i = 0; i < tiles * PATCH_POINTS; i++)
        pixels[i] = on->in + i % PATCH_POINTS * LINE_FLOATS;
    on->kernels.vector->winograd_input(pixels, tiles, LINE_FLOATS, on->out, 0, on->in);
}

static void run_filters(const operands *on) {
    on->kernels.vector->winograd_filters(on->in, CHANNELS * LINE_FLOATS, on->in, on->out);
}

static void run_output(const operands *on) {
    const tile_target target = {.image = on->out, .side = TILE_SIDE};
    on->kernels.vector->winograd_output(on->in, CHANNELS, on->in, CHANNELS, &target);
}

static void run_direct(const operands *on) {
    const direct_panel panel = {on->in, 1, CHANNELS, .bias = on->in, .out = on->out};
    direct_pixels pixels;
    for (size_t i = 0; i < DIRECT_PIXELS; i++) {
        pixels.sources[i] = on->in + ROOM / 2 + i * CHANNELS;
        pixels.targets[i] = i * CHANNELS;
    }
    on->kernels.vector->direct_tile(&panel, &pixels);
}

static void run_mark(const operands *on) {
    uint64_t relu_mask[CHANNELS];
    on->kernels.vector->make_relu_mask(on->in, CHANNELS, relu_mask);
}

static void run_keep(const operands *on) {
    on->kernels.vector->apply_relu_mask(on->in, CHANNELS, on->sparse.masks, on->out);
}

static void run_pool(const operands *on) {
    enum { RUN = CHANNELS * CHANNELS / 4 };
    const float *pixels[] = {on->in, on->in + RUN, on->in + 2 * RUN, on->in + 3 * RUN};
    uint64_t relu_mask[CHANNELS];
    on->kernels.vector->pool_window(pixels, COUNT_OF(pixels), RUN / WORD_BITS, on->out, relu_mask);
}

static void run_bias_relu(const operands *on) {
    on->kernels.vector->bias_relu(on->out, CHANNELS, CHANNELS, on->in, on->out);
}

static void run_dot(const operands *on) {
    on->out[0] = on->kernels.vector->dot(on->in, on->in + ROOM / 2, CHANNELS * CHANNELS);
}

static void run_transpose(const operands *on) {
    on->kernels.vector->transpose_rows(on->in, DEPTH, on->kernels.tile_rows, DEPTH, on->out);
}

static void run_transpose_block(const operands *on) {
    on->kernels.vector->transpose_block(on->in, on->out);
}

static void run_sparse(const operands *on) {
    on->kernels.vector->sparse_accumulate(sparse_word_at(&on->sparse, 0), on->in, on->out);
}

static void run_twins(const operands *on) {
    on->kernels.vector->sparse_accumulate_twins(sparse_word_at(&on->sparse, 0), on->in, on->out);
}

static void run_project(const operands *on) {
    const interleaved_rows others = {on->in, on->in + ROOM / 2, .turns = ROW_WORDS};
    const sparse_word pairs = {on->pairs, on->sparse.values, ROWS};
    on->kernels.vector->sparse_project(pairs, on->in, others, on->out);
}

static void run_list(const operands *on) {
    on->kernels.vector->list_bits(on->sparse.masks, ROWS, on->lists);
}

static void run_changes(const operands *on) {
    memset(on->changes->before.masks, 0, ROWS * sizeof(uint64_t));
    changes_note(&on->kernels, on->changes, &(bit_matrix){on->sparse.masks, ROWS, 1, ROWS});
}

static void run_binary(const operands *on) {
    on->kernels.vector->binary_multiply(on->lists, (band){on->in, 0, 1}, (word_rows){on->in},
                                        (word_rows){on->out, WORD_BITS});
}

static void run_update(const operands *on) {
    on->kernels.vector->binary_update(&on->changes->lists, (band){on->in, 0, 1}, on->out);
}

static void run_contrastive(const operands *on) {
    const coactivity side = {on->lists, on->in};
    on->kernels.vector->contrastive_step(
        side, side, (learning_rule){0.1f, 0.9f, 0, 1e-4f},
        (weight_block){on->out, on->out + ROOM / 2, on->sparse.masks, on->out});
}

static void run_suppress(const operands *on) {
    on->kernels.vector->add_suppressed(on->in, on->in, 2, CHANNELS * CHANNELS, on->out);
}

static void run_sigmoid(const operands *on) {
    on->kernels.vector->sigmoid(on->out, CHANNELS * CHANNELS);
}

static void run_draw(const operands *on) {
    uint64_t masks[CHANNELS];
    on->kernels.vector->sigmoid_draw(on->out, CHANNELS, (draw_source){0}, masks);
}

typedef struct {
    const char *name;
    void (*call)(const operands *);
    double flops, floats_loaded;
    const operands *on;
} kernel_case;

static heed_status run_kernel(void *state, heed_error *error) {
    (void)error;
    const kernel_case *test = state;
    for (int call = 0; call < 100; call++)
        test->call(test->on);
    return HEED_OK;
}

static heed_status measure_set(bench *suite, heed_isa isa, const operands *on, heed_error *error) {
    const kernel_set *kernels = &on->kernels;
    const double rows = (double)kernels->tile_rows, columns = (double)kernels->tile_columns;
    const double products =
        (double)(sparse_count(on->sparse.masks, ROWS) * kernels->vector->sparse_width);
    const double terms = (double)(sparse_count(on->sparse.masks, ROWS) * WORD_BITS);
    const double row_floats = ROWS * (double)kernels->vector->sparse_width;
    const double width = (double)kernels->vector->direct_width;
    /* A transform's line of nine takes 36 multiply-adds going in, and 33 coming out. */
    const kernel_case cases[] = {
        {"BLIS microkernel", run_microkernel, 2 * rows * columns * DEPTH, (rows + columns) * DEPTH},
        {"winograd_input", run_input, 2 * rows * 18 * 36 * LINE_FLOATS,
         3 * rows * PATCH_POINTS * LINE_FLOATS},
        {"winograd_filters", run_filters, 7.0 * CHANNELS * LINE_FLOATS,
         3.0 * CHANNELS * LINE_FLOATS},
        {"winograd_output", run_output, 2.0 * 16 * 33 * CHANNELS, (81 + 63.0) * CHANNELS},
        {"direct_tile", run_direct, 2 * DIRECT_PIXELS * width * CHANNELS,
         (DIRECT_PIXELS + width) * CHANNELS},
        {"make_relu_mask", run_mark, CHANNELS * CHANNELS, CHANNELS * CHANNELS},
        {"apply_relu_mask", run_keep, 0, CHANNELS * CHANNELS},
        {"pool_window", run_pool, CHANNELS * CHANNELS, CHANNELS * CHANNELS},
        {"bias_relu", run_bias_relu, 2.0 * CHANNELS * CHANNELS, 2.0 * CHANNELS * CHANNELS},
        {"dot", run_dot, 2.0 * CHANNELS * CHANNELS, 2.0 * CHANNELS * CHANNELS},
        {"transpose_rows", run_transpose, 0, rows * DEPTH},
        {"transpose_block", run_transpose_block, 0, BLOCK_FLOATS},
        {"sparse_accumulate", run_sparse, 2 * products, products + row_floats},
        {"sparse_accumulate_twins", run_twins, 2 * products, products / 2 + row_floats},
        {"sparse_project", run_project, 2 * (products + row_floats), products + row_floats},
        {"list_bits", run_list, 0, 2 * ROWS},
        {"list_changes", run_changes, 0, 4 * ROWS},
        {"binary_multiply", run_binary, terms, terms + ROWS * WORD_BITS},
        {"binary_update", run_update, 2 * terms, terms + ROWS * WORD_BITS},
        {"contrastive_step", run_contrastive, 2 * terms, 2 * (terms + ROWS * WORD_BITS)},
        {"add_suppressed", run_suppress, 2.0 * CHANNELS * CHANNELS, 2.0 * CHANNELS * CHANNELS},
        {"sigmoid", run_sigmoid, 16.0 * CHANNELS * CHANNELS, CHANNELS * CHANNELS},
        {"sigmoid_draw", run_draw, 17.0 * CHANNELS * CHANNELS, CHANNELS * CHANNELS},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        kernel_case test = cases[i];
        test.on = on;
        TRY(bench_run(suite,
                      (bench_case){"kernel",
                                   path_format("%s %s", kernels->vector->name, test.name).text,
                                   run_kernel, &test, 100, "calls", 100 * test.flops,
                                   100 * test.floats_loaded * sizeof(float), FROM_L1, isa},
                      error));
    }
    return HEED_OK;
}

heed_status measure_kernels(bench *suite, heed_error *error) {
    for (heed_isa isa = HEED_ISA_BASELINE; isa <= suite->best; isa++) {
        SCOPED_ARENA(scratch);
        index_lists lists = lists_create(&scratch, ROWS, 1);
        change_log changes = changes_create(&scratch, ROWS, 1);
        operands on = {.lists = &lists,
                       .changes = &changes,
                       .in = bench_floats(&scratch, ROOM, 1),
                       .out = bench_floats(&scratch, ROOM, 1),
                       .sparse = sparse_create(&scratch, WORD_BITS)};
        const float *activity =
            bench_floats(&scratch, sizeof(dense_strip) / sizeof(float), DENSITY);
        TRY(kernels_open(&scratch, isa, &on.kernels, error));
        on.sparse.rows = ROWS;
        sparse_set_strip(&on.sparse, 0, (const dense_strip *)activity);
        for (size_t row = 0; row < ROWS; row += 2)
            split_pair(on.sparse.masks[row], on.sparse.masks[row + 1],
                       on.kernels.vector->shares_loads, on.pairs + row / 2 * PAIR_MASKS);
        lists_fill(&on.kernels, &lists, &(bit_matrix){on.sparse.masks, ROWS, 1, ROWS});
        run_changes(&on);
        TRY(measure_set(suite, isa, &on, error));
    }
    return HEED_OK;
}
