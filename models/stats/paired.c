#include "models/stats/paired.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

/* Whether the score test keeps the hypothesis that the true change is `change`. */
static bool is_plausible(double gained, double lost, double trials, double change) {
    /* The most likely share lost, given that change, is a root of 2x² + bx + c. */
    const double b = (2 - gained + lost) * change - gained - lost,
                 c = -lost * change * (1 - change);
    const double likeliest = (sqrt(fmax(0, b * b - 8 * c)) - b) / 4;
    const double variance = (2 * likeliest + change * (1 - change)) / trials;
    const double z = gsl_cdf_ugaussian_Pinv(0.975), distance = gained - lost - change;
    return distance * distance <= z * z * variance;
}

/* Bisects between the observed change, which is plausible, and `outside`. */
static double find_bound(double gained, double lost, double trials, double outside) {
    double inside = gained - lost;
    for (int step = 0; step < 50; step++) {
        const double middle = (inside + outside) / 2;
        *(is_plausible(gained, lost, trials, middle) ? &inside : &outside) = middle;
    }
    return inside;
}

interval paired_interval(double gained, double lost, double trials) {
    return (interval){find_bound(gained, lost, trials, -1), find_bound(gained, lost, trials, 1)};
}

double mcnemar_p(double gained, double lost) {
    if (gained == lost)
        return 1;
    return fmin(
        1, 2 * gsl_cdf_binomial_P((unsigned)fmin(gained, lost), 0.5, (unsigned)(gained + lost)));
}
