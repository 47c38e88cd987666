/* A study's models, which train side by side with a thread each. Their progress is one stage. */
#include "engine/sched/jobs.h"
#include "models/assist.h"
#include "models/dbm/study/study.h"

typedef struct {
    progress_meter *meter; /* of all the jobs */
    dbm_variant variant;
    size_t replication;
    heed_progress latest;
} training_job;

typedef struct {
    const dbm_study *study;
    size_t count;
    training_job jobs[DBM_VARIANTS * HEED_DBM_MAX_SEEDS];
} training_pool;

static void on_job_progress(const heed_progress *progress, void *user) {
    training_job *job = user;
    if (progress->done < job->latest.done) /* the model has gone on to another stage */
        job->latest.done = 0;
    progress_advance_in_callback(job->meter, (progress_step){progress->done - job->latest.done,
                                                             progress->share - job->latest.share});
    job->latest = *progress;
}

static void on_job_span(const heed_span *span, void *user) {
    const heed_runtime *runtime = ((training_job *)user)->meter->runtime;
    if (runtime->on_span)
        runtime->on_span(span, runtime->user);
}

static bool should_cancel_job(void *user) {
    const heed_runtime *runtime = ((training_job *)user)->meter->runtime;
    return runtime->should_cancel && runtime->should_cancel(runtime->user);
}

static heed_status train_one(void *shared, size_t index, size_t worker, heed_error *error) {
    (void)worker;
    training_pool *pool = shared;
    training_job *job = &pool->jobs[index];
    const heed_runtime alone = {.threads = 1,
                                .isa = pool->study->runtime->isa,
                                .on_progress = on_job_progress,
                                .on_span = on_job_span,
                                .user = job,
                                .should_cancel = should_cancel_job};
    const file_path path = dbm_study_model(pool->study, job->variant, job->replication);
    heed_dbm_training training = dbm_study_training(pool->study, job->variant, job->replication);
    training.out = path.text;
    return heed_dbm_train(&training, &alone, error);
}

static heed_status take_share(heed_dbm_study options, const heed_runtime *runtime,
                              heed_error *error) {
    SCOPED_ARENA(scratch);
    dbm_study *study = ARENA_NEW(&scratch, dbm_study, 1);
    TRY(arena_check(&scratch, error));
    RANKS_PASS(runtime, options);
    TRY(ranks_pass_text(&scratch, runtime, &options.out, error));
    TRY(ranks_pass_text(&scratch, runtime, &options.mnist, error));
    study->options = &options;
    study->design = &DBM_DESIGNS[options.subject];
    study->runtime = runtime;

    progress_meter meter;
    training_pool pool = {study};
    for (dbm_variant variant = 0; variant < DBM_VARIANTS; variant++) {
        bool needed = false;
        for (dbm_condition_id id = 0; id < DBM_CONDITIONS; id++)
            needed |= dbm_study_runs(study, id) && study->design->conditions[id].variant == variant;
        for (size_t replication = 0; needed && replication < options.seeds; replication++)
            pool.jobs[pool.count++] = (training_job){&meter, variant, replication};
    }
    meter = progress_start(runtime, "train", "examples", (double)pool.count);
    TRY(jobs_share(&meter, pool.count, train_one, &pool, error));
    progress_finish(&meter);
    ranks_dismiss(runtime);
    return HEED_OK;
}

heed_status dbm_study_train(const dbm_study *study, heed_error *error) {
    TRY(ranks_begin_stage(study->runtime, SHARE_DBM_MODELS, error));
    return take_share(*study->options, study->runtime, error);
}

heed_status assist_dbm_models(const heed_runtime *runtime, heed_error *error) {
    return take_share((heed_dbm_study){0}, runtime, error);
}
