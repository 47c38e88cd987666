#include "models/gain/report/cells.h"

#include "engine/core/numbers.h"
#include "io/formats/json.h"
#include "io/formats/table.h"
#include "models/gain/gain_file.h"

#include <stdlib.h>
#include <string.h>

const char *const BOUND_SIGNS[] = {"", "≥", "≤", "~"};

bool cells_agree(const heed_cell *a, const heed_cell *b, heed_axis end) {
    return memcmp(a->values, b->values, end * sizeof *a->values) == 0;
}

/* For each axis, the first row that agrees with this one up to there; and then the row itself. */
typedef struct {
    json_int_t rows[HEED_AXIS_COUNT + 1];
} row_key;

static int compare_keys(const void *first, const void *second) {
    const row_key *a = first, *b = second;
    size_t i = 0;
    while (i < HEED_AXIS_COUNT && a->rows[i] == b->rows[i])
        i++;
    return COMPARE(a->rows[i], b->rows[i]);
}

/* Groups the rows by each axis in turn, in the order in which the values first occur. */
static heed_status group_rows(result_list results, heed_result *grouped, heed_error *error) {
    SCOPED_ARENA(scratch);
    row_key *keys = ARENA_NEW(&scratch, row_key, results.count);
    json_t *firsts;
    TRY(arena_check(&scratch, error));
    TRY(json_doc_pack(&scratch, &firsts, error, "{}"));
    for (json_int_t row = 0; row < (json_int_t)results.count; row++) {
        const heed_cell *cell = &results.rows[row].cell;
        for (heed_axis axis = 0; axis < HEED_AXIS_COUNT; axis++) {
            const char *prefix = (const char *)cell;
            const size_t size = (axis + 1) * sizeof *cell->values;
            const json_t *first = json_object_getn(firsts, prefix, size);
            keys[row].rows[axis] = first ? json_integer_value(first) : row;
            if (!first && json_object_setn_new_nocheck(firsts, prefix, size, json_integer(row)))
                return FAIL_MEMORY(error);
        }
        keys[row].rows[HEED_AXIS_COUNT] = row;
    }
    qsort(keys, results.count, sizeof *keys, compare_keys);
    for (size_t i = 0; i < results.count; i++)
        grouped[i] = results.rows[keys[i].rows[HEED_AXIS_COUNT]];
    return HEED_OK;
}

/* Takes the leading rows that agree with the first off the list. */
static result_list take_group(result_list *rest, heed_axis end) {
    result_list group = {rest->rows, 1};
    while (group.count < rest->count &&
           cells_agree(&rest->rows[group.count].cell, &group.rows->cell, end))
        group.count++;
    *rest = (result_list){rest->rows + group.count, rest->count - group.count};
    return group;
}

static void count_gain(convergence *gains, double converged) {
    gains->known += !isnan(converged);
    gains->unconverged += converged == 0;
}

/* A run has one gain for all classes, which the rows of the sets that were compared with it show.
 */
static void add_caveats(cell_summary *summary, result_list run) {
    double all_classes = NAN;
    for (const heed_result *result = run.rows; result < run.rows + run.count; result++) {
        count_gain(&summary->gains[HEED_ATTENDED], result->converged);
        all_classes = fmin(all_classes, result->all_classes_converged);
        for (heed_network network = 0; network < HEED_NETWORK_COUNT; network++) {
            const double hits = result->measures[network][HEED_HIT_RATE];
            const double false_alarms = result->measures[network][HEED_FALSE_ALARM_RATE];
            if (isnan(result->measures[network][HEED_D_PRIME]))
                continue;
            summary->bounds[network][HEED_D_PRIME] |= d_prime_bound(hits, false_alarms);
            summary->bounds[network][HEED_CRITERION] |= criterion_bound(hits, false_alarms);
        }
    }
    count_gain(&summary->gains[HEED_ALL_CLASSES], all_classes);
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
    for (size_t seed = 0; seed < seeds; seed++)
        add_caveats(&summary, runs[seed]);
    return summary;
}

cell_summary summarise_run(result_list results) {
    return summarise_seeds(&results, 1, &(double){0});
}

heed_status summarise_cells(arena *owner, result_list results, summary_list *summaries,
                            heed_error *error) {
    SCOPED_ARENA(scratch);
    const result_list grouped = {ARENA_NEW(&scratch, heed_result, results.count), results.count};
    result_list *runs = ARENA_NEW(&scratch, result_list, results.count);
    double *values = ARENA_NEW(&scratch, double, results.count);
    buffer *cells;
    TRY(arena_check(&scratch, error));
    TRY(buffer_create(owner, &cells, error));
    TRY(group_rows(results, grouped.rows, error));
    for (result_list rest = grouped; rest.count > 0;) {
        size_t seeds = 0;
        for (result_list cell = take_group(&rest, HEED_SEED); cell.count > 0;)
            runs[seeds++] = take_group(&cell, HEED_AXIS_COUNT);
        const cell_summary summary = summarise_seeds(runs, seeds, values);
        TRY(buffer_append(cells, &summary, sizeof summary, error));
    }
    *summaries = (summary_list){cells->data, cells->size / sizeof(cell_summary)};
    return HEED_OK;
}

bool has_bounds(summary_list cells) {
    bool any = false;
    for (const cell_summary *cell = cells.at; cell < cells.at + cells.count; cell++)
        for (heed_network network = 0; network < HEED_NETWORK_COUNT; network++)
            any |= cell->bounds[network][HEED_D_PRIME] != NO_BOUND;
    return any;
}

convergence total_convergence(summary_list cells, heed_network network) {
    convergence total = {0};
    for (const cell_summary *cell = cells.at; cell < cells.at + cells.count; cell++) {
        total.known += cell->gains[network].known;
        total.unconverged += cell->gains[network].unconverged;
    }
    return total;
}

static void write_row(FILE *stream, const cell_summary *cell, heed_network network,
                      heed_measure measure) {
    static const char *const BOUND_NAMES[] = {"", "lower", "upper", "mixed"};
    const estimated_mean found = cell->measures[network][measure];
    const convergence gains = cell->gains[network];
    for (heed_axis axis = 0; axis < HEED_SEED; axis++) {
        table_write_text(stream, cell->name.values[axis]);
        fputc(',', stream);
    }
    fprintf(stream, "%s,%s,%zu", NETWORK_NAMES[network], MEASURE_NAMES[measure], cell->seeds);
    table_write_number(stream, found.mean);
    table_write_number(stream, found.bounds.low);
    table_write_number(stream, found.bounds.high);
    table_write_number(stream, found.mean - cell->measures[HEED_BASE][measure].mean);
    fprintf(stream, ",%s", BOUND_NAMES[cell->bounds[network][measure]]);
    table_write_number(stream, gains.known > 0 ? (double)gains.unconverged : NAN);
    fputc('\n', stream);
}

heed_status cells_write(summary_list summaries, const char *path, heed_error *error) {
    SCOPED_ARENA(scratch);
    output_file *output;
    TRY(output_open(&scratch, path, &output, error));
    fputs("place,shape,intensity,network,measure,seeds,mean,low,high,change,bound,unconverged\n",
          output->stream);
    for (const cell_summary *cell = summaries.at; cell < summaries.at + summaries.count; cell++)
        for (heed_network network = 0; network < HEED_NETWORK_COUNT; network++)
            for (heed_measure measure = 0; measure < HEED_MEASURE_COUNT; measure++)
                if (!isnan(cell->measures[network][measure].mean))
                    write_row(output->stream, cell, network, measure);
    return output_commit(output, error);
}
