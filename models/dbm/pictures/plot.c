#include "models/dbm/pictures/plot.h"

#include <math.h>

dbm_curve dbm_curve_across(const heed_dbm_scores *scores, const double *x, size_t count,
                           size_t checkpoint, dbm_measure measure) {
    dbm_curve curve = {.count = count};
    for (size_t i = 0; i < count; i++) {
        curve.x[i] = x[i];
        curve.y[i] = dbm_estimate_of(&scores[i].at[checkpoint], measure);
    }
    return curve;
}

void dbm_plot(FILE *script, const dbm_curve *curves, size_t count, double chance) {
    fputs("plot ", script);
    for (const dbm_curve *curve = curves; curve < curves + count; curve++)
        fprintf(script,
                "'-' with yerrorlines linecolor %s linewidth 1.5 pointtype %d pointsize 0.6 "
                "title '%s', ",
                curve->look.colour, curve->look.mark, curve->look.title);
    if (isnan(chance))
        fputs("NaN title ''\n", script);
    else
        fprintf(script, "%g with lines dashtype 2 linecolor " CHART_GREY " title ''\n", chance);
    for (const dbm_curve *curve = curves; curve < curves + count; curve++) {
        for (size_t i = 0; i < curve->count; i++) {
            const heed_dbm_estimate y = curve->y[i]; /* one image alone gives no interval */
            fprintf(script, "%g %.9g %.9g %.9g\n", curve->x[i], y.mean, fmin(y.low, y.mean),
                    fmax(y.high, y.mean));
        }
        fputs("e\n", script);
    }
}
