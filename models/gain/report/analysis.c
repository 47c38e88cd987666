#include "models/gain/report/analysis.h"

#include "engine/core/progress.h"
#include "models/gain/sets/task_sets.h"

#include <gsl/gsl_statistics.h>
#include <math.h>
#include <string.h>

double regressor(const heed_result *result, heed_property property) {
    const double value = result->properties[property];
    return property == HEED_SIZE ? log2(value) : value;
}

bool has_baselines(result_list results) {
    return has_network(results, HEED_ALL_CLASSES) || has_network(results, HEED_OFFSET);
}

bool has_paired_changes(result_list results) {
    bool any = false;
    for (size_t i = 0; i < results.count; i++)
        any |= !isnan(results.rows[i].changes[HEED_IN_SET].low);
    return any;
}

bool has_detection(result_list results) {
    return !isnan(mean_measure(results, HEED_ATTENDED, HEED_HIT_RATE));
}

bool is_covarying(const heed_result *result) {
    return strcasecmp(result->group, COVARYING_GROUP) == 0;
}

/* A spread this small is the rounding of the file's digits. */
static bool is_constant(const double *values, size_t count) {
    return gsl_stats_max(values, 1, count) - gsl_stats_min(values, 1, count) < 1e-8;
}

static bool has_gap(const double *values, size_t count) {
    return isnan(gsl_stats_max(values, 1, count));
}

static void find_obstacle(paired_sample sample, heed_property property, heed_test test,
                          size_t needed, char *text) {
    const size_t room = OBSTACLE_SIZE;
    const char *name = heed_property_names[property];
    if (sample.count < needed)
        snprintf(text, room, "the group has too few sets: %zu, where %zu are needed", sample.count,
                 needed);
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

static heed_status analyse_line(result_list results, heed_network reference, heed_property property,
                                heed_test test, uint64_t seed, table_line *line,
                                heed_error *error) {
    SCOPED_ARENA(scratch);
    double *x = ARENA_NEW(&scratch, double, results.count);
    double *y = ARENA_NEW(&scratch, double, results.count);
    TRY(arena_check(&scratch, error));
    for (const heed_result *result = results.rows; result < results.rows + results.count; result++)
        if (group_property(result->group) == property) {
            x[line->sets] = regressor(result, property);
            y[line->sets++] =
                result->accuracy[test] - result->measures[reference][HEED_ACCURACY_IN + test];
        }
    const paired_sample sample = {x, y, line->sets};
    find_obstacle(sample, property, test, FEWEST_FOR_A_TREND, line->obstacle);
    random_stream stream = random_open(seed, "bootstrap", property * HEED_TEST_COUNT + test);
    return line->obstacle[0] ? HEED_OK : measure_trend(sample, &stream, &line->found, error);
}

static heed_status analyse_jointly(result_list results, heed_test test, joint_fit *fit,
                                   heed_error *error) {
    SCOPED_ARENA(scratch);
    double *x = arena_allocate(&scratch, results.count, HEED_PROPERTY_COUNT * sizeof(double));
    double *y = ARENA_NEW(&scratch, double, results.count);
    TRY(arena_check(&scratch, error));
    for (const heed_result *result = results.rows; result < results.rows + results.count; result++)
        if (is_covarying(result)) {
            for (heed_property property = 0; property < HEED_PROPERTY_COUNT; property++)
                x[property * results.count + fit->sets] = regressor(result, property);
            y[fit->sets++] = accuracy_change(result, test);
        }
    regression_sample sample = {.y = y, HEED_PROPERTY_COUNT, fit->sets};
    for (heed_property property = 0; property < HEED_PROPERTY_COUNT; property++) {
        sample.x[property] = x + property * results.count;
        find_obstacle((paired_sample){sample.x[property], y, fit->sets}, property, test,
                      HEED_PROPERTY_COUNT + 2, fit->obstacle);
        if (fit->obstacle[0])
            return HEED_OK;
        fit->means[property] = gsl_stats_mean(sample.x[property], 1, fit->sets);
    }
    TRY(regress(sample, &fit->found, error));
    if (fit->found.collinear)
        stpcpy(fit->obstacle, "one property follows from the others");
    return HEED_OK;
}

/* A mistyped group would otherwise drop its set from the others' statistics unseen. */
static void report_other_groups(result_list results, const char *path,
                                const heed_runtime *runtime) {
    size_t count = 0;
    const heed_result *example = NULL;
    for (const heed_result *result = results.rows; result < results.rows + results.count; result++)
        if (group_property(result->group) == HEED_PROPERTY_COUNT && !is_covarying(result) &&
            count++ == 0)
            example = result;
    if (example && count < results.count)
        notify(
            runtime,
            "%s: the statistics leave out %zu of the sets, such as '%s', whose group '%s' is not "
            "difficulty, size, similarity or " COVARYING_GROUP,
            path, count, example->set, example->group);
}

heed_status analyse(result_list results, const char *path, uint64_t seed,
                    const heed_runtime *runtime, gain_analysis *analysis, heed_error *error) {
    *analysis = (gain_analysis){.results = results};
    report_other_groups(results, path, runtime);
    for (heed_test test = 0; test < HEED_TEST_COUNT; test++) {
        const joint_fit *fit = &analysis->joint[test];
        TRY(analyse_jointly(results, test, &analysis->joint[test], error));
        if (fit->sets > 0 && fit->obstacle[0])
            notify(runtime, "%s: no regression for accuracy_%s: %s", path, TEST_NAMES[test],
                   fit->obstacle);
    }
    for (heed_property property = 0; property < HEED_PROPERTY_COUNT; property++) {
        const char *told = "";
        for (heed_test test = 0; test < HEED_TEST_COUNT; test++) {
            table_line *line = &analysis->lines[property][test];
            TRY(analyse_line(results, HEED_BASE, property, test, seed, line, error));
            for (heed_network baseline = HEED_ALL_CLASSES; baseline < HEED_NETWORK_COUNT;
                 baseline++)
                TRY(analyse_line(results, baseline, property, test, seed,
                                 &analysis->beyond[baseline][property][test], error));
            if (line->sets > 0 && line->obstacle[0] && strcmp(line->obstacle, told) != 0)
                notify(runtime, "%s: no statistics for %s: %s", path, heed_property_names[property],
                       line->obstacle);
            told = line->obstacle;
        }
    }
    return HEED_OK;
}
