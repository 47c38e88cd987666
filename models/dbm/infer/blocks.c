#include "models/dbm/infer/blocks.h"

#include "engine/core/trace.h"
#include "engine/sched/jobs.h"

/* Each cycle fetches all weights from the shared cache once for a block, so large blocks pay. */
static size_t block_size(const heed_runtime *runtime, size_t count) {
    enum { LARGEST = 256 };
    const size_t threads = worker_count(runtime, divide_up(count, DBM_SMALLEST_BLOCK));
    return divide_up(count, round_up(divide_up(count, LARGEST), threads));
}

heed_status dbm_blocks_create(arena *owner, const dbm_network *network,
                              const dbm_dynamics *dynamics, size_t count,
                              const heed_runtime *runtime, dbm_blocks *blocks, heed_error *error) {
    const size_t size = block_size(runtime, count);
    const size_t workers = worker_count(runtime, divide_up(count, size));
    *blocks = (dbm_blocks){*runtime, count, size, workers, ARENA_NEW(owner, dbm_chains, workers)};
    blocks->runtime.threads = (int)workers;
    TRY(arena_check(owner, error));
    for (size_t worker = 0; worker < workers; worker++)
        blocks->workers[worker] = dbm_chains_create(owner, network, dynamics, size);
    return arena_check(owner, error);
}

typedef struct {
    const dbm_blocks *blocks;
    const char *activity;
    dbm_block_function *run;
    void *shared;
} pass;

static heed_status run_block(void *shared, size_t job, size_t worker, heed_error *error) {
    const pass *work = shared;
    const dbm_blocks *blocks = work->blocks;
    SCOPED_SPAN(&blocks->runtime, work->activity);
    const size_t first = job * blocks->size;
    dbm_chains_select(&blocks->workers[worker], first,
                      min_size(blocks->size, blocks->count - first));
    return work->run(work->shared, &blocks->workers[worker], worker, error);
}

heed_status dbm_blocks_run(const dbm_blocks *blocks, const char *activity, dbm_block_function *run,
                           void *shared, heed_error *error) {
    return jobs_run(&blocks->runtime, divide_up(blocks->count, blocks->size), run_block,
                    &(pass){blocks, activity, run, shared}, error);
}

heed_status dbm_advance(const heed_runtime *runtime, dbm_chains *chains, size_t cycle,
                        heed_error *error) {
    enum { CYCLES_BETWEEN_CHECKS = 64 };
    while (chains->cycle < cycle) {
        TRY(cancel_check(runtime, error));
        dbm_chains_run(chains, min_size(cycle, chains->cycle + CYCLES_BETWEEN_CHECKS));
    }
    return HEED_OK;
}
