/* A study's models, which train side by side with a thread each. Their progress is one stage. */
#include "engine/jobs.h"
#include "models/dbm/study/study.h"

typedef struct training_pool training_pool;

typedef struct {
    training_pool *pool;
    dbm_variant variant;
    size_t replication;
    heed_progress progress;
} training_job;

struct training_pool {
    const dbm_study *study;
    double started;
    size_t count;
    training_job jobs[DBM_VARIANTS * HEED_DBM_MAX_SEEDS];
};

static void report_pool(const training_pool *pool, bool finished) {
    const heed_runtime *runtime = pool->study->runtime;
    heed_progress all = {"train", "examples", .seconds = omp_get_wtime() - pool->started,
                         .finished = finished};
    for (size_t i = 0; i < pool->count; i++) {
        all.done += pool->jobs[i].progress.done;
        all.share += pool->jobs[i].progress.share / (double)pool->count;
    }
    if (runtime->on_progress)
        runtime->on_progress(&all, runtime->user);
}

static void on_job_progress(const heed_progress *progress, void *user) {
    training_job *job = user;
    job->progress = *progress;
    report_pool(job->pool, false);
}

static void on_job_span(const heed_span *span, void *user) {
    const heed_runtime *runtime = ((training_job *)user)->pool->study->runtime;
    if (runtime->on_span)
        runtime->on_span(span, runtime->user);
}

static heed_status train_one(void *shared, size_t index, size_t lane, heed_error *error) {
    (void)lane;
    training_pool *pool = shared;
    training_job *job = &pool->jobs[index];
    const heed_runtime alone = {1, pool->study->runtime->isa, on_job_progress,
                                .on_span = on_job_span, .user = job};
    const file_path path = dbm_study_model(pool->study, job->variant, job->replication);
    heed_dbm_training training = dbm_study_training(pool->study, job->variant, job->replication);
    training.out = path.text;
    return heed_dbm_train(&training, &alone, error);
}

heed_status dbm_study_train(const dbm_study *study, heed_error *error) {
    training_pool pool = {study, omp_get_wtime()};
    for (dbm_variant variant = 0; variant < DBM_VARIANTS; variant++) {
        bool needed = false;
        for (dbm_condition_id id = 0; id < DBM_CONDITIONS; id++)
            needed |= dbm_study_runs(study, id) && study->design->conditions[id].variant == variant;
        for (size_t replication = 0; needed && replication < study->options->seeds; replication++)
            pool.jobs[pool.count++] = (training_job){&pool, variant, replication};
    }
    TRY(jobs_run(study->runtime, pool.count, train_one, &pool, error));
    report_pool(&pool, true);
    return HEED_OK;
}
