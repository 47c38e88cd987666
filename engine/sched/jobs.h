/* Independent jobs as OpenMP tasks, and loops within a job that idle threads can join.
 *
 * With many jobs, each thread runs its own and nothing is shared. With few, or as the last ones
 * finish, the idle threads take over iterations of the others' PARALLEL_FOR loops. */
#ifndef HEED_ENGINE_SCHED_JOBS_H
#define HEED_ENGINE_SCHED_JOBS_H

#include "engine/core/progress.h"

#include <omp.h>

#define PRAGMA(text) _Pragma(#text)

/* Runs the next `for` loop as tasks, and waits for them. Iterations must not depend on each
 * other. libgomp stops deferring past 64 tasks a thread, so the count stays below that. */
#define PARALLEL_FOR PRAGMA(omp taskloop default(shared) num_tasks(32 * omp_get_num_threads()))

/* Jobs that run at the same time have different workers, so `worker` can index their workspaces. */
typedef heed_status job_function(void *shared, size_t job, size_t worker, heed_error *error);

/* The runtime's threads; by default, as many as the process's cores and memory allow. */
int team_size(const heed_runtime *runtime);

/* How many workers jobs_run uses for this many jobs. */
size_t worker_count(const heed_runtime *runtime, size_t jobs);

/* Starts jobs 0 … count − 1 in order. After a failure no more start, and it is returned. */
heed_status jobs_run(const heed_runtime *runtime, size_t count, job_function *run, void *shared,
                     heed_error *error);

/* The same, among all the ranks of the meter's runtime, each of which calls this. The longest jobs
 * should come first. The lead returns when all are done, and its meter counts all. */
heed_status jobs_share(progress_meter *meter, size_t count, job_function *run, void *shared,
                       heed_error *error);

/* How jobs_share begins. Each rank is dealt `workers` jobs, and the rest go on demand. */
typedef struct {
    size_t ranks, workers;
} first_deal;

first_deal deal_jobs(size_t jobs, size_t ranks, size_t threads);

size_t first_job(first_deal deal, size_t rank, size_t worker);

#endif
