/* A stream of slots through three steps:
 *
 *     reader 0 ─read→ slot 0 ─transform→ ┐
 *     reader 1 ─read→ slot 1 ─transform→ ├─write→
 *     reader 0 ─read→ slot 2 ─transform→ ┘
 *
 * Each thread has one slot, which bounds memory, and takes it through all three again and again. A
 * reader serves one thread at a time, and so does writing; transforms run on every thread. Writes
 * come in any order, so a slow slot holds up no other. No thread hands out the work: one that also
 * worked would leave the rest waiting meanwhile. The caller owns what the indices refer to. */
#ifndef HEED_ENGINE_SCHED_PIPELINE_H
#define HEED_ENGINE_SCHED_PIPELINE_H

#include "engine/core/error.h"

#include <heed/runtime.h>

/* `slot` is below team_size. */
typedef struct {
    size_t readers;
    void *shared;
    /* Fills a slot, and sets *ended if this reader has nothing more. */
    heed_status (*read)(void *shared, size_t reader, size_t slot, bool *ended, heed_error *error);
    heed_status (*transform)(void *shared, size_t slot, heed_error *error);
    heed_status (*write)(void *shared, size_t slot, heed_error *error);
} pipeline;

/* Runs until every reader has ended, or returns the first failure. */
heed_status pipeline_run(const heed_runtime *runtime, const pipeline *stages, heed_error *error);

#endif
