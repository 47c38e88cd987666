/* Fetching data ahead of its use. Nothing is read, so an address past an array is harmless. */
#ifndef HEED_ENGINE_OPS_PREFETCH_H
#define HEED_ENGINE_OPS_PREFETCH_H

#include "engine/core/numbers.h"

/* Brings a run from memory to the L2 cache, a few lines with each step of some arithmetic. All at
 * once, it would stall the core as a copy does. */
typedef struct {
    const float *next;
    size_t lines; /* a step, which fetches at least one */
} prefetcher;

static inline prefetcher prefetch_over(const float *run, size_t size, size_t steps) {
    return (prefetcher){run, divide_up(size, LINE_FLOATS * steps)};
}

static inline void prefetch_step(prefetcher *ahead) {
    const float *line = ahead->next;
    ahead->next += ahead->lines * LINE_FLOATS;
    do
        __builtin_prefetch(line, 0, 2);
    while ((line += LINE_FLOATS) < ahead->next);
}

/* The last also takes the lines from other cores' caches. */
typedef enum { INTO_L1, INTO_L2, FOR_WRITING } prefetch_goal;

/* Brings a few lines, `stride` floats apart. With a constant count and goal it has no branches. */
static inline __attribute__((always_inline)) void
prefetch_lines(prefetch_goal goal, const float *line, size_t count, size_t stride) {
#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++, line += stride)
        if (goal == INTO_L1)
            __builtin_prefetch(line, 0, 3);
        else if (goal == INTO_L2)
            __builtin_prefetch(line, 0, 2);
        else
            __builtin_prefetch(line, 1, 3);
}

#endif
