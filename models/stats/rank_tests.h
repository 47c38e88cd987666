/* Spearman's and Kendall's correlations, with two-sided tests. GSL has neither τ nor the tests. */
#ifndef HEED_MODELS_STATS_RANK_TESTS_H
#define HEED_MODELS_STATS_RANK_TESTS_H

#include "engine/core/error.h"

#include <stddef.h>

/* Up to this many pairs, every pairing can be tried. */
enum { SMALL_SAMPLE = 9 };

/* Values this close are tied: equal changes in accuracy differ by the rounding of their terms. */
#define RESOLUTION 1e-10

/* An exact p is twice the smaller tail over all pairings of x with y, as in SciPy's
 * permutation_test. It is known for a small sample, and for a perfect order of any length. */
typedef struct {
    double rho, exact_rho_p; /* of mid-ranks; the p is NaN where it is not known */
    double tau, tau_p;       /* τ-b; past a small sample, the asymptotic, tie-corrected test */
} rank_correlation;

/* Of three pairs or more, in which neither x nor y is constant. */
heed_status correlate_ranks(const double *x, const double *y, size_t count, rank_correlation *found,
                            heed_error *error);

#endif
