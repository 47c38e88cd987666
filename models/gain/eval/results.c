#include "models/gain/eval/results.h"

#include "engine/core/numbers.h"
#include "io/formats/json.h"
#include "io/formats/table.h"
#include "models/gain/sets/task_sets.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const TEST_NAMES[] = {"in", "out"};

const char *const MEASURE_NAMES[] = {"accuracy_in", "accuracy_out",     "top5_in", "top5_out",
                                     "hit_rate",    "false_alarm_rate", "d_prime", "criterion"};
const char *const AXIS_NAMES[] = {"place", "shape", "intensity", "seed"};

typedef struct {
    char name[32];
    size_t offset;
    double lowest, highest;
    bool required;
    heed_network network; /* a baseline's columns are written only if a row has it */
} number_column;

static const number_column FIRST_COLUMNS[] = {
    {"size", offsetof(heed_result, properties[HEED_SIZE]), 1, INFINITY, true},
    {"difficulty", offsetof(heed_result, properties[HEED_DIFFICULTY]), 0, 1, true},
    {"similarity", offsetof(heed_result, properties[HEED_SIMILARITY]), -1, 1, true},
    {"base_in", offsetof(heed_result, measures[HEED_BASE][HEED_ACCURACY_IN]), 0, 1, true},
    {"base_out", offsetof(heed_result, measures[HEED_BASE][HEED_ACCURACY_OUT]), 0, 1, true},
    {"accuracy_in", offsetof(heed_result, measures[HEED_ATTENDED][HEED_ACCURACY_IN]), 0, 1, true},
    {"accuracy_out", offsetof(heed_result, measures[HEED_ATTENDED][HEED_ACCURACY_OUT]), 0, 1, true},
    {"epochs", offsetof(heed_result, epochs), 0, INFINITY},
    {"trials_in", offsetof(heed_result, trials[HEED_IN_SET]), 0.5, INFINITY},
    {"trials_out", offsetof(heed_result, trials[HEED_OUT_OF_SET]), 0.5, INFINITY},
};

#define CHANGE_COLUMNS(side, test)                                                                 \
    {"gained_" side, offsetof(heed_result, changes[test].gained), 0, INFINITY},                    \
        {"lost_" side, offsetof(heed_result, changes[test].lost), 0, INFINITY},                    \
        {"change_low_" side, offsetof(heed_result, changes[test].low), -1, 1},                     \
        {"change_high_" side, offsetof(heed_result, changes[test].high), -1, 1}, {                 \
        "mcnemar_p_" side, offsetof(heed_result, changes[test].p), 0, 1                            \
    }

static const number_column LAST_COLUMNS[] = {
    {"offset", offsetof(heed_result, offset), -INFINITY, INFINITY, .network = HEED_OFFSET},
    {"converged", offsetof(heed_result, converged), 0, 1},
    {"all_classes_converged", offsetof(heed_result, all_classes_converged), 0, 1,
     .network = HEED_ALL_CLASSES},
    CHANGE_COLUMNS("in", HEED_IN_SET),
    CHANGE_COLUMNS("out", HEED_OUT_OF_SET),
    {"base_d_prime_bound", offsetof(heed_result, d_prime_bound[HEED_BASE]), 0, 1},
    {"d_prime_bound", offsetof(heed_result, d_prime_bound[HEED_ATTENDED]), 0, 1},
    {"all_classes_d_prime_bound", offsetof(heed_result, d_prime_bound[HEED_ALL_CLASSES]), 0, 1,
     .network = HEED_ALL_CLASSES},
    {"offset_d_prime_bound", offsetof(heed_result, d_prime_bound[HEED_OFFSET]), 0, 1,
     .network = HEED_OFFSET},
    {"left_out", offsetof(heed_result, left_out), 0, INFINITY},
};

typedef struct {
    number_column at[COUNT_OF(FIRST_COLUMNS) + (size_t)HEED_NETWORK_COUNT * HEED_MEASURE_COUNT +
                     COUNT_OF(LAST_COLUMNS)];
    size_t count;
} column_list;

