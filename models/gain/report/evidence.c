#include "models/gain/report/evidence.h"

#include "io/formats/table.h"
#include "io/labels/classes.h"
#include "models/gain/sets/task_sets.h"
#include "models/gain/stages.h"
#include "models/stats/rank_tests.h"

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
    return json_doc_pack(
        owner, &evidence->provenance, error, "{s:{s:s, s:s, s:O*, s:O*, s:O*}, s:O*, s:O*, s:O*}",
        "results", "checksum", sum.text, "reported by heed", HEED_VERSION, "scored by heed",
        json_object_get(result, "heed"), "gains", json_object_get(recipe, "gains"), "answers",
        json_object_get(result, "answers"), "design", design, "training",
        json_object_get(recipe, "training"), "validation", json_object_get(recipe, "validation"));
}

heed_status evidence_find(arena *owner, const char *results_path, run_evidence *evidence,
                          heed_error *error) {
    const file_path folder = path_parent(results_path);
    *evidence = (run_evidence){.classes = path_join(folder.text, CLASS_RESULTS_FILE)};
    TRY(read_provenance(owner, results_path, folder.text, evidence, error));
    if (!path_exists(evidence->classes.text))
        evidence->classes = path_join(evidence->run.text, SETS_FILE);
    if (path_exists(evidence->classes.text))
        return checksum_file(evidence->classes.text, &evidence->of_classes, error);
    evidence->classes = (file_path){""};
    return HEED_OK;
}

/* Classes */

typedef struct {
    json_t *rows; /* the index of each result, by its set's name */
    class_evidence *classes;
    double sums[RANKINGS][HEED_CLASS_COUNT], counts[RANKINGS][HEED_CLASS_COUNT];
} class_reader;

static heed_status read_sets(const char *path, result_list results, class_reader *reader,
                             heed_error *error) {
    SCOPED_ARENA(scratch);
    set_list list;
    TRY(sets_read(&scratch, &path, 1, &list, error));
    for (const task_set *set = list.sets; set < list.sets + list.count; set++) {
        const json_t *row = json_object_get(reader->rows, set->name);
        const json_int_t i = json_integer_value(row);
        if (row && (double)set_size(set) == results.rows[i].properties[HEED_SIZE])
            memcpy(reader->classes->sets[i].has, set->has, sizeof set->has);
    }
    return HEED_OK;
}

/* Keeps the greatest rises, or falls, with the earlier of two equal ones first. */
static void rank_class(class_change *ranked, size_t places, class_ranking ranking,
                       class_change entrant) {
    const double sign = ranking == MOST_HELPED ? 1 : -1;
    for (size_t i = 0; i < places; i++)
        if (sign * entrant.change > sign * ranked[i].change) {
            memmove(ranked + i + 1, ranked + i, (places - i - 1) * sizeof *ranked);
            ranked[i] = entrant;
            return;
        }
}

static heed_status read_change(void *state, const table *sheet, const table_row *row,
                               heed_error *error) {
    class_reader *reader = state;
    const json_t *index = json_object_get(reader->rows, table_text(sheet, row, "set"));
    if (!index)
        return HEED_OK;
    int label;
    double images, base, attended;
    if (class_parse(table_text(sheet, row, "class"), &label, error) != HEED_OK)
        return table_blame(sheet, row, error);
    TRY(table_number(sheet, row, "images", &images, error));
    TRY(table_number(sheet, row, "base_correct", &base, error));
    TRY(table_number(sheet, row, "correct", &attended, error));

    set_classes *set = &reader->classes->sets[json_integer_value(index)];
    set->has[label] = strcmp(table_text(sheet, row, "test"), TEST_NAMES[HEED_IN_SET]) == 0;
    const class_change found = {label, (attended - base) / images};
    if (!isfinite(found.change))
        return HEED_OK;
    for (class_ranking ranking = 0; ranking < RANKINGS; ranking++)
        rank_class(set->ranked[ranking], RANKED_IN_A_SET, ranking, found);
    const class_ranking overall = set->has[label] ? MOST_HELPED : MOST_HURT;
    reader->sums[overall][label] += found.change;
    reader->counts[overall][label]++;
    reader->classes->has_changes = true;
    return HEED_OK;
}

/* The file has a row for each set and class: up to ten million. */
static heed_status read_changes(const char *path, class_reader *reader, heed_error *error) {
    static const char *const COLUMNS[] = {"set",          "class",   "test", "images",
                                          "base_correct", "correct", NULL};
    TRY(table_scan(path, COLUMNS, read_change, reader, error));
    for (class_ranking ranking = 0; ranking < RANKINGS; ranking++)
        for (size_t label = 0; label < HEED_CLASS_COUNT; label++) {
            const double mean = reader->sums[ranking][label] / reader->counts[ranking][label];
            if (fabs(mean) >= RESOLUTION)
                rank_class(reader->classes->ranked[ranking], RANKED_OVERALL, ranking,
                           (class_change){label, mean});
        }
    return HEED_OK;
}

heed_status evidence_read_classes(arena *owner, const run_evidence *evidence, result_list results,
                                  class_evidence *classes, heed_error *error) {
    SCOPED_ARENA(scratch);
    const char *path = evidence->classes.text;
    class_reader reader = {.classes = classes};
    *classes = (class_evidence){ARENA_NEW(owner, set_classes, results.count)};
    TRY(arena_check(owner, error));
    if (!*path)
        return HEED_OK;
    TRY(json_doc_pack(&scratch, &reader.rows, error, "{}"));
    for (size_t i = 0; i < results.count; i++)
        if (json_object_set_new(reader.rows, results.rows[i].set, json_integer((json_int_t)i)) != 0)
            return FAIL_MEMORY(error);
    return strcmp(path_base(path), SETS_FILE) == 0 ? read_sets(path, results, &reader, error)
                                                   : read_changes(path, &reader, error);
}
