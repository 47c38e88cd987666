#include "engine/sched/jobs.h"

#include "engine/core/numbers.h"
#include "engine/mpi/ranks.h"
#include "engine/mpi/sharing.h"
#include "engine/sched/quota.h"

#include <math.h>
#include <pthread.h>

/* The most that any stage of the default study needs. */
static const double FIXED_BYTES = 1200.0 * (1 << 20), BYTES_A_THREAD = 96.0 * (1 << 20);

/* Read once, so that a call sizes its workspaces and its team alike even if the quota changes. */
static double threads_within_quota;

static void read_quota(void) {
    const process_quota quota = quota_read("");
    threads_within_quota =
        fmax(1, fmin(ceil(quota.cores), floor((quota.bytes - FIXED_BYTES) / BYTES_A_THREAD)));
}

int team_size(const heed_runtime *runtime) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (runtime->threads > 0)
        return runtime->threads;
    pthread_once(&once, read_quota);
    return (int)fmin(omp_get_max_threads(), threads_within_quota); /* which follows the affinity */
}

size_t worker_count(const heed_runtime *runtime, size_t jobs) {
    return min_size(jobs, (size_t)team_size(runtime));
}

/* A job stays on its rank, and how long it takes is not known. So among several ranks half of the
 * jobs are kept back for whichever is free first, and the spare threads help with the others. */
first_deal deal_jobs(size_t jobs, size_t ranks, size_t threads) {
    return (first_deal){ranks, min_size(threads, ranks > 1 ? divide_up(jobs, 2 * ranks) : jobs)};
}

/* To and fro, so that the rank with the longest job gets the shortest of the next round. */
size_t first_job(first_deal deal, size_t rank, size_t worker) {
    return worker * deal.ranks + (worker % 2 ? deal.ranks - 1 - rank : rank);
}

typedef struct {
    const heed_runtime *runtime;
    job_function *run;
    void *shared;
    size_t count;
    first_deal deal;
    _Atomic size_t taken; /* by this rank */
    ticket_desk *desk;
    shared_failure failure;
} job_queue;

/* The rank's dealt jobs come first, for whichever of its workers is free. */
static size_t take_job(job_queue *queue) {
    const size_t turn = queue->taken++;
    return turn < queue->deal.workers ? first_job(queue->deal, rank_of(queue->runtime), turn)
                                      : desk_take(queue->desk);
}

static void drain(job_queue *queue, size_t worker) {
    for (size_t job; queue->failure.status == HEED_OK && (job = take_job(queue)) < queue->count;) {
        heed_error error;
        heed_status status = cancel_check(queue->runtime, &error);
        if (status == HEED_OK)
            status = ranks_check(queue->runtime, &error);
        if (status == HEED_OK)
            status = queue->run(queue->shared, job, worker, &error);
        failure_record(&queue->failure, status, &error);
    }
}

heed_status jobs_share(progress_meter *meter, size_t count, job_function *run, void *shared,
                       heed_error *error) {
    SCOPED_ARENA(scratch);
    const heed_runtime *runtime = meter->runtime;
    const size_t threads = (size_t)team_size(runtime), ranks = rank_count(runtime);
    const size_t workers = deal_jobs(count, ranks, threads).workers;
    const first_deal deal = deal_jobs(count, ranks, ranks_smallest_team(runtime));
    job_queue queue = {runtime, run, shared, count, deal, .failure.error = error};
    TRY(desk_open(&scratch, meter, deal.ranks * deal.workers, &queue.desk, error));

    /* The team waits at the region's barrier, where a thread takes any task. In a taskwait it
     * would take only its own children, and could not help with another job's loops. */
#pragma omp parallel num_threads(team_size(runtime))
#pragma omp single nowait
    for (size_t worker = 0; worker < workers; worker++) {
#pragma omp task shared(queue)
        drain(&queue, worker);
    }
    TRY(queue.failure.status);
    desk_close(queue.desk);
    return ranks_check(runtime, error);
}

heed_status jobs_run(const heed_runtime *runtime, size_t count, job_function *run, void *shared,
                     heed_error *error) {
    heed_runtime alone = *runtime;
    alone.ranks = NULL;
    return jobs_share(&(progress_meter){.runtime = &alone}, count, run, shared, error);
}
