/* The report's charts. */
#ifndef HEED_MODELS_GAIN_REPORT_FIGURES_H
#define HEED_MODELS_GAIN_REPORT_FIGURES_H

#include "io/plot/chart.h"
#include "models/gain/report/analysis.h"

#define FIGURE_WIDTH 7.2 /* inches: two columns of a journal */

typedef struct {
    const char *title, *colour, *pale;
    int marker; /* gnuplot's point type; they differ, for print without colour */
} test_style;

extern const test_style TEST_STYLES[HEED_TEST_COUNT];

static inline double marker_size(size_t sets) {
    return sets <= 200 ? 0.45 : sets <= 2000 ? 0.25 : 0.12;
}

/* Makes the range hold the change in accuracy, and with `bars` its interval. */
void widen_to_change(interval *range, const heed_result *result, heed_test test, bool bars);

/* The paper's Figure 2: the change in accuracy against a set's properties. */

typedef struct {
    heed_property property;
    bool covarying; /* it shows that group, and not the property's own */
} property_panel;

typedef struct {
    property_panel panels[HEED_PROPERTY_COUNT];
    size_t count; /* 0 if there is no such figure */
    bool bars;
} figure_2;

figure_2 plan_figure_2(result_list results);

bool figure_2_shows(const figure_2 *plan, const heed_result *result);

heed_status draw_figure_2(arena *owner, const gain_analysis *analysis, const figure_2 *plan,
                          chart **figure, heed_error *error);

enum { MOST_NAMED_SETS = 50 };

/* Base against attended: a row for each set, or a point if there are too many to name. */
heed_status draw_comparison(arena *owner, result_list sets, chart **figure, heed_error *error);

/* Appends an SVG of the set's learning curve, if the run has one. */
heed_status draw_curve(const char *run, const char *set, buffer *svg, heed_error *error);

#endif
