#include "engine/jobs.h"

#include "engine/numbers.h"

typedef struct {
    job_function *run;
    void *shared;
    size_t count;
    _Atomic size_t next;
    shared_failure failure;
} job_queue;

int team_size(const heed_runtime *runtime) {
    return runtime->threads > 0 ? runtime->threads : omp_get_max_threads();
}

size_t lane_count(const heed_runtime *runtime, size_t jobs) {
    return min_size(jobs, (size_t)team_size(runtime));
}

static void drain(job_queue *queue, size_t lane) {
    for (size_t job; queue->failure.status == HEED_OK && (job = queue->next++) < queue->count;) {
        heed_error error;
        failure_record(&queue->failure, queue->run(queue->shared, job, lane, &error), &error);
    }
}

heed_status jobs_run(const heed_runtime *runtime, size_t count, job_function *run, void *shared,
                     heed_error *error) {
    job_queue queue = {.run = run, .shared = shared, .count = count, .failure.error = error};
    const size_t lanes = lane_count(runtime, count);

    /* The team waits at the region's barrier, where a thread takes any task. In a taskwait it
     * would take only its own children, and could not help with another job's loops. */
#pragma omp parallel num_threads(team_size(runtime))
#pragma omp single nowait
    for (size_t lane = 0; lane < lanes; lane++) {
#pragma omp task shared(queue)
        drain(&queue, lane);
    }
    return queue.failure.status;
}
