#include "models/dbm/study/study.h"

#include "engine/jobs.h"
#include "io/checksum.h"
#include "io/folder.h"
#include "models/dbm/data.h"
#include "models/dbm/recipe.h"

#include <inttypes.h>

heed_dbm_study heed_dbm_study_defaults(heed_dbm_subject subject, const char *out) {
    return (heed_dbm_study){subject,
                            out,
                            .epochs = HEED_DBM_AUTO,
                            .seeds = 3,
                            .training_count = 60000,
                            .validation_count = 1000,
                            .test_count = 10000};
}

heed_dbm_study heed_dbm_study_demo(const char *out) {
    return (heed_dbm_study){HEED_DBM_SHAPES,
                            out,
                            .epochs = 5,
                            .seeds = 1,
                            .training_count = 60000,
                            .validation_count = 100,
                            .test_count = 1000,
                            .main_only = true};
}

bool dbm_study_runs(const dbm_study *study, dbm_condition_id id) {
    const bool side = id >= DBM_MAIN_CONDITIONS || id == MULTI_PLAIN_2;
    return study->design->conditions[id].data && !(side && study->options->main_only);
}

file_path dbm_study_path(const dbm_study *study, size_t replication, const char *stem,
                         const char *ending) {
    return path_format("%s/models/seed-%" PRIu64 "/%s.%s", study->options->out,
                       study->options->seed + replication, stem, ending);
}

heed_dbm_data dbm_study_data(const dbm_study *study, const char *set, heed_dbm_split split,
                             size_t replication) {
    const heed_dbm_study *options = study->options;
    const size_t counts[] = {[HEED_DBM_TEST] = options->test_count,
                             [HEED_DBM_VALIDATION] = options->validation_count,
                             [HEED_DBM_TRAIN] = options->training_count};
    heed_dbm_data data = heed_dbm_data_defaults(set, split);
    data.mnist = options->mnist;
    data.count = counts[split];
    data.seed = options->seed + replication;
    return data;
}

heed_dbm_training dbm_study_training(const dbm_study *study, dbm_variant variant,
                                     size_t replication) {
    static const heed_dbm_architecture LAYOUTS[DBM_VARIANTS] = {
        HEED_DBM_RRF, HEED_DBM_RRF, HEED_DBM_PLAIN, HEED_DBM_PLAIN_2, HEED_DBM_PLAIN};
    const char *set = study->design->sets[0];
    heed_dbm_training training = heed_dbm_training_defaults(set, LAYOUTS[variant]);
    training.data = dbm_study_data(study, set, HEED_DBM_TRAIN, replication);
    training.recipe.seed = training.data.seed;
    if (study->options->epochs != HEED_DBM_AUTO)
        training.recipe.epochs = study->options->epochs;
    if (variant == DBM_ZERO_BIAS)
        training.recipe.initial_bias = 0;
    if (variant == DBM_NO_LASSO)
        training.recipe.lasso = 0;
    return training;
}

/* Models train side by side, a thread each, and their progress is reported as one stage. */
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
    const file_path path = dbm_study_path(pool->study, job->replication,
                                          DBM_VARIANT_NAMES[job->variant], "safetensors");
    heed_dbm_training training = dbm_study_training(pool->study, job->variant, job->replication);
    training.out = path.text;
    return heed_dbm_train(&training, &alone, error);
}

static heed_status train_models(const dbm_study *study, heed_error *error) {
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

/* Opens each split once, so that bad data stops the study before any work. */
static heed_status checksum_data(const dbm_study *study, uint64_t *sum, heed_error *error) {
    for (heed_dbm_split split = HEED_DBM_TEST; split <= HEED_DBM_TRAIN; split++) {
        SCOPED_ARENA(scratch);
        const heed_dbm_data options = dbm_study_data(study, study->design->sets[0], split, 0);
        dbm_data data;
        TRY(dbm_data_open(&scratch, &options, study->runtime, &data, error));
        *sum = checksum(sum, sizeof *sum, dbm_data_checksum(&data));
    }
    return HEED_OK;
}

static heed_status describe_study(arena *owner, const dbm_study *study, json_t **recipe,
                                  heed_error *error) {
    const heed_dbm_study *options = study->options;
    const heed_dbm_training plain = dbm_study_training(study, DBM_PLAIN, 0);
    json_t *settings;
    uint64_t sum = 0;
    if (options->seeds < 1 || options->seeds > HEED_DBM_MAX_SEEDS)
        return FAIL(error, HEED_BAD_ARGUMENT, "seeds must be from 1 to %d", HEED_DBM_MAX_SEEDS);
    TRY(dbm_check_training(&plain, error));
    TRY(checksum_data(study, &sum, error));
    TRY(document_pack(owner, &settings, error, "{s:s, s:i, s:I, s:I, s:I, s:b, s:b, s:s}", "study",
                      study->design->sets[0], "seeds", (int)options->seeds, "training count",
                      (json_int_t)options->training_count, "validation count",
                      (json_int_t)options->validation_count, "count",
                      (json_int_t)options->test_count, "main only", options->main_only,
                      "default epochs", options->epochs == HEED_DBM_AUTO, "data",
                      checksum_format(sum).text));
    return dbm_describe_training(owner, &plain, settings, recipe, error);
}

heed_status heed_dbm_run_study(const heed_dbm_study *study, const heed_runtime *runtime,
                               heed_error *error) {
    SCOPED_ARENA(scratch);
    dbm_study *run = ARENA_NEW(&scratch, dbm_study, 1);
    TRY(arena_check(&scratch, error));
    run->options = study;
    run->design = &DBM_DESIGNS[study->subject];
    run->runtime = runtime;
    output_folder folder;
    json_t *result;
    product whole = {"study.json", .files = {"scores.csv", "claims.csv", "tuning.csv", "figures",
                                             "models", "report.html"}};
    TRY(describe_study(&scratch, run, &whole.recipe, error));
    TRY(folder_open(&scratch, study->out, FOLDER_PROTECT, runtime, &folder, error));
    TRY(product_claim(&scratch, &folder, &whole, &result, error));
    if (result)
        return HEED_OK;
    TRY(train_models(run, error));
    TRY(dbm_study_measure(run, error));
    TRY(dbm_study_write_tables(run, error));
    TRY(dbm_study_draw(run, error));
    TRY(dbm_study_report(run, error));
    return product_finish(&folder, &whole, json_true(), error);
}
