#include "engine/mpi/ranks.h"

#include "engine/core/arguments.h"
#include "engine/core/numbers.h"
#include "engine/mpi/launcher.h"
#include "engine/sched/jobs.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_MESSAGE = 1 << 30 };

size_t rank_count(const heed_runtime *runtime) {
    return runtime->ranks ? runtime->ranks->position.count : 1;
}

size_t rank_of(const heed_runtime *runtime) {
    return runtime->ranks ? runtime->ranks->position.rank : 0;
}

size_t ranks_smallest_team(const heed_runtime *runtime) {
    return runtime->ranks ? runtime->ranks->smallest_team : (size_t)team_size(runtime);
}

heed_status ranks_check(const heed_runtime *runtime, heed_error *error) {
    if (runtime->ranks && transport_failed_rank() != ANY_RANK)
        return FAIL(error, HEED_SYSTEM, "rank %d has failed", transport_failed_rank());
    return HEED_OK;
}

heed_status ranks_await_stage(const heed_runtime *runtime, shared_stage *stage, heed_error *error) {
    heed_ranks *ranks = runtime->ranks;
    if (!ranks || ranks->finished)
        return HEED_OK;
    if (ranks->in_stage)
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "the ranks are out of step after an earlier failure; start the job again");
    RANKS_PASS(runtime, *stage);
    ranks->finished = *stage == NO_MORE_STAGES;
    ranks->in_stage = !ranks->finished;
    return ranks_check(runtime, error);
}

heed_status ranks_begin_stage(const heed_runtime *runtime, shared_stage stage, heed_error *error) {
    return ranks_await_stage(runtime, &stage, error);
}

void ranks_dismiss(const heed_runtime *runtime) {
    if (runtime->ranks)
        runtime->ranks->in_stage = false;
}

/* From the lead */

void ranks_pass(const heed_runtime *runtime, void *data, size_t size) {
    for (size_t start = 0; runtime->ranks && start < size; start += LARGEST_MESSAGE)
        transport_broadcast((char *)data + start, min_size(LARGEST_MESSAGE, size - start));
}

heed_status ranks_pass_array(arena *owner, const heed_runtime *runtime, void *array, size_t bytes,
                             heed_error *error) {
    void *data;
    memcpy(&data, array, sizeof data);
    struct {
        size_t present, bytes;
    } form = {data != NULL, data ? bytes : 0};
    RANKS_PASS(runtime, form);
    if (!rank_leads(runtime)) {
        data = form.present ? arena_allocate(owner, form.bytes, 1) : NULL;
        TRY(arena_check(owner, error));
        memcpy(array, &data, sizeof data);
    }
    ranks_pass(runtime, data, form.bytes);
    return HEED_OK;
}

heed_status ranks_pass_text(arena *owner, const heed_runtime *runtime, const char **text,
                            heed_error *error) {
    const size_t bytes = rank_leads(runtime) && *text ? strlen(*text) + 1 : 0;
    return ranks_pass_array(owner, runtime, text, bytes, error);
}

/* To the lead */

static void send_bytes(const void *data, size_t size) {
    transport_send(LEAD_RANK, TAG_RESULT, &size, sizeof size);
    for (size_t start = 0; start < size; start += LARGEST_MESSAGE)
        transport_send(LEAD_RANK, TAG_RESULT, (const char *)data + start,
                       min_size(LARGEST_MESSAGE, size - start));
}

static heed_status append_bytes_of(const heed_runtime *runtime, size_t rank, buffer *items,
                                   heed_error *error) {
    size_t size = 0;
    transport_receive((int)rank, TAG_RESULT, &size, sizeof size, NULL);
    TRY(buffer_reserve(items, size, error));
    for (size_t step; size > 0; size -= step, items->size += step) {
        step = min_size(LARGEST_MESSAGE, size);
        transport_receive((int)rank, TAG_RESULT, buffer_end(items), step, NULL);
    }
    return ranks_check(runtime, error);
}

