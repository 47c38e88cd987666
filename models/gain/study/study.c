#include "models/gain/study/study.h"

#include "engine/progress.h"
#include "models/backbone/extract.h"
#include "models/gain/gain_file.h"

#include <heed/study.h>

static heed_status prepare_data(const output_folder *run, const heed_extract_options *options,
                                bool *was_current, heed_error *error) {
    SCOPED_ARENA(scratch);
    output_folder folder;
    TRY(folder_open(&scratch, options->out, run->policy, run->runtime, &folder, error));
    return extract_into(&folder, options, was_current, error);
}

static void report_ranges(const heed_runtime *runtime, const heed_group_range *ranges) {
    for (heed_property varied = 0; varied < HEED_PROPERTY_COUNT; varied++) {
        const double *low = ranges[varied].lowest, *high = ranges[varied].highest;
        if (ranges[varied].sets > 0)
            notify(
                runtime,
                "%zu %s sets: difficulty %.3f to %.3f, size %.0f to %.0f, similarity %.3f to %.3f",
                ranges[varied].sets, HEED_PROPERTY_NAMES[varied], low[HEED_DIFFICULTY],
                high[HEED_DIFFICULTY], low[HEED_SIZE], high[HEED_SIZE], low[HEED_SIMILARITY],
                high[HEED_SIMILARITY]);
    }
}

static heed_status set_aside_set(output_folder *run, const char *name, heed_error *error) {
    const set_paths paths = paths_of_set(name);
    TRY(folder_set_aside(run, paths.gain.text, error));
    TRY(folder_set_aside(run, paths.curve.text, error));
    TRY(folder_set_aside(run, paths.score_record.text, error));
    return folder_set_aside(run, paths.training_record.text, error);
}

/* Makes the design, and moves aside the gains of sets that a new one no longer has. */
static heed_status redesign(output_folder *run, const gain_study *study, bool *was_current,
                            heed_error *error) {
    SCOPED_ARENA(scratch);
    set_list before = {0}, after;
    heed_group_range ranges[HEED_GROUP_COUNT];
    if (path_exists(study->train.sets[0]))
        TRY(sets_read(&scratch, study->train.sets, 1, &before, error));
    TRY(design_into(run, &study->design, ranges, was_current, error));
    if (*was_current || run->policy == FOLDER_PREVIEW)
        return HEED_OK;
    report_ranges(run->runtime, ranges);
    TRY(sets_read(&scratch, study->train.sets, 1, &after, error));
    for (size_t i = 0; i < before.count; i++)
        if (!sets_find(&after, before.sets[i].name))
            TRY(set_aside_set(run, before.sets[i].name, error));
    return HEED_OK;
}

heed_status study_walk(const gain_study *study, folder_policy policy, const heed_runtime *runtime,
                       study_state *state, heed_error *error) {
    SCOPED_ARENA(scratch);
    const bool preview = policy == FOLDER_PREVIEW;
    output_folder run, report;
    *state = (study_state){0};
    TRY(folder_open(&scratch, study->out, policy, runtime, &run, error));

    /* The small set first, so that a fault in it shows before hours are spent on the large one. */
    TRY(prepare_data(&run, &study->data[VALIDATION_DATA], &state->data[VALIDATION_DATA], error));
    TRY(prepare_data(&run, &study->data[TRAINING_DATA], &state->data[TRAINING_DATA], error));
    if (preview && !(state->data[VALIDATION_DATA] && state->data[TRAINING_DATA]))
        return HEED_OK;
    TRY(redesign(&run, study, &state->design, error));
    if (preview && !state->design)
        return HEED_OK;
    TRY(train_into(&run, &study->train, &state->training, error));
    state->gains = state->training.sets == 0;
    if (preview && !state->gains)
        return HEED_OK;
    TRY(evaluate_into(&run, &study->evaluate, &state->scoring, error));
    state->scores = state->scoring.sets == 0 && path_exists(study->results);
    if (preview && !state->scores)
        return HEED_OK;
    TRY(folder_open(&scratch, study->report, policy, runtime, &report, error));
    return report_into(&report, study->results, study->design.seed, &state->report, error);
}

heed_status heed_study_run(const char *settings, heed_study_outputs *outputs,
                           const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    gain_study study;
    study_state state;
    TRY(study_read(&scratch, settings, runtime, &study, error));
    TRY(study_walk(&study, FOLDER_SUPERSEDE, runtime, &state, error));
    snprintf(outputs->results.text, sizeof outputs->results.text, "%s", study.results);
    snprintf(outputs->report.text, sizeof outputs->report.text, "%s",
             path_join(study.report, REPORT_PAGE).text);
    return HEED_OK;
}
