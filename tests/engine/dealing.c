/* How jobs_share deals the first jobs. One rank needs no messages, so this needs no MPI. */
#include "engine/mpi/ranks.h"
#include "engine/sched/jobs.h"
#include "tests/support/support.h"

enum { JOBS = 50 };

static heed_status count_run(void *runs, size_t job, size_t worker, heed_error *error) {
    (void)worker, (void)error;
    ((_Atomic int *)runs)[job]++;
    return HEED_OK;
}

Test(jobs, none_is_lost_if_a_rank_has_fewer_threads_than_it_joined_with) {
    heed_ranks ranks = {.position.count = 1, .smallest_team = 8};
    for (int threads = 1; threads <= 9; threads += 2) {
        _Atomic int runs[JOBS] = {0};
        progress_meter meter = {.runtime = &(heed_runtime){.threads = threads, .ranks = &ranks}};
        ASSERT_OK(jobs_share(&meter, JOBS, count_run, (void *)runs, &test_error));
        for (size_t job = 0; job < JOBS; job++)
            cr_assert_eq(runs[job], 1, "job %zu on %d threads", job, threads);
    }
}