static column_list list_columns(void) {
    static const char *const PREFIXES[HEED_NETWORK_COUNT] = {"base_", "", "all_classes_",
                                                             "offset_"};
    column_list list = {.count = COUNT_OF(FIRST_COLUMNS)};
    memcpy(list.at, FIRST_COLUMNS, sizeof FIRST_COLUMNS);
    for (heed_network network = 0; network < HEED_NETWORK_COUNT; network++)
        for (heed_measure measure = network <= HEED_ATTENDED ? HEED_TOP5_IN : 0;
             measure < HEED_MEASURE_COUNT; measure++) {
            const bool rate = measure < HEED_D_PRIME;
            number_column *column = &list.at[list.count++];
            *column =
                (number_column){.offset = offsetof(heed_result, measures) +
                                          (network * HEED_MEASURE_COUNT + measure) * sizeof(double),
                                rate ? 0 : -INFINITY,
                                rate ? 1 : INFINITY,
                                .network = network};
            stpcpy(stpcpy(column->name, PREFIXES[network]), MEASURE_NAMES[measure]);
        }
    memcpy(list.at + list.count, LAST_COLUMNS, sizeof LAST_COLUMNS);
    list.count += COUNT_OF(LAST_COLUMNS);
    return list;
}

static double *field_of(heed_result *result, const number_column *column) {
    return (double *)((char *)result + column->offset);
}

bool results_are_a_sweep(result_list results) {
    return results.count > 0 && results.rows[0].cell.values[0][0] != '\0';
}

double mean_measure(result_list results, heed_network network, heed_measure measure) {
    double sum = 0, count = 0;
    for (const heed_result *result = results.rows; result < results.rows + results.count; result++)
        if (!isnan(result->measures[network][measure])) {
            sum += result->measures[network][measure];
            count++;
        }
    return count > 0 ? sum / count : NAN;
}

/* Reading */

static bool names_cells(const table *sheet) {
    bool all = true;
    for (heed_axis axis = 0; axis < HEED_AXIS_COUNT; axis++)
        all &= *table_text(sheet, sheet->header, AXIS_NAMES[axis]) != '\0';
    return all;
}

static heed_status read_cell(const table *sheet, const table_row *row, heed_cell *cell,
                             heed_error *error) {
    for (heed_axis axis = 0; axis < HEED_AXIS_COUNT; axis++) {
        const char *text = table_text(sheet, row, AXIS_NAMES[axis]);
        if (!*text || strlen(text) >= sizeof cell->values[axis]) {
            error_write(error, "%s is %s", AXIS_NAMES[axis], *text ? "too long" : "empty");
            return table_blame(sheet, row, error);
        }
        stpcpy(cell->values[axis], text);
    }
    return HEED_OK;
}

static heed_status read_row(const table *sheet, const table_row *row, const column_list *columns,
                            heed_result *result, heed_error *error) {
    const char *group = table_text(sheet, row, "group");
    if (set_name_copy(result->set, table_text(sheet, row, "set"), error) != HEED_OK ||
        set_name_copy(result->group, table_is_missing(group) ? "" : group, error) != HEED_OK)
        return table_blame(sheet, row, error);
    for (const number_column *column = columns->at; column < columns->at + columns->count;
         column++) {
        double *value = field_of(result, column);
        TRY(table_number(sheet, row, column->name, value, error));
        if (*value < column->lowest || *value > column->highest) {
            error_write(error, "%s is %g, outside %g to %g", column->name, *value, column->lowest,
                        column->highest);
            return table_blame(sheet, row, error);
        }
    }
    memcpy(result->base, result->measures[HEED_BASE], sizeof result->base);
    memcpy(result->accuracy, result->measures[HEED_ATTENDED], sizeof result->accuracy);
    if (isnan(accuracy_change(result, HEED_IN_SET))) {
        error_write(error, "base_in or accuracy_in is empty");
        return table_blame(sheet, row, error);
    }
    return names_cells(sheet) ? read_cell(sheet, row, &result->cell, error) : HEED_OK;
}

