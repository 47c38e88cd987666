/* The machine's own limits, against which everything else is measured. */
#include "perf/bench/bench.h"
#include "perf/bench/limits.h"

#include "engine/sched/jobs.h"

#include <string.h>

enum { FLOPS = 1 << 28, MEMORY_FLOATS = 128 << 20 };

typedef struct {
    const limit_loops *loops;
    const float *data;
    size_t count, repeats;
    int threads;
} limit_case;

static heed_status run_limit(void *state, heed_error *error) {
    (void)error;
    const limit_case *test = state;
    const size_t share = test->count / (size_t)test->threads / 1024 * 1024;
#pragma omp parallel num_threads(test->threads)
    {
        if (!test->data)
            test->loops->multiply_add(FLOPS);
        for (size_t i = 0; test->data && i < test->repeats; i++)
            test->loops->read(test->data + share * (size_t)omp_get_thread_num(), share);
    }
    return HEED_OK;
}

static heed_status measure_limit(bench *suite, const char *name, limit_case test, double *rate,
                                 heed_error *error) {
    const double amount = test.data ? (double)(test.count * test.repeats * sizeof(float))
                                    : (double)FLOPS * test.threads;
    double seconds;
    TRY(bench_measure(
        suite,
        (bench_case){"machine", name, run_limit, &test, amount / 1e9, test.data ? "GB" : "GFLOP"},
        &seconds, error));
    *rate = amount / seconds;
    return HEED_OK;
}

heed_status measure_machine(bench *suite, heed_error *error) {
    static const limit_loops *const LOOPS[] = {NULL, &limits_baseline, &limits_avx2,
                                               &limits_avx512};
    static const char *const LEVELS[LEVEL_COUNT] = {"memory", "L2", "L1"};
    static const size_t COUNTS[LEVEL_COUNT] = {MEMORY_FLOATS, 48 << 10, 4 << 10};
    SCOPED_ARENA(scratch);
    float *data = ARENA_NEW(&scratch, float, MEMORY_FLOATS);
    TRY(arena_check(&scratch, error));
    memset(data, 1, MEMORY_FLOATS * sizeof *data);

    heed_kernel_info kernels;
    for (heed_isa isa = HEED_ISA_BASELINE; heed_describe_kernels(isa, &kernels, error) == HEED_OK;
         isa++) {
        roofline *limit = &suite->limits[suite->best = isa];
        TRY(measure_limit(suite, path_format("%s multiply-add", kernels.vector).text,
                          (limit_case){LOOPS[isa], .threads = 1}, &limit->flops, error));
        for (memory_level level = 0; level < LEVEL_COUNT; level++)
            TRY(measure_limit(
                suite, path_format("%s read from %s", kernels.vector, LEVELS[level]).text,
                (limit_case){LOOPS[isa], data, COUNTS[level], MEMORY_FLOATS / COUNTS[level], 1},
                &limit->bytes[level], error));
    }
    suite->limits[HEED_ISA_BEST] = suite->limits[suite->best];

    double rate;
    const int threads = team_size(&suite->runtime);
    TRY(measure_limit(suite, "all threads, multiply-add",
                      (limit_case){LOOPS[suite->best], .threads = threads}, &rate, error));
    return measure_limit(suite, "all threads, read from memory",
                         (limit_case){LOOPS[suite->best], data, MEMORY_FLOATS, 1, threads},
                         &suite->bandwidth, error);
}
