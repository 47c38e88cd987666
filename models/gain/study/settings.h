/* A study's settings file, as the options of its stages. */
#ifndef HEED_MODELS_GAIN_STUDY_SETTINGS_H
#define HEED_MODELS_GAIN_STUDY_SETTINGS_H

#include "engine/arena.h"

#include <heed/cache.h>
#include <heed/gain.h>

enum { TRAINING_DATA, VALIDATION_DATA, DATA_ROLES };

typedef struct {
    const char *out, *results, *report; /* the run's folder, its results.csv, its report's folder */
    heed_extract_options data[DATA_ROLES];
    heed_design_options design;
    heed_train_options train;
    heed_evaluate_options evaluate;
} gain_study;

/* Relative paths start from the file's folder, and patterns are expanded. A named data set is
 * fetched. Everything that can be checked without work is checked here. */
heed_status study_read(arena *owner, const char *path, const heed_runtime *runtime,
                       gain_study *study, heed_error *error);

#endif
