/* Curves of estimates, as parts of a gnuplot script. */
#ifndef HEED_MODELS_DBM_PICTURES_PLOT_H
#define HEED_MODELS_DBM_PICTURES_PLOT_H

#include "io/plot/chart.h"
#include "models/dbm/score/estimate.h"

/* The title is heed's own text. */
typedef struct {
    const char *colour, *title;
    int mark; /* gnuplot's point type */
} dbm_look;

typedef struct {
    dbm_look look;
    size_t count;
    double x[HEED_DBM_MAX_SWEEP_VALUES];
    heed_dbm_estimate y[HEED_DBM_MAX_SWEEP_VALUES];
} dbm_curve;

/* A measure at one checkpoint of `count` scores, against x (count). */
dbm_curve dbm_curve_across(const heed_dbm_scores *scores, const double *x, size_t count,
                           size_t checkpoint, dbm_measure measure);

/* Plots a panel of curves with their intervals. Dashes mark `chance`, unless it is NaN. */
void dbm_plot(FILE *script, const dbm_curve *curves, size_t count, double chance);

#endif
