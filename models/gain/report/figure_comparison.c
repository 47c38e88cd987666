/* Base against attended, for sets that are known by their names. */
#include "engine/core/numbers.h"
#include "models/gain/report/figures.h"

#include <string.h>
#include <unistr.h>
#include <uniwidth.h>

enum { LABEL_COLUMNS = 24 };

/* In inches. */
static const double ROW_HEIGHT = 0.2, COLUMN_WIDTH = 0.075, ABOVE_ROWS = 0.55, BELOW_ROWS = 0.5;

/* A set of all the classes has none outside it. */
static heed_test count_tests(result_list sets) {
    return isnan(mean_measure(sets, HEED_ATTENDED, HEED_ACCURACY_OUT)) ? HEED_OUT_OF_SET
                                                                       : HEED_TEST_COUNT;
}

/* Writes the blocks $in and $out, with the row, both accuracies, and the change's interval. */
static void write_points(FILE *script, result_list sets) {
    for (heed_test test = 0; test < HEED_TEST_COUNT; test++) {
        fprintf(script, "$%s << END\n", TEST_NAMES[test]);
        for (size_t i = 0; i < sets.count; i++) {
            const heed_result *set = &sets.rows[i];
            fprintf(script, "%zu %.9g %.9g %.9g %.9g\n", i, set->base[test], set->accuracy[test],
                    set->changes[test].low, set->changes[test].high);
        }
        fputs("END\n", script);
    }
}

/* At least a tenth wide, so that a small change looks small. */
static interval accuracy_range(result_list sets, heed_test test) {
    interval range = {INFINITY, -INFINITY};
    for (size_t i = 0; i < sets.count; i++) {
        chart_widen(&range, sets.rows[i].base[test]);
        chart_widen(&range, sets.rows[i].accuracy[test]);
    }
    chart_widen(&range, fmax(0, range.high - 0.1));
    chart_widen(&range, range.low + 0.1);
    return range;
}

static void set_axis(FILE *script, const char *axis, interval range) {
    chart_set_range(script, axis, range, 0.07);
    const interval roomy = {0, 1.3 * (range.high - range.low)}; /* three panels share the width */
    fprintf(script, "set %stics %g\n", axis, chart_tic_step(roomy));
}

/* A point for each set */

static void draw_points(FILE *script, result_list sets) {
    const heed_test tests = count_tests(sets);
    fprintf(script,
            "set multiplot layout 1,%u margins 0.1,0.98,0.15,0.91 spacing 0.12\n"
            "set xlabel 'Base accuracy' offset 0,0.5\n"
            "set ylabel 'Attended accuracy' offset 1,0\n",
            tests);
    for (heed_test test = 0; test < tests; test++) {
        const test_style *style = &TEST_STYLES[test];
        set_axis(script, "x", accuracy_range(sets, test));
        set_axis(script, "y", accuracy_range(sets, test));
        fprintf(
            script,
            "set title '%s'\nplot x linecolor '#BBBBBB', $%s using 2:3 with points pointtype %d "
            "pointsize %g linecolor %s\n",
            style->title, TEST_NAMES[test], style->marker, marker_size(sets.count), style->colour);
    }
}

/* A row for each set */

static size_t columns_of(const uint8_t *text, const uint8_t *end) {
    return (size_t)u8_width(text, (size_t)(end - text), "UTF-8");
}

/* A long name loses its middle, since names often differ only in their ends. */
static file_path shorten(const char *name) {
    const uint8_t *start = (const uint8_t *)name, *end = start + strlen(name);
    if (columns_of(start, end) <= LABEL_COLUMNS)
        return path_format("%s", name);
    const uint8_t *head = start, *tail = end;
    while (columns_of(start, head) < LABEL_COLUMNS / 2)
        head = u8_next(&(ucs4_t){0}, head);
    while (columns_of(tail, end) < LABEL_COLUMNS / 2 - 1)
        tail = u8_prev(&(ucs4_t){0}, tail, start);
    return path_format("%.*s…%s", (int)(head - start), name, (const char *)tail);
}

