#include "models/gain/report/evidence.h"

#include "io/formats/table.h"
#include "io/fs/checksum.h"
#include "io/labels/classes.h"
#include "models/gain/stages.h"

#include <math.h>
#include <string.h>

/* Leaves the recipe and the result NULL unless the record is there and finished. */
static heed_status read_if_finished(arena *owner, const char *folder, const char *name,
                                    json_t **recipe, json_t **result, heed_error *error) {
    TRY(record_find(owner, folder, name, recipe, result, error));
    if (!*result)
        *recipe = NULL;
    return HEED_OK;
}

/* A run's records speak for its own results.csv only, not for another table beside it. */
static heed_status read_provenance(arena *owner, const char *results_path, const char *folder,
                                   run_evidence *evidence, heed_error *error) {
    checksum_text sum;
    json_t *recipe = NULL, *result = NULL, *design = NULL, *spans;
    TRY(checksum_file(results_path, &sum, error));
    if (strcmp(path_base(results_path), RESULTS_FILE) == 0)
        TRY(read_if_finished(owner, folder, RESULTS_RECORD, &recipe, &result, error));
    const char *run = json_string_value(json_object_get(result, "run"));
    evidence->run =
        !run || strcmp(run, ".") == 0 ? path_format("%s", folder) : path_format("%s", run);
    if (result)
        TRY(read_if_finished(owner, evidence->run.text, DESIGN_RECORD, &design, &spans, error));
    return document_pack(owner, &evidence->provenance, error,
                         "{s:{s:s, s:s, s:O*, s:O*}, s:O*, s:O*, s:O*}", "results", "checksum",
                         sum.text, "reported by heed", HEED_VERSION, "scored by heed",
                         json_object_get(result, "heed"), "gains", json_object_get(recipe, "gains"),
                         "design", design, "training", json_object_get(recipe, "training"),
                         "validation", json_object_get(recipe, "validation"));
}

static heed_status read_sets(const char *path, result_list results, run_evidence *evidence,
                             heed_error *error) {
    SCOPED_ARENA(scratch);
    set_list sets;
    TRY(sets_read(&scratch, &path, 1, &sets, error));
    for (size_t i = 0; i < results.count; i++) {
        const task_set *set = sets_find(&sets, results.rows[i].set);
        if (set && (double)set_size(set) == results.rows[i].properties[HEED_SIZE])
            evidence->sets[i].set = *set;
    }
    return HEED_OK;
}

static heed_status read_change(const table *sheet, const table_row *row, set_evidence *set,
                               heed_error *error) {
    int label;
    double images, base, attended;
    if (class_parse(table_text(sheet, row, "class"), &label, error) != HEED_OK)
        return table_blame(sheet, row, error);
    TRY(table_number(sheet, row, "images", &images, error));
    TRY(table_number(sheet, row, "base_correct", &base, error));
    TRY(table_number(sheet, row, "correct", &attended, error));
    set->set.has[label] = strcmp(table_text(sheet, row, "test"), TEST_NAMES[HEED_IN_SET]) == 0;
    set->changes[label] = images > 0 ? (attended - base) / images : NAN;
    return HEED_OK;
}

static heed_status read_changes(const char *path, result_list results, run_evidence *evidence,
                                heed_error *error) {
    SCOPED_ARENA(scratch);
    table sheet;
    TRY(table_read(
        &scratch, path,
        (const char *[]){"set", "class", "test", "images", "base_correct", "correct", NULL}, &sheet,
        error));
    for (const table_row *row = sheet.rows; row < sheet.rows + sheet.row_count; row++) {
        const char *name = table_text(&sheet, row, "set");
        for (size_t i = 0; i < results.count; i++)
            if (strcmp(results.rows[i].set, name) == 0) {
                TRY(read_change(&sheet, row, &evidence->sets[i], error));
                evidence->has_changes = true;
            }
    }
    return HEED_OK;
}

heed_status evidence_read(arena *owner, const char *results_path, result_list results,
                          run_evidence *evidence, heed_error *error) {
    *evidence = (run_evidence){.sets = ARENA_NEW(owner, set_evidence, results.count)};
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < results.count; i++)
        for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
            evidence->sets[i].changes[label] = NAN;

    const file_path folder = path_parent(results_path);
    TRY(read_provenance(owner, results_path, folder.text, evidence, error));
    const file_path changes = path_join(folder.text, CLASS_RESULTS_FILE);
    const file_path sets = path_join(evidence->run.text, SETS_FILE);
    if (path_exists(changes.text))
        return read_changes(changes.text, results, evidence, error);
    return path_exists(sets.text) ? read_sets(sets.text, results, evidence, error) : HEED_OK;
}
