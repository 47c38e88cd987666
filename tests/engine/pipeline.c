#include "engine/sched/pipeline.h"
#include "engine/sched/jobs.h"
#include "tests/support/support.h"

#include <sched.h>

enum { READERS = 3, MAX_SLOTS = 32, NEVER = -1 };
static const int LENGTHS[READERS] = {40, 1, 300};

/* Each reader counts up; the transform squares; the writer counts and adds up. */
typedef struct {
    int read[READERS], written[READERS];
    struct {
        size_t reader;
        int number, square;
    } slots[MAX_SLOTS];
    _Atomic int in_flight, overruns, finished;
    int slot_count, failing;
    long total;
} counting;

static heed_status read_number(void *state, size_t reader, size_t slot, bool *ended,
                               heed_error *error) {
    (void)error;
    counting *run = state;
    run->overruns += ++run->in_flight > run->slot_count;
    run->slots[slot].reader = reader;
    run->slots[slot].number = ++run->read[reader];
    *ended = run->read[reader] == LENGTHS[reader];
    return HEED_OK;
}

static heed_status square_number(void *state, size_t slot, heed_error *error) {
    counting *run = state;
    const int number = run->slots[slot].number;
    run->slots[slot].square = number * number;
    return number == run->failing ? FAIL(error, HEED_BAD_INPUT, "unlucky %d", number) : HEED_OK;
}

static heed_status write_number(void *state, size_t slot, heed_error *error) {
    (void)error;
    counting *run = state;
    run->written[run->slots[slot].reader]++;
    run->total += run->slots[slot].square;
    run->in_flight--;
    run->finished++;
    return HEED_OK;
}

static heed_status count(counting *run, int threads) {
    const heed_runtime runtime = {.threads = threads};
    const pipeline stages = {READERS, run, read_number, square_number, write_number};
    run->slot_count = threads;
    return pipeline_run(&runtime, &stages, &test_error);
}

Test(pipeline, everything_passes_once_through_a_slot_for_each_thread) {
    long expected = 0;
    for (size_t reader = 0; reader < READERS; reader++)
        expected += (long)LENGTHS[reader] * (LENGTHS[reader] + 1) * (2 * LENGTHS[reader] + 1) / 6;
    for (int threads = 1; threads <= 7; threads++) {
        counting run = {.failing = NEVER};
        ASSERT_OK(count(&run, threads));
        cr_assert(run.total == expected && run.overruns == 0);
        cr_assert_arr_eq(run.written, LENGTHS, sizeof LENGTHS);
    }
}

Test(pipeline, a_failure_stops_the_stream_and_is_returned) {
    counting run = {.failing = 100};
    ASSERT_FAILS(count(&run, 4), HEED_BAD_INPUT, "unlucky 100");
    run = (counting){.failing = 100};
    ASSERT_FAILS(count(&run, 1), HEED_BAD_INPUT, "unlucky 100");
    cr_assert(run.written[2] == 99 && run.read[2] == 100);
}

/* One slot's transform ends only after all the others have been written. */
static heed_status wait_for_the_rest(void *state, size_t slot, heed_error *error) {
    counting *run = state;
    while (run->slots[slot].reader == 1 && run->finished < LENGTHS[0] + LENGTHS[2])
        sched_yield();
    return square_number(state, slot, error);
}

Test(pipeline, a_slow_slot_holds_up_no_other, .timeout = 60) {
    counting run = {.failing = NEVER, .slot_count = 2};
    const pipeline stages = {READERS, &run, read_number, wait_for_the_rest, write_number};
    ASSERT_OK(pipeline_run(&(heed_runtime){.threads = 2}, &stages, &test_error));
    cr_assert_arr_eq(run.written, LENGTHS, sizeof LENGTHS);
}

enum { JOBS = 50, ITERATIONS = 300 };

typedef struct {
    _Atomic int in_worker[JOBS], clashes;
    int visits[JOBS][ITERATIONS];
} job_log;

static heed_status visit(void *state, size_t job, size_t worker, heed_error *error) {
    job_log *log = state;
    log->clashes += ++log->in_worker[worker] > 1;
    PARALLEL_FOR
    for (size_t i = 0; i < ITERATIONS; i++)
        log->visits[job][i]++;
    log->in_worker[worker]--;
    return job + 1 == JOBS ? FAIL(error, HEED_DIVERGED, "the last") : HEED_OK;
}

Test(jobs, each_runs_once_with_a_worker_to_itself) {
    job_log *log = NEW(job_log, 1);
    ASSERT_FAILS(jobs_run(&(heed_runtime){.threads = 7}, JOBS, visit, log, &test_error),
                 HEED_DIVERGED, "the last");
    int wrong = log->clashes;
    for (size_t job = 0; job < JOBS; job++)
        for (size_t i = 0; i < ITERATIONS; i++)
            wrong += log->visits[job][i] != 1;
    cr_assert_eq(wrong, 0);
}
