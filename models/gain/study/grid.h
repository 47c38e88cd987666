/* A study's grid: a cell for each combination of its places, shapes, intensities and seeds. A study
 * with one cell runs in its own folder. One with more is a sweep, whose cells share the caches and
 * the design, and each of which is a run under cells/. */
#ifndef HEED_MODELS_GAIN_STUDY_GRID_H
#define HEED_MODELS_GAIN_STUDY_GRID_H

#include "models/gain/stages.h"

#include <heed/cache.h>

enum { TRAINING_DATA, VALIDATION_DATA, DATA_ROLES };

typedef struct {
    array_shape shape; /* of z */
    heed_extract_options data[DATA_ROLES];
} study_place;

typedef struct {
    heed_cell name;
    size_t place;
    const char *out, *results, *report; /* its folder, its results.csv, its report's folder */
    heed_train_options train;
    heed_evaluate_options evaluate;
    run_relatives relatives;
} study_cell;

typedef struct {
    const char *out, *results, *report; /* as a cell's; a sweep's results are its sweep.csv */
    const char **sets;                  /* one path: the design's sets.csv */
    heed_design_options design;         /* at the first place, with the first seed */
    study_place *places;
    study_cell *cells;
    size_t place_count, cell_count;
} gain_study;

/* What the settings give. */
typedef struct {
    const char *out;
    heed_extract_options data[DATA_ROLES];
    heed_design_options design;
    heed_train_options train;
    const buffer *axes; /* (axes) of const char *: lines, each a list of values; may be empty */
} grid_settings;

/* Checks every value, and connects the stages: each reads what the one before leaves. */
heed_status grid_lay_out(arena *owner, const grid_settings *settings, gain_study *study,
                         heed_error *error);

static inline bool study_is_sweep(const gain_study *study) {
    return study->cell_count > 1;
}

#endif
