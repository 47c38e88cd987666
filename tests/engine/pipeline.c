#include "engine/pipeline.h"
#include "engine/jobs.h"
#include "tests/support/support.h"

enum { READERS = 3, MAX_SLOTS = 32, NEVER = -1 };
static const int LENGTHS[READERS] = {40, 1, 300};

/* Each reader counts up; the transform squares; the writer checks the order and adds up. */
typedef struct {
    int read[READERS], written[READERS];
    struct {
        size_t reader;
        int number, square;
    } slots[MAX_SLOTS];
    _Atomic int in_flight, overruns;
    int slot_count, disorder, failing;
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

static heed_status square_number(void *state, size_t slot, size_t thread, heed_error *error) {
    (void)thread;
    counting *run = state;
    const int number = run->slots[slot].number;
    run->slots[slot].square = number * number;
    return number == run->failing ? FAIL(error, HEED_BAD_INPUT, "unlucky %d", number) : HEED_OK;
}

static heed_status write_number(void *state, size_t slot, heed_error *error) {
    (void)error;
    counting *run = state;
    run->disorder += run->slots[slot].number != ++run->written[run->slots[slot].reader];
    run->total += run->slots[slot].square;
    run->in_flight--;
    return HEED_OK;
}

static heed_status count(counting *run, int threads) {
    const heed_runtime runtime = {.threads = threads};
    const pipeline stages = {READERS, run, read_number, square_number, write_number};
    run->slot_count = (int)pipeline_slot_count(&runtime);
    return pipeline_run(&runtime, &stages, &test_error);
}

Test(pipeline, everything_passes_once_in_order_through_a_bounded_ring) {
    long expected = 0;
    for (size_t reader = 0; reader < READERS; reader++)
        expected += (long)LENGTHS[reader] * (LENGTHS[reader] + 1) * (2 * LENGTHS[reader] + 1) / 6;
    for (int threads = 1; threads <= 7; threads++) {
        counting run = {.failing = NEVER};
        ASSERT_OK(count(&run, threads));
        cr_assert(run.total == expected && run.disorder == 0 && run.overruns == 0);
    }
}

Test(pipeline, a_failure_stops_the_stream_and_is_returned) {
    counting run = {.failing = 100};
    ASSERT_FAILS(count(&run, 4), HEED_BAD_INPUT, "unlucky 100");
    cr_assert(run.written[2] < 100 && run.read[2] <= 100 + run.slot_count);
}

enum { JOBS = 50, ITERATIONS = 300 };

typedef struct {
    _Atomic int in_lane[JOBS], clashes;
    int visits[JOBS][ITERATIONS];
} job_log;

static heed_status visit(void *state, size_t job, size_t lane, heed_error *error) {
    job_log *log = state;
    log->clashes += ++log->in_lane[lane] > 1;
    PARALLEL_FOR
    for (size_t i = 0; i < ITERATIONS; i++)
        log->visits[job][i]++;
    log->in_lane[lane]--;
    return job + 1 == JOBS ? FAIL(error, HEED_DIVERGED, "the last") : HEED_OK;
}

Test(jobs, each_runs_once_with_a_lane_to_itself) {
    job_log *log = NEW(job_log, 1);
    ASSERT_FAILS(jobs_run(&(heed_runtime){.threads = 7}, JOBS, visit, log, &test_error),
                 HEED_DIVERGED, "the last");
    int wrong = log->clashes;
    for (size_t job = 0; job < JOBS; job++)
        for (size_t i = 0; i < ITERATIONS; i++)
            wrong += log->visits[job][i] != 1;
    cr_assert_eq(wrong, 0);
}
