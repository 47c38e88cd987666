/* The report's charts. */
#ifndef HEED_MODELS_GAIN_REPORT_FIGURES_H
#define HEED_MODELS_GAIN_REPORT_FIGURES_H

#include "models/gain/report/analysis.h"

/* The paper's Figure 2, as STEM.svg and STEM.pdf. */
heed_status draw_figure_2(const gain_analysis *analysis, const char *stem, heed_error *error);

/* Appends an SVG of the set's learning curve, and of its gain by position and by channel. Appends
 * nothing if the run has no gain for the set. */
heed_status draw_set(const char *run, const char *set, buffer *svg, heed_error *error);

#endif
