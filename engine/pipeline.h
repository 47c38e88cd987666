/* A streaming task graph over a bounded ring of slots:
 *
 *     reader 0 ─read→ slot 0 ─transform→ ┐
 *     reader 1 ─read→ slot 1 ─transform→ ├─write→
 *     reader 0 ─read→ slot 2 ─transform→ ┘
 *
 * Readers take turns. Each reader's reads run one at a time, and so do all writes, in the order
 * of the reads. Transforms run on every thread. A slot is filled again only once it is written,
 * which bounds memory. The caller owns what the indices refer to. */
#ifndef HEED_ENGINE_PIPELINE_H
#define HEED_ENGINE_PIPELINE_H

#include "engine/error.h"

#include <heed/runtime.h>

typedef struct {
    size_t readers;
    void *shared;
    /* Fills a slot, and sets *ended if this reader has nothing more. */
    heed_status (*read)(void *shared, size_t reader, size_t slot, bool *ended, heed_error *error);
    /* `thread` is below team_size, and indexes a workspace. */
    heed_status (*transform)(void *shared, size_t slot, size_t thread, heed_error *error);
    heed_status (*write)(void *shared, size_t slot, heed_error *error);
} pipeline;

size_t pipeline_slot_count(const heed_runtime *runtime);

/* Runs until every reader has ended, or returns the first failure. */
heed_status pipeline_run(const heed_runtime *runtime, const pipeline *stages, heed_error *error);

#endif