heed_status ranks_collect(const heed_runtime *runtime, buffer *items, heed_error *error) {
    if (!rank_leads(runtime))
        send_bytes(items->data, items->size);
    for (size_t rank = 1; rank_leads(runtime) && rank < rank_count(runtime); rank++)
        TRY(append_bytes_of(runtime, rank, items, error));
    return HEED_OK;
}

heed_status ranks_sum(const heed_runtime *runtime, uint32_t *counts, size_t length,
                      heed_error *error) {
    if (!rank_leads(runtime))
        send_bytes(counts, length * sizeof *counts);
    for (size_t rank = 1; rank_leads(runtime) && rank < rank_count(runtime); rank++) {
        SCOPED_BUFFER(theirs);
        TRY(append_bytes_of(runtime, rank, &theirs, error));
        for (size_t i = 0; i < length; i++)
            counts[i] += ((const uint32_t *)theirs.data)[i];
    }
    return HEED_OK;
}

/* Joining and leaving */

static heed_status check_same(const heed_runtime *runtime, const char *what, const char *own,
                              const char *advice, heed_error *error) {
    SCOPED_ARENA(scratch);
    const char *leads = own;
    TRY(ranks_pass_text(&scratch, runtime, &leads, error));
    if (strcmp(own, leads) != 0)
        return FAIL(error, HEED_BAD_ARGUMENT, "its %s is '%s', but rank 0's is '%s'; %s", what, own,
                    leads, advice);
    return HEED_OK;
}

static heed_status check_alike(const heed_runtime *runtime, const char *purpose,
                               heed_error *error) {
    heed_kernel_info kernels;
    TRY(heed_describe_kernels(runtime->isa, &kernels, error));
    TRY(check_same(runtime, "version", HEED_VERSION, "install the same heed on every host", error));
    TRY(check_same(runtime, "set of kernels", kernels.vector,
                   "their results would differ, so choose --kernels that every host has", error));
    return check_same(runtime, "command", purpose, "ranks work together on one command", error);
}

/* The lead hears from every rank here, and so starts nothing until all pass their checks. */
static heed_status find_smallest_team(const heed_runtime *runtime, heed_error *error) {
    SCOPED_BUFFER(teams);
    size_t smallest = (size_t)runtime->threads;
    TRY(buffer_append(&teams, &smallest, sizeof smallest, error));
    TRY(ranks_collect(runtime, &teams, error));
    for (size_t rank = 0; rank < teams.size / sizeof smallest; rank++)
        smallest = min_size(smallest, ((const size_t *)teams.data)[rank]);
    RANKS_PASS(runtime, smallest);
    runtime->ranks->smallest_team = smallest;
    return HEED_OK;
}

heed_status heed_ranks_join(const char *purpose, heed_runtime *runtime, size_t *rank,
                            heed_error *error) {
    *rank = 0;
    TRY(runtime_check(runtime, error));
    if (!launched_with_others())
        return HEED_OK;
    rank_position position;
    TRY(transport_start(&position, error));
    if (!(runtime->ranks = malloc(sizeof *runtime->ranks)))
        return FAIL_MEMORY(error);
    *runtime->ranks = (heed_ranks){position, .in_stage = true};
    *rank = position.rank;
    if (runtime->threads == 0)
        runtime->threads = (int)max_size(1, (size_t)team_size(runtime) / position.neighbours);
    TRY(check_alike(runtime, purpose, error));
    TRY(find_smallest_team(runtime, error));
    ranks_dismiss(runtime);
    return HEED_OK;
}

/* MPI_Finalize would wait for ranks that are out of step, so then it is left to the launcher. */
void heed_ranks_leave(heed_runtime *runtime) {
    heed_error ignored;
    if (!runtime->ranks)
        return;
    if (ranks_begin_stage(runtime, NO_MORE_STAGES, &ignored) == HEED_OK && runtime->ranks->finished)
        transport_stop();
    else if (!rank_leads(runtime))
        transport_send(LEAD_RANK, TAG_FAILURE, NULL, 0);
    free(runtime->ranks);
    runtime->ranks = NULL;
}
