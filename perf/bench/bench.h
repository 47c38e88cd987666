/* The harness's frame: a case is something to run, and the work that it stands for. */
#ifndef HEED_PERF_BENCH_BENCH_H
#define HEED_PERF_BENCH_BENCH_H

#include "engine/kernels/kernels.h"
#include "io/formats/json.h"

/* VGG16's features at its last place. */
enum { FEATURE_COUNT = 7 * 7 * 512 };

typedef enum { FROM_MEMORY, FROM_L2, FROM_L1, LEVEL_COUNT } memory_level;

/* What one thread can do with one instruction set, as measured. */
typedef struct {
    double flops;
    double bytes[LEVEL_COUNT]; /* read in a second */
} roofline;

typedef struct {
    const char *group, *name;
    heed_status (*run)(void *state, heed_error *error);
    void *state;
    double items; /* in one run */
    const char *unit;
    /* The arithmetic and the traffic of one run, against the limits of `isa`. May be zero. */
    double flops, bytes;
    memory_level level;
    heed_isa isa;
} bench_case;

typedef struct {
    arena *memory;
    const char *only; /* a pattern for "group name"; NULL for all */
    const char *folder, *photos;
    heed_runtime runtime;
    heed_isa best;
    roofline limits[HEED_ISA_AVX512 + 1]; /* by instruction set; [HEED_ISA_BEST] too */
    double bandwidth;                     /* of all threads together, in bytes a second */
    json_t *rows;
} bench;

bool bench_wants(const bench *suite, const char *group, const char *name);

/* Times the case if it is wanted, prints its row, and keeps it. */
heed_status bench_run(bench *suite, bench_case test, heed_error *error);

/* The same, for a case that others need whether or not it is wanted. Gives the median seconds. */
heed_status bench_measure(bench *suite, bench_case test, double *seconds, heed_error *error);

/* Uniform on [0, 1), with a share 1 − density of zeros. Check the arena. */
float *bench_floats(arena *owner, size_t count, double density);

heed_status measure_machine(bench *suite, heed_error *error);
heed_status measure_kernels(bench *suite, heed_error *error);
heed_status measure_layers(bench *suite, heed_error *error);
heed_status measure_stages(bench *suite, heed_error *error);
heed_status measure_features(bench *suite, heed_error *error);

void print_heading(void);
void print_row(json_t *row);
heed_status compare_files(const char *before, const char *after, heed_error *error);
heed_status draw_roofline(const bench *suite, const char *stem, heed_error *error);

#endif
