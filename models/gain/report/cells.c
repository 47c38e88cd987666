#include "models/gain/report/cells.h"

#include "io/formats/table.h"
#include "models/gain/gain_file.h"

#include <string.h>

bool cells_agree(const heed_cell *a, const heed_cell *b, heed_axis end) {
    return memcmp(a->values, b->values, end * sizeof *a->values) == 0;
}

/* Takes the rows that agree with the first off the list. Both parts keep their order. */
static result_list take_group(result_list *rest, heed_axis end) {
    result_list group = {rest->rows, 1};
    for (size_t i = 1; i < rest->count; i++)
        if (cells_agree(&rest->rows[i].cell, &group.rows->cell, end)) {
            const heed_result row = rest->rows[i];
            memmove(group.rows + group.count + 1, group.rows + group.count,
                    (i - group.count) * sizeof row);
            group.rows[group.count++] = row;
        }
    *rest = (result_list){rest->rows + group.count, rest->count - group.count};
    return group;
}

/* `values` has room for one from each run. */
static cell_summary summarise_seeds(const result_list *runs, size_t seeds, double *values) {
    cell_summary summary = {runs->rows->cell, seeds};
    for (heed_network network = 0; network < HEED_NETWORK_COUNT; network++)
        for (heed_measure measure = 0; measure < HEED_MEASURE_COUNT; measure++) {
            for (size_t seed = 0; seed < seeds; seed++)
                values[seed] = mean_measure(runs[seed], network, measure);
            summary.measures[network][measure] = mean_with_interval(values, seeds);
        }
    return summary;
}

cell_summary summarise_run(result_list results) {
    return summarise_seeds(&results, 1, &(double){0});
}

heed_status summarise_cells(arena *owner, result_list results, summary_list *summaries,
                            heed_error *error) {
    SCOPED_ARENA(scratch);
    result_list rest = {ARENA_NEW(&scratch, heed_result, results.count), results.count};
    result_list *runs = ARENA_NEW(&scratch, result_list, results.count);
    double *values = ARENA_NEW(&scratch, double, results.count);
    *summaries = (summary_list){ARENA_NEW(owner, cell_summary, results.count)};
    TRY(arena_check(&scratch, error));
    TRY(arena_check(owner, error));
    memcpy(rest.rows, results.rows, results.count * sizeof *rest.rows);
    while (rest.count > 0)
        for (result_list place = take_group(&rest, HEED_SHAPE); place.count > 0;)
            for (result_list shape = take_group(&place, HEED_INTENSITY); shape.count > 0;) {
                size_t seeds = 0;
                for (result_list cell = take_group(&shape, HEED_SEED); cell.count > 0;)
                    runs[seeds++] = take_group(&cell, HEED_AXIS_COUNT);
                summaries->at[summaries->count++] = summarise_seeds(runs, seeds, values);
            }
    return HEED_OK;
}

static void write_row(FILE *stream, const cell_summary *cell, heed_network network,
                      heed_measure measure) {
    const estimated_mean found = cell->measures[network][measure];
    for (heed_axis axis = 0; axis < HEED_SEED; axis++) {
        table_write_text(stream, cell->name.values[axis]);
        fputc(',', stream);
    }
    fprintf(stream, "%s,%s,%zu", NETWORK_NAMES[network], MEASURE_NAMES[measure], cell->seeds);
    table_write_number(stream, found.mean);
    table_write_number(stream, found.bounds.low);
    table_write_number(stream, found.bounds.high);
    table_write_number(stream, found.mean - cell->measures[HEED_BASE][measure].mean);
    fputc('\n', stream);
}

heed_status cells_write(summary_list summaries, const char *path, heed_error *error) {
    SCOPED_ARENA(scratch);
    output_file *output;
    TRY(output_open(&scratch, path, &output, error));
    fputs("place,shape,intensity,network,measure,seeds,mean,low,high,change\n", output->stream);
    for (const cell_summary *cell = summaries.at; cell < summaries.at + summaries.count; cell++)
        for (heed_network network = 0; network < HEED_NETWORK_COUNT; network++)
            for (heed_measure measure = 0; measure < HEED_MEASURE_COUNT; measure++)
                if (!isnan(cell->measures[network][measure].mean))
                    write_row(output->stream, cell, network, measure);
    return output_commit(output, error);
}
