/* How a call runs and reports. A zeroed heed_runtime uses every core, silently. */
#ifndef HEED_RUNTIME_H
#define HEED_RUNTIME_H

#include <heed/status.h>

#include <stdbool.h>
#include <stddef.h>

HEED_BEGIN_C

#define HEED_VERSION "0.2.0"

/* Results agree bit for bit within one instruction set, and to rounding across them. */
typedef enum { HEED_ISA_BEST = 0, HEED_ISA_BASELINE, HEED_ISA_AVX2, HEED_ISA_AVX512 } heed_isa;

typedef struct {
    const char *stage; /* such as "extract" */
    const char *unit;  /* what `done` counts, such as "images" */
    size_t done;
    double share;       /* of the stage that is complete, from 0 to 1; an estimate until the end */
    double seconds;     /* since the stage began */
    bool may_end_early; /* so the share is a lower bound */
    bool finished;
} heed_progress;

/* A piece of work on one thread. Times are in seconds, from an arbitrary origin. */
typedef struct {
    const char *name; /* static, such as "decode" */
    int thread;
    double start, end;
} heed_span;

typedef struct heed_ranks heed_ranks;

/* A call fails with HEED_BAD_ARGUMENT if `threads` is not from 0 to 4096, or `isa` is no heed_isa.
 * Callbacks may come from any thread, one at a time. Their strings last for the callback only. */
typedef struct {
    int threads; /* 0 for one on each core that the process's affinity and cgroups allow */
    heed_isa isa;
    void (*on_progress)(const heed_progress *progress, void *user);
    void (*on_notice)(const char *message, void *user); /* such as a skipped image */
    void (*on_span)(const heed_span *span, void *user);
    void *user;
    /* Asked between steps of work, which last under a second. True ends the call with
     * HEED_CANCELLED, after saving what it needs to resume. */
    bool (*should_cancel)(void *user);
    heed_ranks *ranks; /* NULL in a process that is alone; see heed/ranks.h */
} heed_runtime;

typedef struct {
    const char *vector; /* heed's own kernels, such as "avx2" */
    const char *blis;   /* BLIS's configuration, such as "haswell" */
    size_t tile_rows;   /* the part of a product that one microkernel call computes */
    size_t tile_columns;
} heed_kernel_info;

/* Names the kernels that `isa` selects, in static strings. Fails if this CPU cannot run them. */
heed_status heed_describe_kernels(heed_isa isa, heed_kernel_info *info, heed_error *error);

HEED_END_C

#endif
