#include "perf/bench/bench.h"

#include "engine/core/random.h"

#include <fnmatch.h>
#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics.h>
#include <linux/perf_event.h>
#include <math.h>
#include <omp.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A quick case is looped until a sample is long enough. A slow one gets fewer samples. */
enum { MAX_SAMPLES = 11, USUAL_SAMPLES = 3 };
static const double SAMPLE_SECONDS = 0.01, USUAL_SECONDS = 1, MAX_SECONDS = 6;

enum { CYCLES, INSTRUCTIONS, CACHE_MISSES, COUNTER_COUNT };

/* Counts this thread. −1 where the machine has no counters, as most virtual ones have not. */
static int open_counter(size_t counter) {
    static const uint64_t EVENTS[COUNTER_COUNT] = {
        PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CACHE_MISSES};
    struct perf_event_attr event = {.type = PERF_TYPE_HARDWARE,
                                    .size = sizeof event,
                                    .config = EVENTS[counter],
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    return (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static double close_counter(int counter) {
    uint64_t count;
    const bool counted = read(counter, &count, sizeof count) == sizeof count;
    close(counter);
    return counted ? (double)count : NAN;
}

typedef struct {
    double seconds[MAX_SAMPLES]; /* for one run; sorted */
    size_t count, runs;
    double counts[COUNTER_COUNT];
} samples;

static heed_status time_runs(const bench_case *test, size_t runs, double *seconds,
                             heed_error *error) {
    const double start = omp_get_wtime();
    for (size_t run = 0; run < runs; run++)
        TRY(test->run(test->state, error));
    *seconds = (omp_get_wtime() - start) / (double)runs;
    return HEED_OK;
}

static heed_status take_samples(const bench_case *test, samples *taken, heed_error *error) {
    double first;
    TRY(time_runs(test, 1, &first, error));
    *taken = (samples){.seconds = {first}, .count = first > USUAL_SECONDS}; /* else a warm-up */
    const size_t runs = (size_t)ceil(SAMPLE_SECONDS / first);
    int counters[COUNTER_COUNT];
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        counters[i] = open_counter(i);
    heed_status status = HEED_OK;
    for (double spent = first;
         status == HEED_OK && taken->count < MAX_SAMPLES &&
         spent < (taken->count < USUAL_SAMPLES ? MAX_SECONDS : USUAL_SECONDS);) {
        status = time_runs(test, runs, &taken->seconds[taken->count], error);
        spent += (double)runs * taken->seconds[taken->count++];
        taken->runs += runs;
    }
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        taken->counts[i] = close_counter(counters[i]);
    gsl_sort(taken->seconds, 1, taken->count);
    return status;
}

heed_status bench_measure(bench *suite, bench_case test, double *seconds, heed_error *error) {
    samples taken;
    TRY(take_samples(&test, &taken, error));
    *seconds = gsl_stats_median_from_sorted_data(taken.seconds, 1, taken.count);
    const double quartiles =
        gsl_stats_quantile_from_sorted_data(taken.seconds, 1, taken.count, 0.75) -
        gsl_stats_quantile_from_sorted_data(taken.seconds, 1, taken.count, 0.25);
    const roofline *limit = &suite->limits[test.isa];
    const double shortest = fmax(test.flops / limit->flops, test.bytes / limit->bytes[test.level]);

    /* json_real gives NULL for what is not finite, and "o*" then leaves the key out. */
    json_t *row;
    TRY(json_doc_pack(suite->memory, &row, error,
                      "{s:s, s:s, s:f, s:o*, s:i, s:f, s:s, s:f, s:f, s:o*, s:o*, s:o*}", "group",
                      test.group, "name", test.name, "seconds", *seconds, "spread",
                      json_real(taken.count > 1 ? quartiles / *seconds : NAN), "samples",
                      (int)taken.count, "rate", test.items / *seconds, "unit", test.unit, "flops",
                      test.flops, "bytes", test.bytes, "roofline",
                      json_real(shortest > 0 ? shortest / *seconds : NAN), "instructions_per_cycle",
                      json_real(taken.counts[INSTRUCTIONS] / taken.counts[CYCLES]), "cache_misses",
                      json_real(taken.counts[CACHE_MISSES] / (double)taken.runs)));
    print_row(row);
    return json_doc_append(suite->rows, json_incref(row), error);
}

bool bench_wants(const bench *suite, const char *group, const char *name) {
    return !suite->only || fnmatch(path_format("*%s*", suite->only).text,
                                   path_format("%s %s", group, name).text, 0) == 0;
}

heed_status bench_run(bench *suite, bench_case test, heed_error *error) {
    double seconds;
    return bench_wants(suite, test.group, test.name) ? bench_measure(suite, test, &seconds, error)
                                                     : HEED_OK;
}

float *bench_floats(arena *owner, size_t count, double density) {
    float *values = ARENA_NEW(owner, float, count);
    random_stream stream = random_open(0, "perf", count);
    for (size_t i = 0; values && i < count; i++) {
        const double draw = random_between(&stream, 0, 1);
        values[i] = draw < density ? (float)(draw / density) : 0;
    }
    return values;
}
