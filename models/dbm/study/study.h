/* What a study's stages share: train, measure, draw, report. */
#ifndef HEED_MODELS_DBM_STUDY_STUDY_H
#define HEED_MODELS_DBM_STUDY_STUDY_H

#include "io/fs/file.h"
#include "models/dbm/score/levels.h"
#include "models/dbm/study/design.h"

enum { DBM_MOST_CANDIDATES = 25, DBM_CLUTTER_CURVES = CLUTTER_SUPPRESSED - CLUTTER_PLAIN + 1 };

/* The settings of a mechanism that were tried on validation images. */
typedef struct {
    size_t count;
    heed_dbm_attention candidates[DBM_MOST_CANDIDATES];
    double errors[DBM_MOST_CANDIDATES];
    heed_dbm_attention chosen;
} dbm_tuning;

typedef struct {
    const heed_dbm_study *options;
    const dbm_design *design;
    const heed_runtime *runtime;
    dbm_tuning tunings[DBM_CONDITIONS];
    heed_dbm_scores by_seed[HEED_DBM_MAX_SEEDS][DBM_CONDITIONS];
    heed_dbm_scores scores[DBM_CONDITIONS]; /* over the seeds; the count is 0 if it did not run */
    heed_dbm_scores clutter[DBM_CLUTTER_CURVES][DBM_CLUTTER_LEVELS];
} dbm_study;

bool dbm_study_runs(const dbm_study *study, dbm_condition_id id);

/* Replications are counted from 0. */
file_path dbm_study_folder(const dbm_study *study, size_t replication);
file_path dbm_study_model(const dbm_study *study, dbm_variant variant, size_t replication);
file_path dbm_study_figure(const dbm_study *study, const char *name);

heed_dbm_training dbm_study_training(const dbm_study *study, dbm_variant variant,
                                     size_t replication);

/* The data that a replication draws of a set. */
heed_dbm_data dbm_study_data(const dbm_study *study, const char *set, heed_dbm_split split,
                             size_t replication);

/* Trains every model that a condition needs. */
heed_status dbm_study_train(const dbm_study *study, heed_error *error);

/* Tunes and scores every condition, on models that are trained. */
heed_status dbm_study_measure(dbm_study *study, heed_error *error);

heed_status dbm_study_write_tables(const dbm_study *study, heed_error *error);

/* These write figures/. */
heed_status dbm_study_draw_pictures(const dbm_study *study, heed_error *error);
heed_status dbm_study_draw_charts(const dbm_study *study, heed_error *error);

/* How a claim fared. The verdict is NULL if the study left out its experiments. */
typedef struct {
    const char *verdict;
    heed_dbm_estimate first, second;
} dbm_finding;

dbm_finding dbm_study_judge(const dbm_study *study, const dbm_claim *claim);

heed_status dbm_study_report(const dbm_study *study, heed_error *error);

#endif
