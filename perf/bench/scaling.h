/* The scaling model beside measured runs, and its forecast of a whole study. */
#ifndef HEED_PERF_BENCH_SCALING_H
#define HEED_PERF_BENCH_SCALING_H

#include "perf/bench/bench.h"

typedef struct {
    const char *results; /* a study's results.csv, for its sets' sizes and epochs */
    size_t nodes, cores; /* a cluster to forecast besides the usual ones; 0 for none */
    double bandwidth;    /* of a node, in GB/s */
} scaling_question;

heed_status measure_scaling(bench *suite, scaling_question question, heed_error *error);

/* Takes a study through every stage after extraction on `entries` synthetic examples, and then runs
 * each stage on 64 threads. Prints each command's time and memory. */
heed_status rehearse(bench *suite, size_t entries, heed_error *error);

#endif
