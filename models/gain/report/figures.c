#include "models/gain/report/figures.h"

#include "engine/core/numbers.h"
#include "models/gain/sets/task_sets.h"

#include <math.h>

const test_style TEST_STYLES[] = {{"In set", CHART_BLUE, "'#B3D5E8'", 7},
                                  {"Out of set", CHART_ORANGE, "'#F2CFB3'", 9}};

/* With more sets in a panel, their bars would merge. */
enum { MOST_BARS = 200 };

static bool is_shown(property_panel view, const heed_result *result, heed_test test) {
    return (view.covarying ? is_covarying(result)
                           : group_property(result->group) == view.property) &&
           !isnan(regressor(result, view.property)) && !isnan(accuracy_change(result, test));
}

/* A panel for each group that has points enough for a trend. With none, the covarying sets against
 * each property. */
figure_2 plan_figure_2(result_list results) {
    figure_2 plan = {0};
    size_t most = 0;
    for (int covarying = 0; covarying <= 1 && plan.count == 0; covarying++)
        for (heed_property property = 0; property < HEED_PROPERTY_COUNT; property++) {
            const property_panel view = {property, covarying};
            size_t points = 0;
            for (size_t i = 0; i < results.count; i++)
                points += is_shown(view, &results.rows[i], HEED_IN_SET);
            if (points >= FEWEST_FOR_A_TREND)
                plan.panels[plan.count++] = view;
            most = max_size(most, points);
        }
    plan.bars = most <= MOST_BARS && has_paired_changes(results);
    return plan;
}

bool figure_2_shows(const figure_2 *plan, const heed_result *result) {
    bool shown = false;
    for (size_t i = 0; i < plan->count; i++)
        shown |= is_shown(plan->panels[i], result, HEED_IN_SET);
    return shown;
}

void widen_to_change(interval *range, const heed_result *result, heed_test test, bool bars) {
    chart_widen(range, accuracy_change(result, test));
    if (bars) {
        chart_widen(range, result->changes[test].low);
        chart_widen(range, result->changes[test].high);
    }
}

/* Writes the blocks $in and $out, with x, change and its interval; returns the range of x. */
static interval write_points(FILE *script, result_list results, property_panel view) {
    interval range = {INFINITY, -INFINITY};
    for (heed_test test = 0; test < HEED_TEST_COUNT; test++) {
        fprintf(script, "$%s << END\nNaN NaN NaN NaN\n", TEST_NAMES[test]); /* never empty */
        for (const heed_result *result = results.rows; result < results.rows + results.count;
             result++) {
            if (!is_shown(view, result, test))
                continue;
            const double x = regressor(result, view.property);
            const heed_paired_change bounds = result->changes[test];
            fprintf(script, "%.9g %.9g %.9g %.9g\n", x, accuracy_change(result, test), bounds.low,
                    bounds.high);
            chart_widen(&range, x);
        }
        fputs("END\n", script);
    }
    return range;
}

/* The covarying group's is the regression's, with the other properties at their means. */
static bool find_line(const gain_analysis *analysis, property_panel view, heed_test test,
                      double *intercept, double *slope) {
    if (!view.covarying) {
        const table_line *line = &analysis->lines[view.property][test];
        *intercept = line->found.intercept.value;
        *slope = line->found.slope.value;
        return !line->obstacle[0];
    }
    const joint_fit *fit = &analysis->joint[test];
    *intercept = fit->found.intercept.estimate.value;
    *slope = fit->found.slopes[view.property].estimate.value;
    for (heed_property other = 0; other < HEED_PROPERTY_COUNT; other++)
        if (other != view.property)
            *intercept += fit->found.slopes[other].estimate.value * fit->means[other];
    return !fit->obstacle[0];
}

/* Powers of two, or where too few of them are in the range, its ends and middle. */
static void set_size_tics(FILE *script, interval range) {
    const bool wide = range.high - range.low >= 2;
    fputs("set xtics ()\n", script);
    for (int i = 0; i <= (wide ? 10 : 2); i++) {
        const double size = round(exp2(wide ? i : range.low + (range.high - range.low) * i / 2));
        fprintf(script, "set xtics add ('%g' %.9g)\n", size, log2(size));
    }
}

static void draw_panel(FILE *script, const gain_analysis *analysis, property_panel view,
                       bool bars) {
    static const char *const AXES[] = {"Difficulty", "Size (log scale)", "Similarity"};
    const interval range = write_points(script, analysis->results, view);
    chart_set_range(script, "x", range, 0.06);
    fprintf(script, "set xlabel '%s'\n", AXES[view.property]);
    if (view.property == HEED_SIZE)
        set_size_tics(script, range);
    else
        fprintf(script, "set xtics %g\n", chart_tic_step(range));

    fputs("plot 0 linecolor '#BBBBBB' notitle", script);
    for (heed_test test = 0; test < HEED_TEST_COUNT && bars; test++)
        fprintf(script, ", $%s using 1:3:(0):($4-$3) with vectors nohead linecolor %s notitle",
                TEST_NAMES[test], TEST_STYLES[test].pale);
    for (heed_test test = 0; test < HEED_TEST_COUNT; test++) {
        const test_style *style = &TEST_STYLES[test];
        double intercept, slope;
        fprintf(
            script, ", $%s using 1:2 with points pointtype %d pointsize %g linecolor %s notitle",
            TEST_NAMES[test], style->marker, marker_size(analysis->results.count), style->colour);
        fprintf(script, ", keyentry with points pointtype %d pointsize %g linecolor %s title '%s'",
                style->marker, marker_size(1), style->colour, style->title);
        if (find_line(analysis, view, test, &intercept, &slope))
            fprintf(script, ", %.9g + %.9g * x dashtype 2 linewidth 1.5 linecolor %s notitle",
                    intercept, slope, style->colour);
    }
    fputs("\nunset key\nunset ylabel\nset format y ''\n", script);
}

heed_status draw_figure_2(arena *owner, const gain_analysis *analysis, const figure_2 *plan,
                          chart **figure, heed_error *error) {
    const result_list results = analysis->results;
    interval changes = {0, 0};
    for (size_t i = 0; i < results.count; i++)
        for (heed_test test = 0; test < HEED_TEST_COUNT; test++)
            if (figure_2_shows(plan, &results.rows[i]))
                widen_to_change(&changes, &results.rows[i], test, plan->bars);

    TRY(chart_create(owner, FIGURE_WIDTH, 2.8, figure, error));
    FILE *script = (*figure)->script;
    chart_set_range(script, "y", changes, 0.04);
    fprintf(script,
            "set multiplot layout 1,%zu margins 0.11,0.985,0.2,0.9 spacing 0.03\n"
            "set key at screen 0.55,0.99 center top vertical maxrows 1 reverse Left samplen 1\n"
            "set xtics offset 0,0.3\nset xlabel offset 0,0.5\n"
            "set ylabel 'Change in accuracy' offset 1,0\n",
            plan->count);
    for (size_t i = 0; i < plan->count; i++)
        draw_panel(script, analysis, plan->panels[i], plan->bars);
    fputs("unset multiplot\n", script);
    return HEED_OK;
}
