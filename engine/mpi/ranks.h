/* How the lead rank takes the others through a shared stage.
 *
 * It begins the stage, and then all run the same code: pass the stage's inputs from the lead, share
 * out the work (engine/mpi/sharing.h), collect the results, and dismiss. In a process that is
 * alone, every call here does nothing, so that code is written once. */
#ifndef HEED_ENGINE_MPI_RANKS_H
#define HEED_ENGINE_MPI_RANKS_H

#include "engine/core/buffer.h"
#include "engine/mpi/transport.h"

#include <heed/ranks.h>

#include <stdint.h>

struct heed_ranks {
    rank_position position;
    size_t smallest_team;
    bool in_stage, finished;
};

/* What the lead can ask for. models/assist.c has the function for each. */
typedef unsigned shared_stage;
enum { NO_MORE_STAGES };

size_t rank_count(const heed_runtime *runtime);

size_t rank_of(const heed_runtime *runtime);

/* The threads of the rank that joined with the fewest. */
size_t ranks_smallest_team(const heed_runtime *runtime);

static inline bool rank_leads(const heed_runtime *runtime) {
    return rank_of(runtime) == 0;
}

/* The lead names a stage, which the others await. Both fail, without waiting, if the ranks are out
 * of step. */
heed_status ranks_begin_stage(const heed_runtime *runtime, shared_stage stage, heed_error *error);

heed_status ranks_await_stage(const heed_runtime *runtime, shared_stage *stage, heed_error *error);

/* Ends the stage on this rank. After a failure before this, ranks are out of step for good. */
void ranks_dismiss(const heed_runtime *runtime);

/* Fails if the lead has heard that another rank has given up, so that results are missing. */
heed_status ranks_check(const heed_runtime *runtime, heed_error *error);

/* Copies the lead's bytes to every rank. */
void ranks_pass(const heed_runtime *runtime, void *data, size_t size);

#define RANKS_PASS(runtime, value) ranks_pass((runtime), &(value), sizeof(value))

/* The same for an array that only the lead has yet. `array` is the address of the pointer to it,
 * which may be NULL. The others' copies belong to `owner`. */
heed_status ranks_pass_array(arena *owner, const heed_runtime *runtime, void *array, size_t bytes,
                             heed_error *error);

heed_status ranks_pass_text(arena *owner, const heed_runtime *runtime, const char **text,
                            heed_error *error);

/* Appends the other ranks' buffers to the lead's. */
heed_status ranks_collect(const heed_runtime *runtime, buffer *items, heed_error *error);

/* Adds the other ranks' counts to the lead's. */
heed_status ranks_sum(const heed_runtime *runtime, uint32_t *counts, size_t length,
                      heed_error *error);

#endif
