/* Every kernel, in every instruction set that the CPU has, on data that stays in cache. */
#include "perf/bench.h"

#include "engine/sparse.h"

enum { CHANNELS = 64, DEPTH = 256, ROWS = SPARSE_MAX_ROWS, ROOM = 1 << 16 };
static const double DENSITY = 0.18;

typedef struct {
    kernel_set kernels;
    float *in, *out;
    sparse_matrix sparse;
} operands;

static void run_microkernel(const operands *on) {
    multiply_tile(&on->kernels, DEPTH, on->in, on->in + ROOM / 2, on->out,
                  on->kernels.tile_columns);
}

static void run_input(const operands *on) {
    const float *pixels[PATCH_POINTS];
    for (size_t i = 0; i < PATCH_POINTS; i++)
        pixels[i] = on->in + i * CHANNELS;
    on->kernels.vector->winograd_input(pixels, CHANNELS, on->out, CHANNELS);
}

static void run_output(const operands *on) {
    const tile_target target = {.image = on->out, .side = TILE_SIDE};
    on->kernels.vector->winograd_output(on->in, CHANNELS, on->in, CHANNELS, &target);
}

static void run_bias_relu(const operands *on) {
    on->kernels.vector->bias_relu(on->out, CHANNELS, CHANNELS, on->in);
}

static void run_dot(const operands *on) {
    on->out[0] = on->kernels.vector->dot(on->in, on->in + ROOM / 2, CHANNELS * CHANNELS);
}

static void run_transpose(const operands *on) {
    on->kernels.vector->transpose_rows(on->in, DEPTH, on->kernels.tile_rows, DEPTH, on->out);
}

static void run_sparse(const operands *on) {
    on->kernels.vector->sparse_accumulate(sparse_word_at(&on->sparse, 0), on->in, on->out,
                                          STRIP_COLUMNS);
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
    /* A transform's line of nine takes 36 multiply-adds going in, and 33 coming out. */
    const kernel_case cases[] = {
        {"BLIS microkernel", run_microkernel, 2 * rows * columns * DEPTH, (rows + columns) * DEPTH},
        {"winograd_input", run_input, 2.0 * 18 * 36 * CHANNELS, 2.0 * PATCH_POINTS * CHANNELS},
        {"winograd_output", run_output, 2.0 * 16 * 33 * CHANNELS, (81 + 63.0) * CHANNELS},
        {"bias_relu", run_bias_relu, 2.0 * CHANNELS * CHANNELS, 2.0 * CHANNELS * CHANNELS},
        {"dot", run_dot, 2.0 * CHANNELS * CHANNELS, 2.0 * CHANNELS * CHANNELS},
        {"transpose_rows", run_transpose, 0, rows * DEPTH},
        {"sparse_accumulate", run_sparse, 2 * products,
         products + ROWS * (double)kernels->vector->sparse_width},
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
        operands on = {.in = bench_floats(&scratch, ROOM, 1),
                       .out = bench_floats(&scratch, ROOM, 1),
                       .sparse = sparse_create(&scratch, WORD_BITS)};
        const float *activity =
            bench_floats(&scratch, sizeof(dense_strip) / sizeof(float), DENSITY);
        TRY(kernels_open(&scratch, isa, &on.kernels, error));
        on.sparse.rows = ROWS;
        sparse_set_strip(&on.sparse, 0, (const dense_strip *)activity);
        TRY(measure_set(suite, isa, &on, error));
    }
    return HEED_OK;
}