/* Returns the columns of the longest name. */
static size_t name_rows(chart *figure, result_list sets) {
    size_t widest = 0;
    for (size_t i = 0; i < sets.count; i++) {
        const file_path name = shorten(sets.rows[i].set);
        fputs("set label ", figure->script);
        chart_write_text(figure, name.text);
        fprintf(figure->script, " at graph 0, first %zu right offset -0.7,0\n", i);
        widest = max_size(widest, (size_t)u8_strwidth((const uint8_t *)name.text, "UTF-8"));
    }
    return widest;
}

static void draw_accuracies(FILE *script, result_list sets, heed_test test) {
    const test_style *style = &TEST_STYLES[test];
    set_axis(script, "x", accuracy_range(sets, test));
    fprintf(script,
            "set title '%s'; set xlabel 'Accuracy'\n"
            "plot $%s using 2:1:($3-$2):(0) with vectors nohead linewidth 2 linecolor %s notitle, "
            "'' using 2:1 with points pointtype 6 pointsize 0.6 linecolor '#444444' title 'Base', "
            "'' using 3:1 with points pointtype %d pointsize 0.5 linecolor %s title 'Attended'\n"
            "unset label\n",
            style->title, TEST_NAMES[test], style->pale, style->marker, style->colour);
}

static void draw_changes(FILE *script, result_list sets, heed_test tests) {
    interval range = {-0.025, 0.025};
    for (size_t i = 0; i < sets.count; i++)
        for (heed_test test = 0; test < tests; test++)
            widen_to_change(&range, &sets.rows[i], test, true);
    set_axis(script, "x", range);
    fputs("set title 'Attended less base'; set xlabel 'Change in accuracy'; unset key\n"
          "set arrow from first 0, graph 0 to first 0, graph 1 nohead linecolor '#BBBBBB' "
          "back\nplot ",
          script);
    for (heed_test test = 0; test < tests; test++) {
        const test_style *style = &TEST_STYLES[test];
        const double dodge = 0.3 * ((double)test - (tests - 1) / 2.0);
        if (has_paired_changes(sets))
            fprintf(script, "$%s using 4:($1%+g):($5-$4):(0) with vectors nohead linecolor %s, ",
                    TEST_NAMES[test], dodge, style->colour);
        fprintf(script,
                "$%s using ($3-$2):($1%+g) with points pointtype %d pointsize 0.45 linecolor %s%s",
                TEST_NAMES[test], dodge, style->marker, style->colour,
                test + 1 < tests ? ", " : "\n");
    }
}

static void draw_rows(chart *figure, result_list sets) {
    FILE *script = figure->script;
    const heed_test tests = count_tests(sets);
    const double left = COLUMN_WIDTH * (double)(name_rows(figure, sets) + 3) / FIGURE_WIDTH;
    fprintf(script,
            "set multiplot layout 1,%u margins %g,0.975,%g,%g spacing 0.045\n"
            "set yrange [%zu-0.3:-0.7]; set ytics 1 scale 0; set format y ''; set border 1\n"
            "set grid ytics linetype 1 linewidth 0.5 linecolor '#E6E6E6'\n"
            "set xtics offset 0,0.3; set xlabel offset 0,0.6; set title offset 0,0.6\n"
            "set key at graph 0.5,1 center bottom vertical maxrows 1 reverse Left samplen 0.5 "
            "width -2\n",
            tests + 1, left, BELOW_ROWS / figure->height, 1 - ABOVE_ROWS / figure->height,
            sets.count);
    for (heed_test test = 0; test < tests; test++)
        draw_accuracies(script, sets, test);
    draw_changes(script, sets, tests);
}

heed_status draw_comparison(arena *owner, result_list sets, chart **figure, heed_error *error) {
    const bool named = sets.count <= MOST_NAMED_SETS;
    const double height =
        named ? ABOVE_ROWS + ROW_HEIGHT * (double)(sets.count + 1) + BELOW_ROWS : 3.6;
    TRY(chart_create(owner, FIGURE_WIDTH, height, figure, error));
    write_points((*figure)->script, sets);
    if (named)
        draw_rows(*figure, sets);
    else
        draw_points((*figure)->script, sets);
    fputs("unset multiplot\n", (*figure)->script);
    return HEED_OK;
}
