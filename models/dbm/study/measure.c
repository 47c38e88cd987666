/* A study's measurements: attention is tuned on validation images, then scored on test images. */
#include "engine/core/progress.h"
#include "models/dbm/score/score.h"
#include "models/dbm/study/study.h"

#include <gsl/gsl_statistics_double.h>
#include <string.h>

/* The side experiments, whose effects are large, use this share of the test images. */
enum { SIDE_DIVISOR = 5 };

typedef struct {
    dbm_study *study;
    heed_runtime quiet;
    progress_meter meter;
} session;

/* One replication's model and images, for a condition. */
typedef struct {
    const dbm_condition *condition;
    dbm_machine *machine;
    dbm_data data;
    heed_dbm_trial trial;
} bench;

static heed_status open_bench(arena *owner, const session *work, dbm_condition_id id,
                              const heed_dbm_data *images, bench *ready, heed_error *error) {
    const dbm_study *study = work->study;
    const dbm_condition *condition = ready->condition = &study->design->conditions[id];
    const file_path path =
        dbm_study_model(study, condition->variant, images->seed - study->options->seed);
    TRY(dbm_machine_open(owner, path.text, condition->removed, &work->quiet, &ready->machine,
                         error));
    TRY(dbm_data_open(owner, images, &work->quiet, &ready->data, error));
    if (condition->blank) {
        memset(ready->data.images, 0, ready->data.count * dbm_pixels(&ready->data));
        ready->data.name = "blank";
    }
    if (condition->blank || condition->level) /* the label says nothing of these */
        ready->data.labels = NULL;
    ready->trial = heed_dbm_trial_defaults(NULL, condition->data);
    ready->trial.seed = images->seed;
    ready->trial.inference = study->options->inference;
    ready->trial.attention = study->tunings[id].chosen;
    return HEED_OK;
}

static heed_status run_bench(session *work, const bench *ready, heed_dbm_scores *scores,
                             heed_error *error) {
    const dbm_condition *condition = ready->condition;
    TRY(dbm_score(&ready->machine->decoder, &ready->data, &ready->trial,
                  condition->level ? condition->level : ready->machine->model.depth, &work->quiet,
                  scores, error));
    snprintf(scores->model, sizeof scores->model, "%s",
             condition->model ? condition->model : DBM_VARIANT_NAMES[condition->variant]);
    progress_add(&work->meter, ready->data.count, (double)ready->data.count);
    return HEED_OK;
}

static void list_candidates(dbm_mechanism mechanism, dbm_tuning *tuning) {
    static const double STRENGTHS[] = {8, 12, 16, 24}, RADII[] = {8, 10, 12, 16};
    _Static_assert(DBM_ZETA_LEVELS * DBM_ZETA_LEVELS <= DBM_MOST_CANDIDATES, "too many to hold");
    for (size_t i = 0; mechanism == DBM_SUPPRESSION && i < DBM_ZETA_LEVELS; i++)
        for (size_t j = 0; j < DBM_ZETA_LEVELS; j++)
            tuning->candidates[tuning->count++] =
                (heed_dbm_attention){{DBM_ZETAS[i], DBM_ZETAS[j]}, 2};
    for (size_t i = 0; mechanism == DBM_SPOTLIGHT && i < COUNT_OF(STRENGTHS); i++)
        for (size_t j = 0; j < COUNT_OF(RADII); j++)
            tuning->candidates[tuning->count++] = (heed_dbm_attention){
                .spotlight_strength = STRENGTHS[i], .spotlight_radius = RADII[j]};
}

/* Chooses the candidate with the lowest classification error at the end, over all replications. */
static heed_status tune(session *work, dbm_condition_id id, heed_error *error) {
    dbm_study *study = work->study;
    dbm_tuning *tuning = &study->tunings[id];
    const size_t seeds = study->options->seeds;
    for (size_t replication = 0; replication < seeds; replication++) {
        SCOPED_ARENA(scratch);
        bench ready;
        const heed_dbm_data images = dbm_study_data(study, study->design->conditions[id].data,
                                                    HEED_DBM_VALIDATION, replication);
        TRY(open_bench(&scratch, work, id, &images, &ready, error));
        ready.trial.cycles[0] = ready.trial.cycles[DBM_SETTLED];
        ready.trial.cycle_count = 1;
        for (size_t i = 0; i < tuning->count; i++) {
            heed_dbm_scores scores;
            ready.trial.attention = tuning->candidates[i];
            TRY(run_bench(work, &ready, &scores, error));
            tuning->errors[i] += scores.at[0].class_error.mean / (double)seeds;
        }
    }
    tuning->chosen = tuning->candidates[gsl_stats_min_index(tuning->errors, 1, tuning->count)];
    return HEED_OK;
}

static size_t test_count(const dbm_study *study, bool side) {
    return divide_up(study->options->test_count, side ? SIDE_DIVISOR : 1);
}

/* Fills each (seeds), and their mean. */
static heed_status test(session *work, dbm_condition_id id, size_t clutter, heed_dbm_scores *each,
                        heed_dbm_scores *pooled, heed_error *error) {
    const dbm_study *study = work->study;
    const size_t seeds = study->options->seeds;
    for (size_t replication = 0; replication < seeds; replication++) {
        SCOPED_ARENA(scratch);
        bench ready;
        heed_dbm_data images =
            dbm_study_data(study, study->design->conditions[id].data, HEED_DBM_TEST, replication);
        images.clutter = clutter;
        images.count = test_count(study, id >= DBM_MAIN_CONDITIONS || clutter != HEED_DBM_AUTO);
        TRY(open_bench(&scratch, work, id, &images, &ready, error));
        TRY(run_bench(work, &ready, &each[replication], error));
    }
    *pooled = dbm_pool_scores(each, seeds);
    return HEED_OK;
}

/* Lists every condition's candidates, and returns how many images the study will run. */
static size_t plan(dbm_study *study) {
    const heed_dbm_study *options = study->options;
    size_t images =
        options->main_only ? 0 : test_count(study, true) * DBM_CLUTTER_CURVES * DBM_CLUTTER_LEVELS;
    for (dbm_condition_id id = 0; id < DBM_CONDITIONS; id++)
        if (dbm_study_runs(study, id)) {
            list_candidates(study->design->conditions[id].mechanism, &study->tunings[id]);
            images += study->tunings[id].count * options->validation_count +
                      test_count(study, id >= DBM_MAIN_CONDITIONS);
        }
    return images * options->seeds;
}

heed_status dbm_study_measure(dbm_study *study, heed_error *error) {
    session work = {study, *study->runtime,
                    progress_start(study->runtime, "evaluate", "images", (double)plan(study))};
    work.quiet.on_progress = NULL;
    heed_dbm_scores each[HEED_DBM_MAX_SEEDS] = {0};
    for (dbm_condition_id id = 0; id < DBM_CONDITIONS; id++) {
        if (!dbm_study_runs(study, id))
            continue;
        if (study->tunings[id].count)
            TRY(tune(&work, id, error));
        TRY(test(&work, id, HEED_DBM_AUTO, each, &study->scores[id], error));
        for (size_t replication = 0; replication < study->options->seeds; replication++)
            study->by_seed[replication][id] = each[replication];
    }
    for (unsigned curve = 0; !study->options->main_only && curve < DBM_CLUTTER_CURVES; curve++)
        for (size_t level = 0; level < DBM_CLUTTER_LEVELS; level++)
            TRY(test(&work, CLUTTER_PLAIN + curve, dbm_clutter_level(study->design->sets[0], level),
                     each, &study->clutter[curve][level], error));
    progress_finish(&work.meter);
    return HEED_OK;
}
