#include "models/gain/report/analysis.h"

#include "engine/progress.h"
#include "io/table.h"
#include "models/gain/task_sets.h"

#include <gsl/gsl_statistics.h>
#include <math.h>
#include <string.h>

double regressor(const heed_result *result, heed_property property) {
    const double value = result->properties[property];
    return property == HEED_SIZE ? log2(value) : value;
}

/* A spread this small is the rounding of the file's digits. */
static bool is_constant(const double *values, size_t count) {
    return gsl_stats_max(values, 1, count) - gsl_stats_min(values, 1, count) < 1e-8;
}

static bool has_gap(const double *values, size_t count) {
    return isnan(gsl_stats_max(values, 1, count));
}

static void find_obstacle(paired_sample sample, heed_property property, heed_test test,
                          table_line *line) {
    char *text = line->obstacle;
    const size_t room = sizeof line->obstacle;
    const char *name = HEED_PROPERTY_NAMES[property];
    if (sample.count == 0)
        snprintf(text, room, "the group is empty");
    else if (sample.count < 3)
        snprintf(text, room, "the group has too few sets: %zu, where 3 are needed", sample.count);
    else if (has_gap(sample.x, sample.count))
        snprintf(text, room, "the %s column has empty cells", name);
    else if (is_constant(sample.x, sample.count))
        snprintf(text, room, "the %s column is constant", name);
    else if (has_gap(sample.y, sample.count))
        snprintf(text, room, "the accuracy_%s column has empty cells", TEST_NAMES[test]);
    else if (is_constant(sample.y, sample.count))
        snprintf(text, room, "accuracy_%s less base_%s is constant", TEST_NAMES[test],
                 TEST_NAMES[test]);
}

static heed_status analyse_line(result_list results, heed_property property, heed_test test,
                                uint64_t seed, table_line *line, heed_error *error) {
    SCOPED_ARENA(scratch);
    double *x = ARENA_NEW(&scratch, double, results.count);
    double *y = ARENA_NEW(&scratch, double, results.count);
    TRY(arena_check(&scratch, error));
    for (const heed_result *result = results.rows; result < results.rows + results.count; result++)
        if (group_property(result->group) == property) {
            x[line->sets] = regressor(result, property);
            y[line->sets++] = accuracy_change(result, test);
        }
    const paired_sample sample = {x, y, line->sets};
    find_obstacle(sample, property, test, line);
    random_stream stream = random_open(seed, "bootstrap", property * HEED_TEST_COUNT + test);
    return line->obstacle[0] ? HEED_OK : measure_trend(sample, &stream, &line->found, error);
}

/* A mistyped group would otherwise drop its set from the statistics unseen. */
static void report_other_groups(result_list results, const char *path,
                                const heed_runtime *runtime) {
    size_t count = 0;
    const heed_result *example = NULL;
    for (const heed_result *result = results.rows; result < results.rows + results.count; result++)
        if (group_property(result->group) == HEED_PROPERTY_COUNT && count++ == 0)
            example = result;
    if (example)
        notify(
            runtime,
            "%s: the statistics leave out %zu of the sets, such as '%s', whose group '%s' is not "
            "difficulty, size or similarity",
            path, count, example->set, example->group);
}

heed_status analyse(result_list results, const char *path, uint64_t seed,
                    const heed_runtime *runtime, gain_analysis *analysis, heed_error *error) {
    *analysis = (gain_analysis){.results = results};
    report_other_groups(results, path, runtime);
    for (heed_property property = 0; property < HEED_PROPERTY_COUNT; property++) {
        const char *told = "";
        for (heed_test test = 0; test < HEED_TEST_COUNT; test++) {
            table_line *line = &analysis->lines[property][test];
            TRY(analyse_line(results, property, test, seed, line, error));
            if (line->obstacle[0] && strcmp(line->obstacle, told) != 0)
                notify(runtime, "%s: no statistics for %s: %s", path, HEED_PROPERTY_NAMES[property],
                       line->obstacle);
            told = line->obstacle;
        }
    }
    return HEED_OK;
}

static void write_numbers(FILE *stream, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        table_write_number(stream, numbers[i]);
    fputc('\n', stream);
}

static void write_trends(const gain_analysis *analysis, FILE *statistics, FILE *slopes) {
    fputs("property,test,n,rho,rho_p,tau_b,tau_p,intercept,intercept_p,slope,slope_p,r2\n",
          statistics);
    fputs("property,test,slope,low,high\n", slopes);
    for (heed_property property = 0; property < HEED_PROPERTY_COUNT; property++)
        for (heed_test test = 0; test < HEED_TEST_COUNT; test++) {
            const table_line *line = &analysis->lines[property][test];
            const trend *found = &line->found;
            if (line->obstacle[0])
                continue;
            fprintf(statistics, "%s,%s,%zu", HEED_PROPERTY_NAMES[property], TEST_NAMES[test],
                    line->sets);
            write_numbers(statistics,
                          (double[]){found->rho.value, found->rho.p, found->tau.value, found->tau.p,
                                     found->intercept.value, found->intercept.p, found->slope.value,
                                     found->slope.p, found->r2},
                          9);
            fprintf(slopes, "%s,%s", HEED_PROPERTY_NAMES[property], TEST_NAMES[test]);
            write_numbers(slopes,
                          (double[]){found->slope.value, found->slope_interval.low,
                                     found->slope_interval.high},
                          3);
        }
}

static void write_accuracy(FILE *stream, const heed_result *result, heed_test test,
                           const char *network, double accuracy) {
    if (isnan(accuracy))
        return;
    const double trials = result->trials[test];
    const interval bounds =
        isnan(trials) ? (interval){NAN, NAN} : binomial_interval(accuracy, trials);
    table_write_text(stream, result->set);
    fprintf(stream, ",%s,%s", TEST_NAMES[test], network);
    write_numbers(stream, (double[]){accuracy, trials, bounds.low, bounds.high}, 4);
}

static void write_accuracies(result_list results, FILE *stream) {
    fputs("set,test,network,accuracy,trials,low,high\n", stream);
    for (const heed_result *result = results.rows; result < results.rows + results.count; result++)
        for (heed_test test = 0; test < HEED_TEST_COUNT; test++) {
            write_accuracy(stream, result, test, "base", result->base[test]);
            write_accuracy(stream, result, test, "attended", result->accuracy[test]);
        }
}

heed_status analysis_write(const gain_analysis *analysis, const char *folder, heed_error *error) {
    SCOPED_ARENA(scratch);
    output_file *statistics, *slopes, *accuracies;
    TRY(output_open(&scratch, path_join(folder, STATISTICS_FILE).text, &statistics, error));
    TRY(output_open(&scratch, path_join(folder, SLOPES_FILE).text, &slopes, error));
    TRY(output_open(&scratch, path_join(folder, ACCURACIES_FILE).text, &accuracies, error));
    write_trends(analysis, statistics->stream, slopes->stream);
    write_accuracies(analysis->results, accuracies->stream);
    TRY(output_commit(statistics, error));
    TRY(output_commit(slopes, error));
    return output_commit(accuracies, error);
}
