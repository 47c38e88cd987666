/* Loops that do nothing but the one thing whose limit they measure. limits.c is compiled once for
 * each instruction set. */
#ifndef HEED_PERF_BENCH_LIMITS_H
#define HEED_PERF_BENCH_LIMITS_H

#include <stddef.h>

typedef struct {
    /* Does `flops` operations, half of them multiplications, on registers. */
    void (*multiply_add)(size_t flops);
    /* Loads every float of an aligned array. */
    void (*read)(const float *data, size_t count);
} limit_loops;

extern const limit_loops limits_baseline, limits_avx2, limits_avx512;

#endif
