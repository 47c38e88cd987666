#include "perf/bench/limits.h"

#include "engine/kernels/vector.h"

/* The empty asm statements keep the compiler from removing or merging the work. */
static void multiply_add(size_t flops) {
    enum { CHAINS = 12 };
    floats sums[CHAINS] = {0}, factor = {0};
    for (size_t done = 0; done < flops; done += 2 * CHAINS * LANES) {
        UNROLLED
        for (size_t i = 0; i < CHAINS; i++) {
            IN_REGISTER(factor);
            IN_REGISTER(sums[i]);
            sums[i] += factor * factor;
        }
    }
}

static void read_floats(const float *data, size_t count) {
    enum { STEP = 8 };
    for (size_t start = 0; start < count; start += STEP * LANES) {
        UNROLLED
        for (size_t i = 0; i < STEP; i++)
            __asm__ volatile("" : : VECTOR_REGISTER(load(data + start + i * LANES)));
    }
}

const limit_loops LIMIT_LOOPS = {multiply_add, read_floats};