/* `seen` has a key for each earlier row. */
static heed_status check_unique(const table *sheet, const table_row *row, const heed_result *result,
                                json_t *seen, heed_error *error) {
    const heed_cell *cell = &result->cell;
    const file_path key =
        path_format("%s\n%s\n%s\n%s\n%s", cell->values[HEED_PLACE], cell->values[HEED_SHAPE],
                    cell->values[HEED_INTENSITY], cell->values[HEED_SEED], result->set);
    if (json_object_get(seen, key.text)) {
        error_write(error, "the set '%s' has a row already", result->set);
        return table_blame(sheet, row, error);
    }
    return json_object_set_nocheck(seen, key.text, json_true()) == 0 ? HEED_OK : FAIL_MEMORY(error);
}

heed_status results_read(arena *owner, const char *path, result_list *results, heed_error *error) {
    if (path_is_folder(path))
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: is a folder; give the results.csv that 'heed evaluate' writes in a run",
                    path);
    SCOPED_ARENA(scratch);
    const column_list columns = list_columns();
    const char *required[COUNT_OF(FIRST_COLUMNS) + 3] = {"set", "group"};
    for (size_t i = 0; columns.at[i].required; i++)
        required[2 + i] = columns.at[i].name;
    table sheet;
    json_t *seen;
    TRY(json_doc_pack(&scratch, &seen, error, "{}"));
    TRY(table_read(&scratch, path, required, &sheet, error));
    *results = (result_list){ARENA_NEW(owner, heed_result, sheet.row_count), sheet.row_count};
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < results->count; i++) {
        heed_result *result = &results->rows[i];
        TRY(read_row(&sheet, &sheet.rows[i], &columns, result, error));
        TRY(check_unique(&sheet, &sheet.rows[i], result, seen, error));
    }
    return HEED_OK;
}

heed_status heed_read_results(const char *path, heed_result **results, size_t *count,
                              heed_error *error) {
    SCOPED_ARENA(scratch);
    result_list list;
    TRY(results_read(&scratch, path, &list, error));
    *results = calloc(list.count, sizeof **results);
    if (!*results)
        return FAIL_MEMORY(error);
    memcpy(*results, list.rows, list.count * sizeof **results);
    *count = list.count;
    return HEED_OK;
}

/* Writing */

static column_list columns_in_use(result_list results) {
    const column_list all = list_columns();
    column_list used = {0};
    for (const number_column *column = all.at; column < all.at + all.count; column++)
        if (has_network(results, column->network))
            used.at[used.count++] = *column;
    return used;
}

heed_status results_write(result_list results, const char *path, heed_error *error) {
    SCOPED_ARENA(scratch);
    output_file *output;
    TRY(output_open(&scratch, path, &output, error));
    FILE *stream = output->stream;
    const column_list columns = columns_in_use(results);
    const heed_axis axes = results_are_a_sweep(results) ? HEED_AXIS_COUNT : 0;
    for (heed_axis axis = 0; axis < axes; axis++)
        fprintf(stream, "%s,", AXIS_NAMES[axis]);
    fputs("set,group", stream);
    for (size_t column = 0; column < columns.count; column++)
        fprintf(stream, ",%s", columns.at[column].name);
    fputc('\n', stream);
    for (heed_result *result = results.rows; result < results.rows + results.count; result++) {
        for (heed_axis axis = 0; axis < axes; axis++)
            fprintf(stream, "%s,", result->cell.values[axis]);
        table_write_text(stream, result->set);
        fputc(',', stream);
        table_write_text(stream, result->group);
        for (size_t column = 0; column < columns.count; column++)
            table_write_number(stream, *field_of(result, &columns.at[column]));
        fputc('\n', stream);
    }
    return output_commit(output, error);
}
