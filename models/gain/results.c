#include "models/gain/results.h"

#include "engine/numbers.h"
#include "io/table.h"
#include "models/gain/task_sets.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const TEST_NAMES[] = {"in", "out"};

typedef struct {
    const char *name;
    size_t offset;
    double lowest, highest;
    bool required;
} number_column;

static const number_column COLUMNS[] = {
    {"size", offsetof(heed_result, properties[HEED_SIZE]), 1, INFINITY, true},
    {"difficulty", offsetof(heed_result, properties[HEED_DIFFICULTY]), 0, 1, true},
    {"similarity", offsetof(heed_result, properties[HEED_SIMILARITY]), -1, 1, true},
    {"base_in", offsetof(heed_result, base[HEED_IN_SET]), 0, 1, true},
    {"base_out", offsetof(heed_result, base[HEED_OUT_OF_SET]), 0, 1, true},
    {"accuracy_in", offsetof(heed_result, accuracy[HEED_IN_SET]), 0, 1, true},
    {"accuracy_out", offsetof(heed_result, accuracy[HEED_OUT_OF_SET]), 0, 1, true},
    {"epochs", offsetof(heed_result, epochs), 0, INFINITY, false},
    {"trials_in", offsetof(heed_result, trials[HEED_IN_SET]), 0.5, INFINITY, false},
    {"trials_out", offsetof(heed_result, trials[HEED_OUT_OF_SET]), 0.5, INFINITY, false},
};

static double *field_of(heed_result *result, const number_column *column) {
    return (double *)((char *)result + column->offset);
}

static heed_status read_row(const table *sheet, const table_row *row, heed_result *result,
                            heed_error *error) {
    if (set_name_copy(result->set, table_text(sheet, row, "set"), error) != HEED_OK ||
        set_name_copy(result->group, table_text(sheet, row, "group"), error) != HEED_OK)
        return table_blame(sheet, row, error);
    for (const number_column *column = COLUMNS; column < COLUMNS + COUNT_OF(COLUMNS); column++) {
        double *value = field_of(result, column);
        TRY(table_number(sheet, row, column->name, value, error));
        if (*value < column->lowest || *value > column->highest) {
            error_write(error, "%s is %g, outside %g to %g", column->name, *value, column->lowest,
                        column->highest);
            return table_blame(sheet, row, error);
        }
    }
    if (isnan(accuracy_change(result, HEED_IN_SET))) {
        error_write(error, "base_in or accuracy_in is empty");
        return table_blame(sheet, row, error);
    }
    return HEED_OK;
}

heed_status results_read(arena *owner, const char *path, result_list *results, heed_error *error) {
    SCOPED_ARENA(scratch);
    const char *required[COUNT_OF(COLUMNS) + 3] = {"set", "group"};
    for (size_t i = 0; i < COUNT_OF(COLUMNS) && COLUMNS[i].required; i++)
        required[2 + i] = COLUMNS[i].name;
    table sheet;
    TRY(table_read(&scratch, path, required, &sheet, error));
    *results = (result_list){ARENA_NEW(owner, heed_result, sheet.row_count), sheet.row_count};
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < results->count; i++) {
        TRY(read_row(&sheet, &sheet.rows[i], &results->rows[i], error));
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(results->rows[earlier].set, results->rows[i].set) == 0) {
                error_write(error, "the set '%s' has a row already", results->rows[i].set);
                return table_blame(&sheet, &sheet.rows[i], error);
            }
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

heed_status results_write(result_list results, const char *path, heed_error *error) {
    SCOPED_ARENA(scratch);
    output_file *output;
    TRY(output_open(&scratch, path, &output, error));
    FILE *stream = output->stream;
    fputs("set,group", stream);
    for (size_t column = 0; column < COUNT_OF(COLUMNS); column++)
        fprintf(stream, ",%s", COLUMNS[column].name);
    fputc('\n', stream);
    for (heed_result *result = results.rows; result < results.rows + results.count; result++) {
        table_write_text(stream, result->set);
        fputc(',', stream);
        table_write_text(stream, result->group);
        for (size_t column = 0; column < COUNT_OF(COLUMNS); column++)
            table_write_number(stream, *field_of(result, &COLUMNS[column]));
        fputc('\n', stream);
    }
    return output_commit(output, error);
}
