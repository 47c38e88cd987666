#include "models/gain/study/study.h"

#include "engine/core/progress.h"
#include "models/backbone/extract/extract.h"
#include "models/gain/eval/results.h"
#include "models/gain/gain_file.h"
#include "models/gain/train/protocol.h"

#include <heed/study.h>

/* The small set first, so that a fault in it shows before hours are spent on the large one. */
static heed_status prepare_data(const output_folder *run, const study_place *place,
                                bool was_current[DATA_ROLES], heed_error *error) {
    for (size_t role = DATA_ROLES; role-- > 0;) {
        SCOPED_ARENA(scratch);
        output_folder folder;
        TRY(folder_open(&scratch, place->data[role].out, run->policy, run->runtime, &folder,
                        error));
        TRY(extract_into(&folder, &place->data[role], &was_current[role], error));
    }
    return HEED_OK;
}

/* Sets */

static void report_ranges(const heed_runtime *runtime, const heed_group_range *ranges) {
    for (heed_property varied = 0; varied < HEED_PROPERTY_COUNT; varied++) {
        const double *low = ranges[varied].lowest, *high = ranges[varied].highest;
        if (ranges[varied].sets > 0)
            notify(
                runtime,
                "%zu %s sets: difficulty %.3f to %.3f, size %.0f to %.0f, similarity %.3f to %.3f",
                ranges[varied].sets, heed_property_names[varied], low[HEED_DIFFICULTY],
                high[HEED_DIFFICULTY], low[HEED_SIZE], high[HEED_SIZE], low[HEED_SIMILARITY],
                high[HEED_SIMILARITY]);
    }
}

static heed_status list_sets(arena *owner, const char *folder, set_list *sets, heed_error *error) {
    const file_path path = path_join(folder, SETS_FILE);
    *sets = (set_list){0};
    return path_exists(path.text) ? sets_read(owner, (const char *[]){path.text}, 1, sets, error)
                                  : HEED_OK;
}

static heed_status set_aside_set(output_folder *run, const char *name, heed_error *error) {
    const set_paths paths = paths_of_set(name);
    TRY(folder_set_aside(run, paths.gain.text, error));
    TRY(folder_set_aside(run, paths.curve.text, error));
    for (heed_network network = 0; network < HEED_NETWORK_COUNT; network++)
        TRY(folder_set_aside(run, paths_of_network(network, name).score_record.text, error));
    TRY(folder_set_aside(run, paths_of_network(HEED_OFFSET, name).training_record.text, error));
    return folder_set_aside(run, paths.training_record.text, error);
}

/* Moves aside what belongs to sets that the run no longer lists. */
static heed_status set_aside_dropped(output_folder *run, const set_list *before,
                                     heed_error *error) {
    SCOPED_ARENA(scratch);
    set_list after;
    if (run->policy == FOLDER_PREVIEW)
        return HEED_OK;
    TRY(list_sets(&scratch, run->path, &after, error));
    for (size_t i = 0; i < before->count; i++)
        if (!sets_find(&after, before->sets[i].name))
            TRY(set_aside_set(run, before->sets[i].name, error));
    return HEED_OK;
}

static heed_status redesign(output_folder *run, const gain_study *study, bool *was_current,
                            heed_error *error) {
    SCOPED_ARENA(scratch);
    set_list before;
    heed_group_range ranges[HEED_GROUP_COUNT];
    if (list_sets(&scratch, run->path, &before, error) != HEED_OK) /* the design replaces it */
        before.count = 0;
    TRY(design_into(run, &study->design, ranges, was_current, error));
    if (!*was_current && run->policy != FOLDER_PREVIEW)
        report_ranges(run->runtime, ranges);
    return set_aside_dropped(run, &before, error);
}

/* Gives a sweep's cell the design's sets. */
static heed_status adopt_sets(output_folder *cell, const gain_study *study, bool *was_current,
                              heed_error *error) {
    SCOPED_ARENA(scratch);
    set_list before, sets;
    checksum_text sum;
    json_t *done;
    product adopted = {DESIGN_RECORD, {SETS_FILE}, .summed = true};
    TRY(list_sets(&scratch, cell->path, &before, error));
    TRY(list_sets(&scratch, study->out, &sets, error));
    TRY(checksum_file(*study->sets, &sum, error));
    TRY(json_doc_pack(&scratch, &adopted.recipe, error, "{s:s}", "the sweep's sets", sum.text));
    TRY(product_claim(&scratch, cell, &adopted, &done, error));
    *was_current = done != NULL;
    if (done || cell->policy == FOLDER_PREVIEW)
        return HEED_OK;
    TRY(sets_write(&sets, path_join(cell->path, SETS_FILE).text, error));
    TRY(product_finish(cell, &adopted, json_true(), error));
    return set_aside_dropped(cell, &before, error);
}

/* So that no cell fails for its settings after others have been trained. */
static heed_status check_cells(const gain_study *study, heed_error *error) {
    SCOPED_ARENA(scratch);
    feature_cache cache;
    set_list sets;
    TRY(cache_open(&scratch, study->design.train, &cache, error));
    TRY(list_sets(&scratch, study->out, &sets, error));
    for (const study_cell *cell = study->cells; cell < study->cells + study->cell_count; cell++)
        for (size_t i = 0; i < sets.count; i++)
            TRY(check_trainable(&cache, &sets.sets[i], &cell->train, error));
    return HEED_OK;
}

/* Cells */

static heed_status report_on(folder_policy policy, const heed_runtime *runtime, const char *results,
                             const char *folder, uint64_t seed, bool *was_current,
                             heed_error *error) {
    SCOPED_ARENA(scratch);
    output_folder report;
    TRY(folder_open(&scratch, folder, policy, runtime, &report, error));
    return report_into(&report, results, seed, was_current, error);
}

