#include "models/gain/report/figures.h"

#include "engine/core/numbers.h"
#include "io/formats/table.h"
#include "io/plot/chart.h"
#include "models/gain/gain_file.h"
#include "models/gain/gain_shape.h"

#include <math.h>

/* Figure 2 */

typedef struct {
    heed_property property;
    enum { OWN_GROUP, COVARYING_SETS, ALL_SETS } sets;
} panel;

static bool is_shown(panel view, const heed_result *result, heed_test test) {
    return (view.sets == OWN_GROUP ? group_property(result->group) == view.property
                                   : view.sets == ALL_SETS || is_covarying(result)) &&
           !isnan(regressor(result, view.property)) && !isnan(accuracy_change(result, test));
}

/* The binomial interval of the attended accuracy, less the base. */
static interval change_interval(const heed_result *result, heed_test test) {
    const double accuracy = result->accuracy[test], base = result->base[test];
    const interval bounds = isnan(result->trials[test])
                                ? (interval){accuracy, accuracy}
                                : binomial_interval(accuracy, result->trials[test]);
    return (interval){bounds.low - base, bounds.high - base};
}

/* Writes the blocks $in and $out, with x, change and its interval; returns the range of x. */
static interval write_points(FILE *script, result_list results, panel view) {
    interval range = {INFINITY, -INFINITY};
    for (heed_test test = 0; test < HEED_TEST_COUNT; test++) {
        fprintf(script, "$%s << END\nNaN NaN NaN NaN\n", TEST_NAMES[test]); /* never empty */
        for (const heed_result *result = results.rows; result < results.rows + results.count;
             result++) {
            if (!is_shown(view, result, test))
                continue;
            const double x = regressor(result, view.property);
            const interval bounds = change_interval(result, test);
            fprintf(script, "%.9g %.9g %.9g %.9g\n", x, accuracy_change(result, test), bounds.low,
                    bounds.high);
            chart_widen(&range, x);
        }
        fputs("END\n", script);
    }
    return range;
}

