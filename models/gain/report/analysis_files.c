/* The analysis as CSV files. */
#include "engine/core/numbers.h"
#include "io/formats/table.h"
#include "models/gain/gain_file.h"
#include "models/gain/report/analysis.h"

static void write_numbers(FILE *stream, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        table_write_number(stream, numbers[i]);
    fputc('\n', stream);
}

#define TREND_COLUMNS "property,test,n,rho,rho_p,tau_b,tau_p,intercept,intercept_p,slope,slope_p,r2"

static void write_trend(FILE *stream, const table_line *line, heed_property property,
                        heed_test test) {
    const trend *found = &line->found;
    const tested_value tested[] = {found->rho, found->tau, found->intercept, found->slope};
    fprintf(stream, "%s,%s,%zu", heed_property_names[property], TEST_NAMES[test], line->sets);
    for (size_t i = 0; i < COUNT_OF(tested); i++) {
        table_write_number(stream, tested[i].value);
        table_write_number(stream, tested[i].p);
    }
    table_write_number(stream, found->r2);
}

static void write_trends(const gain_analysis *analysis, FILE *statistics, FILE *slopes) {
    fputs(TREND_COLUMNS "\n", statistics);
    fputs("property,test,slope,low,high\n", slopes);
    for (heed_property property = 0; property < HEED_PROPERTY_COUNT; property++)
        for (heed_test test = 0; test < HEED_TEST_COUNT; test++) {
            const table_line *line = &analysis->lines[property][test];
            const trend *found = &line->found;
            if (line->obstacle[0])
                continue;
            write_trend(statistics, line, property, test);
            fputc('\n', statistics);
            fprintf(slopes, "%s,%s", heed_property_names[property], TEST_NAMES[test]);
            write_numbers(slopes,
                          (double[]){found->slope.value, found->slope_interval.low,
                                     found->slope_interval.high},
                          3);
        }
}

static void write_accuracy(FILE *stream, const heed_result *result, heed_test test,
                           heed_network network) {
    const double accuracy = result->measures[network][HEED_ACCURACY_IN + test];
    if (isnan(accuracy))
        return;
    const double trials = result->trials[test];
    const interval bounds =
        isnan(trials) ? (interval){NAN, NAN} : binomial_interval(accuracy, trials);
    table_write_text(stream, result->set);
    fprintf(stream, ",%s,%s", TEST_NAMES[test], NETWORK_NAMES[network]);
    write_numbers(stream, (double[]){accuracy, trials, bounds.low, bounds.high}, 4);
}

static void write_accuracies(result_list results, FILE *stream) {
    fputs("set,test,network,accuracy,trials,low,high\n", stream);
    for (const heed_result *result = results.rows; result < results.rows + results.count; result++)
        for (heed_test test = 0; test < HEED_TEST_COUNT; test++)
            for (heed_network network = 0; network < HEED_NETWORK_COUNT; network++)
                write_accuracy(stream, result, test, network);
}

static heed_status write_baselines(const gain_analysis *analysis, const char *path,
                                   heed_error *error) {
    SCOPED_ARENA(scratch);
    output_file *output;
    TRY(output_open(&scratch, path, &output, error));
    fputs("baseline," TREND_COLUMNS ",low,high\n", output->stream);
    for (heed_network baseline = HEED_ALL_CLASSES; baseline < HEED_NETWORK_COUNT; baseline++)
        for (heed_property property = 0; property < HEED_PROPERTY_COUNT; property++)
            for (heed_test test = 0; test < HEED_TEST_COUNT; test++) {
                const table_line *line = &analysis->beyond[baseline][property][test];
                if (line->obstacle[0])
                    continue;
                fprintf(output->stream, "%s,", NETWORK_NAMES[baseline]);
                write_trend(output->stream, line, property, test);
                const interval bounds = line->found.slope_interval;
                write_numbers(output->stream, (double[]){bounds.low, bounds.high}, 2);
            }
    return output_commit(output, error);
}

static heed_status write_regression(const gain_analysis *analysis, const char *path,
                                    heed_error *error) {
    SCOPED_ARENA(scratch);
    output_file *output;
    TRY(output_open(&scratch, path, &output, error));
    fputs("test,term,n,estimate,standard_error,p,low,high,standardised,r2\n", output->stream);
    for (heed_test test = 0; test < HEED_TEST_COUNT; test++) {
        const joint_fit *fit = &analysis->joint[test];
        for (size_t term = 0; term <= HEED_PROPERTY_COUNT && !fit->obstacle[0]; term++) {
            const coefficient *found = term ? &fit->found.slopes[term - 1] : &fit->found.intercept;
            fprintf(output->stream, "%s,%s,%zu", TEST_NAMES[test],
                    term ? heed_property_names[term - 1] : "intercept", fit->sets);
            write_numbers(output->stream,
                          (double[]){found->estimate.value, found->standard_error,
                                     found->estimate.p, found->bounds.low, found->bounds.high,
                                     found->standardised, fit->found.r2},
                          7);
        }
    }
    return output_commit(output, error);
}

heed_status analysis_write(const gain_analysis *analysis, const char *folder, heed_error *error) {
    SCOPED_ARENA(scratch);
    output_file *statistics, *slopes, *accuracies;
    TRY(output_open(&scratch, path_join(folder, STATISTICS_FILE).text, &statistics, error));
    TRY(output_open(&scratch, path_join(folder, SLOPES_FILE).text, &slopes, error));
    TRY(output_open(&scratch, path_join(folder, ACCURACIES_FILE).text, &accuracies, error));
    write_trends(analysis, statistics->stream, slopes->stream);
    write_accuracies(analysis->results, accuracies->stream);
    if (has_baselines(analysis->results))
        TRY(write_baselines(analysis, path_join(folder, BASELINES_FILE).text, error));
    if (analysis->joint->sets > 0)
        TRY(write_regression(analysis, path_join(folder, REGRESSION_FILE).text, error));
    TRY(output_commit(statistics, error));
    TRY(output_commit(slopes, error));
    return output_commit(accuracies, error);
}
