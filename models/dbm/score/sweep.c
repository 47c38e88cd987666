/* A trial for each value of ζ or each amount of clutter. */
#include "engine/core/progress.h"
#include "io/plot/chart.h"
#include "io/store/folder.h"
#include "models/dbm/score/levels.h"
#include "models/dbm/score/score.h"
#include "models/dbm/score/sweep_output.h"

#include <math.h>

const char *const heed_dbm_axis_names[] = {"zeta", "clutter", NULL};

static void take_usual_values(heed_dbm_sweep *sweep) {
    const bool zeta = sweep->axis == HEED_DBM_OVER_ZETA;
    sweep->value_count = zeta ? DBM_ZETA_LEVELS : DBM_CLUTTER_LEVELS;
    for (size_t i = 0; i < sweep->value_count; i++)
        sweep->values[i] =
            zeta ? DBM_ZETAS[i] : (double)dbm_clutter_level(sweep->trial.data.source, i);
}

static heed_dbm_trial trial_at(const heed_dbm_sweep *sweep, size_t depth, size_t index) {
    heed_dbm_trial trial = sweep->trial;
    heed_dbm_attention *attention = &trial.attention;
    if (sweep->axis == HEED_DBM_OVER_CLUTTER) {
        trial.data.clutter = (size_t)sweep->values[index];
        return trial;
    }
    for (size_t level = 1; level < depth; level++)
        if (!sweep->layer || level == sweep->layer)
            attention->zetas[level - 1] = sweep->values[index];
        else if (level > attention->zeta_count)
            attention->zetas[level - 1] = 1;
    attention->zeta_count = depth - 1;
    return trial;
}

static heed_status check_clutter(const heed_dbm_sweep *sweep, heed_error *error) {
    if (sweep->trial.data.clutter != HEED_DBM_AUTO)
        return FAIL(error, HEED_BAD_ARGUMENT, "the clutter cannot be both fixed and swept");
    if (sweep->layer)
        return FAIL(error, HEED_BAD_ARGUMENT, "only a sweep over zeta takes a layer");
    for (const double *value = sweep->values; value < sweep->values + sweep->value_count; value++)
        if (!(*value >= 0 && *value <= DBM_MOST_PATCHES && *value == floor(*value)))
            return FAIL(error, HEED_BAD_ARGUMENT,
                        "clutter is a whole number of patches, from 0 to %d", DBM_MOST_PATCHES);
    return HEED_OK;
}

static heed_status check_zeta(const heed_dbm_sweep *sweep, size_t depth, heed_error *error) {
    if (depth == 1 || sweep->layer >= depth)
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "layer %zu is this model's top, and has no top-down input to suppress", depth);
    if (!sweep->layer && sweep->trial.attention.zeta_count)
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "zeta cannot be both fixed and swept in every layer; name the layer to sweep");
    if (dbm_last_cycle(&sweep->trial) == 0)
        return FAIL(error, HEED_BAD_ARGUMENT, "zeta has no effect before the first cycle");
    return HEED_OK;
}

static heed_status check_sweep(const heed_dbm_sweep *sweep, const dbm_model *model,
                               heed_error *error) {
    if (sweep->axis > HEED_DBM_OVER_CLUTTER)
        return FAIL(error, HEED_BAD_ARGUMENT, "a sweep is over zeta or clutter");
    if (sweep->value_count < 2 || sweep->value_count > HEED_DBM_MAX_SWEEP_VALUES)
        return FAIL(error, HEED_BAD_ARGUMENT, "a sweep takes 2 to %d values",
                    HEED_DBM_MAX_SWEEP_VALUES);
    TRY(dbm_check_trial(model, &sweep->trial, error));
    TRY(sweep->axis == HEED_DBM_OVER_ZETA ? check_zeta(sweep, model->depth, error)
                                          : check_clutter(sweep, error));
    for (size_t i = 0; i < sweep->value_count; i++) {
        const heed_dbm_trial trial = trial_at(sweep, model->depth, i);
        TRY(dbm_check_trial(model, &trial, error));
        if (i > 0 && sweep->values[i] <= sweep->values[i - 1])
            return FAIL(error, HEED_BAD_ARGUMENT, "the values must be in ascending order");
    }
    return HEED_OK;
}

/* Opens the last trial's data, so that bad data stops the sweep before any work. */
static heed_status describe_sweep(arena *owner, const heed_dbm_sweep *sweep, const dbm_model *model,
                                  const heed_runtime *runtime, json_t **recipe, heed_error *error) {
    SCOPED_ARENA(scratch);
    const heed_dbm_trial last = trial_at(sweep, model->depth, sweep->value_count - 1);
    dbm_data data;
    json_t *settings;
    TRY(dbm_data_open_for(&scratch, model, &last.data, runtime, &data, error));
    TRY(json_doc_pack(owner, &settings, error, "{s:s, s:i, s:[]}", "over",
                      heed_dbm_axis_names[sweep->axis], "layer", (int)sweep->layer, "values"));
    for (size_t i = 0; i < sweep->value_count; i++)
        TRY(json_doc_append(json_object_get(settings, "values"), json_real(sweep->values[i]),
                            error));
    return dbm_describe_trial(owner, &sweep->trial, &data, settings, recipe, error);
}

/* Every value meets the same objects and the same random draws. */
static heed_status score_values(const heed_dbm_sweep *sweep, const dbm_machine *machine,
                                const heed_runtime *runtime, heed_dbm_scores *scores,
                                heed_error *error) {
    const dbm_model *model = &machine->model;
    progress_meter meter = progress_start(runtime, "sweep", "images", (double)sweep->value_count);
    heed_runtime quiet = *runtime;
    quiet.on_progress = NULL;
    for (size_t i = 0; i < sweep->value_count; i++) {
        SCOPED_ARENA(scratch);
        const heed_dbm_trial trial = trial_at(sweep, model->depth, i);
        dbm_data data;
        TRY(dbm_data_open_for(&scratch, model, &trial.data, &quiet, &data, error));
        TRY(dbm_score(&machine->decoder, &data, &trial, model->depth, &quiet, &scores[i], error));
        progress_add(&meter, data.count, 1);
    }
    progress_finish(&meter);
    return HEED_OK;
}

heed_status heed_dbm_write_sweep(const heed_dbm_sweep *sweep, const char *folder,
                                 const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    heed_dbm_sweep full = *sweep;
    heed_dbm_scores *scores = ARENA_NEW(&scratch, heed_dbm_scores, HEED_DBM_MAX_SWEEP_VALUES);
    dbm_machine *machine;
    output_folder out;
    json_t *result;
    product files = {"sweep.json", .files = {"sweep.csv", "sweep.svg", "sweep.pdf"}};
    if (!full.value_count)
        take_usual_values(&full);
    TRY(dbm_machine_open(&scratch, full.trial.model, 0, runtime, &machine, error));
    TRY(check_sweep(&full, &machine->model, error));
    TRY(describe_sweep(&scratch, &full, &machine->model, runtime, &files.recipe, error));
    TRY(chart_check(error));
    TRY(folder_open(&scratch, folder, FOLDER_PROTECT, runtime, &out, error));
    TRY(product_claim(&scratch, &out, &files, &result, error));
    if (result)
        return HEED_OK;
    TRY(score_values(&full, machine, runtime, scores, error));
    TRY(dbm_sweep_write_table(&full, scores, path_join(folder, "sweep.csv").text, error));
    TRY(dbm_sweep_draw(&full, scores, path_join(folder, "sweep").text, error));
    return product_finish(&out, &files, json_true(), error);
}
