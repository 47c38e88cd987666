#include "engine/sched/pipeline.h"

#include "engine/core/arena.h"
#include "engine/sched/jobs.h"

#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    bool ended;
} reader_state;

typedef struct {
    const heed_runtime *runtime;
    const pipeline *stages;
    reader_state *readers;
    _Atomic size_t turn;
    pthread_mutex_t writing;
    _Atomic bool stopped; /* by a failure */
} stream;

/* Readers take turns. *filled stays false if all have ended. */
static heed_status read_slot(stream *flow, size_t slot, bool *filled, heed_error *error) {
    const pipeline *stages = flow->stages;
    const size_t first = flow->turn++;
    heed_status status = HEED_OK;
    *filled = false;
    for (size_t step = 0; step < stages->readers && !*filled; step++) {
        const size_t index = (first + step) % stages->readers;
        reader_state *reader = &flow->readers[index];
        pthread_mutex_lock(&reader->lock);
        *filled = !reader->ended;
        if (*filled)
            status = stages->read(stages->shared, index, slot, &reader->ended, error);
        reader->ended |= status != HEED_OK;
        pthread_mutex_unlock(&reader->lock);
    }
    return status;
}

static heed_status write_slot(stream *flow, size_t slot, heed_error *error) {
    pthread_mutex_lock(&flow->writing);
    const heed_status status = flow->stages->write(flow->stages->shared, slot, error);
    pthread_mutex_unlock(&flow->writing);
    return status;
}

static heed_status cycle_slot(stream *flow, size_t slot, heed_error *error) {
    while (!flow->stopped) {
        bool filled;
        TRY(cancel_check(flow->runtime, error));
        TRY(read_slot(flow, slot, &filled, error));
        if (!filled)
            break;
        TRY(flow->stages->transform(flow->stages->shared, slot, error));
        TRY(write_slot(flow, slot, error));
    }
    return HEED_OK;
}

static heed_status run_slot(void *state, size_t slot, size_t worker, heed_error *error) {
    (void)worker;
    stream *flow = state;
    const heed_status status = cycle_slot(flow, slot, error);
    if (status != HEED_OK)
        flow->stopped = true;
    return status;
}

heed_status pipeline_run(const heed_runtime *runtime, const pipeline *stages, heed_error *error) {
    SCOPED_ARENA(scratch);
    stream flow = {runtime, stages, ARENA_NEW(&scratch, reader_state, stages->readers),
                   .writing = PTHREAD_MUTEX_INITIALIZER};
    TRY(arena_check(&scratch, error));
    for (size_t reader = 0; reader < stages->readers; reader++)
        flow.readers[reader] = (reader_state){PTHREAD_MUTEX_INITIALIZER};
    return jobs_run(runtime, (size_t)team_size(runtime), run_slot, &flow, error);
}