/* The covarying group's is the regression's, with the other properties at their means. */
static bool find_line(const gain_analysis *analysis, panel view, heed_test test, double *intercept,
                      double *slope) {
    if (view.sets == OWN_GROUP) {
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
    return view.sets == COVARYING_SETS && !fit->obstacle[0];
}

static void draw_panel(FILE *script, const gain_analysis *analysis, panel view) {
    static const char *const AXES[] = {"Difficulty", "Size (log scale)", "Similarity"};
    static const char *const SERIES[] = {"In set", "Out of set"};
    static const char *const COLOURS[] = {CHART_BLUE, CHART_ORANGE};
    static const char *const PALE_COLOURS[] = {"'#B3D5E8'", "'#F2CFB3'"};
    static const int MARKERS[] = {7, 9}; /* circles and triangles, for print without colour */
    const interval range = write_points(script, analysis->results, view);
    chart_set_range(script, "x", range, 0.06);
    fprintf(script, "set xlabel '%s'\n", AXES[view.property]);
    if (view.property == HEED_SIZE)
        fprintf(script, "set xtics ()\nset for [i=0:10] xtics add (sprintf('%%d', 2**i) i)\n");
    else
        fprintf(script, "set xtics %g\n", chart_tic_step(range));

    fputs("plot 0 linecolor '#BBBBBB' notitle", script);
    for (heed_test test = 0; test < HEED_TEST_COUNT; test++)
        fprintf(script, ", $%s using 1:3:(0):($4-$3) with vectors nohead linecolor %s notitle",
                TEST_NAMES[test], PALE_COLOURS[test]);
    for (heed_test test = 0; test < HEED_TEST_COUNT; test++) {
        double intercept, slope;
        fprintf(script,
                ", $%s using 1:2 with points pointtype %d pointsize 0.45 linecolor %s title '%s'",
                TEST_NAMES[test], MARKERS[test], COLOURS[test], SERIES[test]);
        if (find_line(analysis, view, test, &intercept, &slope))
            fprintf(script, ", %.9g + %.9g * x dashtype 2 linewidth 1.5 linecolor %s notitle",
                    intercept, slope, COLOURS[test]);
    }
    fputs("\nunset key\nunset ylabel\nset format y ''\n", script);
}

/* A panel for each group that has points. With none, the covarying sets against each property;
 * or else all the sets against their size. */
static size_t choose_panels(result_list results, panel panels[HEED_PROPERTY_COUNT]) {
    size_t count = 0;
    for (unsigned sets = OWN_GROUP; sets < ALL_SETS && count == 0; sets++)
        for (heed_property property = 0; property < HEED_PROPERTY_COUNT; property++) {
            bool shown = false;
            for (size_t i = 0; i < results.count; i++)
                shown |= is_shown((panel){property, sets}, &results.rows[i], HEED_IN_SET);
            if (shown)
                panels[count++] = (panel){property, sets};
        }
    if (count == 0)
        panels[count++] = (panel){HEED_SIZE, ALL_SETS};
    return count;
}

heed_status draw_figure_2(const gain_analysis *analysis, const char *stem, heed_error *error) {
    const result_list results = analysis->results;
    panel panels[HEED_PROPERTY_COUNT];
    const size_t count = choose_panels(results, panels);
    interval changes = {0, 0};
    for (size_t view = 0; view < count; view++)
        for (size_t i = 0; i < results.count; i++)
            for (heed_test test = 0; test < HEED_TEST_COUNT; test++)
                if (is_shown(panels[view], &results.rows[i], test)) {
                    chart_widen(&changes, change_interval(&results.rows[i], test).low);
                    chart_widen(&changes, change_interval(&results.rows[i], test).high);
                }

    SCOPED_ARENA(scratch);
    chart *figure;
    TRY(chart_create(&scratch, 7.2, 2.8, &figure, error));
    chart_set_range(figure->script, "y", changes, 0.04);
    fprintf(figure->script,
            "set multiplot layout 1,%zu margins 0.11,0.985,0.2,0.9 spacing 0.03\n"
            "set key at screen 0.55,0.99 center top vertical maxrows 1 reverse Left samplen 1\n"
            "set xtics offset 0,0.3\nset xlabel offset 0,0.5\n"
            "set ylabel 'Change in accuracy' offset 1,0\n",
            count);
    for (size_t view = 0; view < count; view++)
        draw_panel(figure->script, analysis, panels[view]);
    fputs("unset multiplot\n", figure->script);
    return chart_save(figure, stem, error);
}

/* One set */

static heed_status draw_curve(FILE *script, const char *path, heed_error *error) {
    SCOPED_ARENA(scratch);
    table sheet;
    TRY(table_read(&scratch, path, (const char *[]){"epoch", "training_loss", "holdout_loss", NULL},
                   &sheet, error));
    double training = NAN, holdout = NAN;
    interval losses = {INFINITY, -INFINITY};
    fputs("$curve << END\n", script);
    for (size_t i = 0; i < sheet.row_count; i++) {
        TRY(table_number(&sheet, &sheet.rows[i], "training_loss", &training, error));
        TRY(table_number(&sheet, &sheet.rows[i], "holdout_loss", &holdout, error));
        fprintf(script, "%zu %g %g\n", i + 1, training, holdout);
        chart_widen(&losses, training);
        chart_widen(&losses, holdout);
    }
    const interval epochs = {0, (double)sheet.row_count};
    const char *style = sheet.row_count < 4 ? "linespoints pointtype 7 pointsize 0.4" : "lines";
    fputs("END\n", script);
    chart_set_range(script, "y", losses, 0.05);
    fprintf(script,
            "set lmargin at screen 0.09; set rmargin at screen 0.36\n"
            "set title 'Loss by epoch'; set key top right samplen 1.5\n"
            "set xrange [0:%g]; set xtics %g; set ytics %g\n"
            "plot $curve using 1:2 with %s linewidth 2 linecolor " CHART_GREY " title 'training'",
            epochs.high, fmax(1, chart_tic_step(epochs)), chart_tic_step(losses), style);
    if (!isnan(holdout))
        fprintf(script,
                ", $curve using 1:3 with %s linewidth 2 linecolor " CHART_BLUE " title 'hold-out'",
                style);
    fputs("\nunset key\n", script);
    return HEED_OK;
}

/* Cells in reading order, each a sum of `terms` gains, coloured by their mean's distance from 1. */
static void draw_map(FILE *script, const float *sums, size_t terms, size_t rows, size_t columns) {
    double reach = 1e-4;
    fputs("$map << END\n", script);
    for (size_t cell = 0; cell < rows * columns; cell++) {
        const double mean = sums[cell] / (double)terms;
        fprintf(script, "%.5g%c", mean, (cell + 1) % columns ? ' ' : '\n');
        reach = fmax(reach, fabs(mean - 1));
    }
    fprintf(script,
            "END\nset xrange [-0.5:%zu.5]; set yrange [%zu.5:-0.5]\n"
            "set cbrange [%.6g:%.6g]; set cbtics %g offset -0.5,0\nplot $map matrix with image "
            "pixels\n",
            columns - 1, rows - 1, 1 - reach, 1 + reach,
            chart_tic_step((interval){-reach, 0.7 * reach}));
}

/* Means along the axes that the gain does not have would be flat, and are left out. */
static heed_status draw_gain(FILE *script, const float *gain, array_shape shape,
                             heed_error *error) {
    SCOPED_ARENA(scratch);
    const size_t channels = shape.sizes[CHANNEL_AXIS], positions = shape_count(shape) / channels;
    float *by_position = ARENA_NEW(&scratch, float, positions);
    float *by_channel = ARENA_NEW(&scratch, float, channels);
    TRY(arena_check(&scratch, error));
    gain_collapse(HEED_GAIN_POSITION, shape, gain, by_position);
    gain_collapse(HEED_GAIN_CHANNEL, shape, gain, by_channel);
    fputs("set palette defined (0 '#2166AC', 1 '#F7F7F7', 2 '#B2182B') maxcolors 33\n"
          "set border 15; unset xtics; unset ytics\n"
          "set lmargin at screen 0.40; set rmargin at screen 0.57\n"
          "set title 'Mean gain by position'\n",
          script);
    if (positions > 1)
        draw_map(script, by_position, channels, shape.sizes[HEIGHT_AXIS], shape.sizes[WIDTH_AXIS]);
    if (channels == 1)
        return HEED_OK;
    size_t rows = 1;
    while (channels % (2 * rows) == 0 && 8 * rows * rows <= channels)
        rows *= 2;
    fprintf(script,
            "set lmargin at screen 0.70; set rmargin at screen 0.91\n"
            "set title 'Mean gain by channel'; set ytics () nomirror out\n"
            "set for [row=0:%zu:%zu] ytics add (sprintf('%%d', row * %zu) row)\n",
            rows - 1, divide_up(rows, 4), channels / rows);
    draw_map(script, by_channel, positions, rows, channels / rows);
    return HEED_OK;
}

heed_status draw_set(const char *run, const char *set, buffer *svg, heed_error *error) {
    const set_paths paths = paths_of_set(set);
    const file_path gain_path = path_join(run, paths.gain.text);
    const file_path curve_path = path_join(run, paths.curve.text);
    if (!path_exists(gain_path.text))
        return HEED_OK;
    SCOPED_ARENA(scratch);
    chart *figure;
    array_shape shape;
    float *gain;
    TRY(gain_read_stored(&scratch, gain_path.text, &shape, &gain, error));
    TRY(chart_create(&scratch, 8.4, 2, &figure, error));
    fputs("set multiplot\nset bmargin at screen 0.13; set tmargin at screen 0.84\n",
          figure->script);
    if (path_exists(curve_path.text))
        TRY(draw_curve(figure->script, curve_path.text, error));
    TRY(draw_gain(figure->script, gain, shape, error));
    fputs("unset multiplot\n", figure->script);
    return chart_draw(figure, CHART_SVG, svg, error);
}