static heed_status walk_cell(output_folder *run, const study_cell *cell, bool first,
                             cell_state *state, heed_error *error) {
    const bool preview = run->policy == FOLDER_PREVIEW;
    TRY(train_into(run, &cell->train, &cell->relatives, &state->training, error));
    state->gains = nothing_pending(&state->training);
    if (preview && !state->gains)
        return HEED_OK;
    TRY(evaluate_into(run, &cell->evaluate, &cell->relatives, &state->scoring, error));
    state->scores = nothing_pending(&state->scoring) && path_exists(cell->results);
    if (preview && !state->scores)
        return HEED_OK;
    /* The report's notices are about the sets, which all cells share. */
    heed_runtime runtime = *run->runtime;
    runtime.on_notice = first ? runtime.on_notice : NULL;
    return report_on(run->policy, &runtime, cell->results, cell->report, cell->train.protocol.seed,
                     &state->report, error);
}

static heed_status walk_sweep_cell(const output_folder *run, const gain_study *study, size_t index,
                                   cell_state *state, heed_error *error) {
    SCOPED_ARENA(scratch);
    const study_cell *cell = &study->cells[index];
    output_folder folder;
    TRY(folder_open(&scratch, cell->out, run->policy, run->runtime, &folder, error));
    TRY(adopt_sets(&folder, study, &state->sets, error));
    if (run->policy == FOLDER_PREVIEW)
        return state->sets ? walk_cell(&folder, cell, index == 0, state, error) : HEED_OK;
    TRY(walk_cell(&folder, cell, index == 0, state, error));
    if (!state->report)
        notify(run->runtime, "finished cell %zu of %zu: %s", index + 1, study->cell_count,
               cell->out);
    return HEED_OK;
}

/* Gathers the cells' results into sweep.csv. */
static heed_status gather_cells(output_folder *run, const gain_study *study, bool *was_current,
                                heed_error *error) {
    SCOPED_ARENA(scratch);
    SCOPED_BUFFER(rows);
    for (const study_cell *cell = study->cells; cell < study->cells + study->cell_count; cell++) {
        result_list results;
        TRY(results_read(&scratch, cell->results, &results, error));
        for (size_t i = 0; i < results.count; i++)
            results.rows[i].cell = cell->name;
        TRY(buffer_append(&rows, results.rows, results.count * sizeof *results.rows, error));
    }
    product sweep = {RECORDS_FOLDER "/sweep.json", {SWEEP_FILE}, .summed = true};
    json_t *done;
    TRY(json_doc_pack(&scratch, &sweep.recipe, error, "{s:s}", "results",
                      checksum_format(checksum(rows.data, rows.size, 0)).text));
    TRY(product_claim(&scratch, run, &sweep, &done, error));
    *was_current = done != NULL;
    if (done || run->policy == FOLDER_PREVIEW)
        return HEED_OK;
    TRY(results_write((result_list){rows.data, rows.size / sizeof(heed_result)}, study->results,
                      error));
    return product_finish(run, &sweep, json_true(), error);
}

static heed_status walk_sweep(output_folder *run, const gain_study *study, study_state *state,
                              heed_error *error) {
    const bool preview = run->policy == FOLDER_PREVIEW;
    bool cells_done = true, gathered;
    for (size_t i = 0; i < study->cell_count; i++) {
        const bool *data = state->data[study->cells[i].place];
        if (!preview || (data[TRAINING_DATA] && data[VALIDATION_DATA]))
            TRY(walk_sweep_cell(run, study, i, &state->cells[i], error));
        cells_done &= state->cells[i].report;
    }
    if (preview && !cells_done)
        return HEED_OK;
    TRY(gather_cells(run, study, &gathered, error));
    if (preview && !gathered)
        return HEED_OK;
    return report_on(run->policy, run->runtime, study->results, study->report, study->design.seed,
                     &state->report, error);
}

heed_status study_walk(arena *owner, const gain_study *study, folder_policy policy,
                       const heed_runtime *runtime, study_state *state, heed_error *error) {
    SCOPED_ARENA(scratch);
    const bool preview = policy == FOLDER_PREVIEW;
    output_folder run;
    *state = (study_state){.data = arena_allocate(owner, study->place_count, sizeof *state->data),
                           .cells = ARENA_NEW(owner, cell_state, study->cell_count)};
    TRY(arena_check(owner, error));
    TRY(folder_open(&scratch, study->out, policy, runtime, &run, error));
    TRY(prepare_data(&run, study->places, state->data[0], error));
    if (!preview || (state->data[0][TRAINING_DATA] && state->data[0][VALIDATION_DATA]))
        TRY(redesign(&run, study, &state->design, error));
    if (!preview || state->design)
        TRY(check_cells(study, error));
    for (size_t place = 1; place < study->place_count; place++)
        TRY(prepare_data(&run, &study->places[place], state->data[place], error));
    if (preview && !state->design)
        return HEED_OK;
    if (study_is_sweep(study))
        return walk_sweep(&run, study, state, error);
    state->cells->sets = true;
    TRY(walk_cell(&run, study->cells, true, state->cells, error));
    state->report = state->cells->report;
    return HEED_OK;
}

heed_status heed_study_run(const char *settings, heed_study_outputs *outputs,
                           const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    gain_study study;
    study_state state;
    TRY(study_read(&scratch, settings, runtime, &study, error));
    TRY(study_walk(&scratch, &study, FOLDER_SUPERSEDE, runtime, &state, error));
    snprintf(outputs->results.text, sizeof outputs->results.text, "%s", study.results);
    snprintf(outputs->report.text, sizeof outputs->report.text, "%s",
             path_join(study.report, REPORT_PAGE).text);
    return HEED_OK;
}
