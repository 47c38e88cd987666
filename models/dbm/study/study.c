#include "models/dbm/study/study.h"

#include "engine/core/arguments.h"
#include "io/fs/checksum.h"
#include "io/plot/chart.h"
#include "io/store/folder.h"
#include "models/dbm/data/data.h"
#include "models/dbm/train/recipe.h"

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

file_path dbm_study_folder(const dbm_study *study, size_t replication) {
    return path_format("%s/models/seed-%" PRIu64, study->options->out,
                       study->options->seed + replication);
}

file_path dbm_study_model(const dbm_study *study, dbm_variant variant, size_t replication) {
    return path_format("%s/%s.safetensors", dbm_study_folder(study, replication).text,
                       DBM_VARIANT_NAMES[variant]);
}

file_path dbm_study_figure(const dbm_study *study, const char *name) {
    return path_format("%s/figures/%s", study->options->out, name);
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
    training.joint.epochs = study->options->joint_epochs;
    if (variant == DBM_ZERO_BIAS)
        training.recipe.initial_bias = 0;
    if (variant == DBM_NO_LASSO)
        training.recipe.lasso = 0;
    return training;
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
    TRY(json_doc_pack(owner, &settings, error, "{s:s, s:i, s:I, s:I, s:I, s:b, s:b, s:s}", "study",
                      study->design->sets[0], "seeds", (int)options->seeds, "training count",
                      (json_int_t)options->training_count, "validation count",
                      (json_int_t)options->validation_count, "count",
                      (json_int_t)options->test_count, "main only", options->main_only,
                      "default epochs", options->epochs == HEED_DBM_AUTO, "data",
                      checksum_format(sum).text));
    if (options->inference != HEED_DBM_GIBBS &&
        json_object_set(settings, "mean field", json_true()) != 0)
        return FAIL_MEMORY(error);
    return dbm_describe_training(owner, &plain, settings, recipe, error);
}

heed_status heed_dbm_run_study(const heed_dbm_study *study, const heed_runtime *runtime,
                               heed_error *error) {
    TRY(enum_check("heed_dbm_subject", study->subject, HEED_DBM_MNIST, error));
    TRY(enum_check("heed_dbm_inference", study->inference, HEED_DBM_MEAN_FIELD, error));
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
    TRY(chart_check(error));
    TRY(folder_open(&scratch, study->out, FOLDER_PROTECT, runtime, &folder, error));
    TRY(product_claim(&scratch, &folder, &whole, &result, error));
    if (result)
        return HEED_OK;
    TRY(dbm_study_train(run, error));
    TRY(dbm_study_measure(run, error));
    TRY(dbm_study_write_tables(run, error));
    TRY(dbm_study_draw_pictures(run, error));
    TRY(dbm_study_draw_charts(run, error));
    TRY(dbm_study_report(run, error));
    return product_finish(&folder, &whole, json_true(), error);
}
