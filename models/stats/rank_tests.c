#include "models/stats/rank_tests.h"

#include "engine/core/arena.h"
#include "engine/core/numbers.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_errno.h>
#include <gsl/gsl_permutation.h>
#include <gsl/gsl_sf_gamma.h>
#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics.h>
#include <math.h>

typedef struct {
    size_t *order; /* (count): the values' indices, from the least value up */
    double
        *ranks; /* (count): mid-ranks from 1. Halves are exact, and so are their products' sums */
    /* Sums over the groups of tied values, where t is a group's size. */
    double pairs;      /* t(t − 1)/2 */
    double triples;    /* t(t − 1)(t − 2) */
    double spread;     /* t(t − 1)(2t + 5) */
    double log_orders; /* log t! */
} ranking;

static heed_status rank_values(arena *owner, const double *values, size_t count, ranking *ranked,
                               heed_error *error) {
    size_t *order = ARENA_NEW(owner, size_t, count);
    *ranked = (ranking){order, ARENA_NEW(owner, double, count)};
    TRY(arena_check(owner, error));
    gsl_sort_index(order, values, 1, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && values[order[end]] - values[order[first]] < RESOLUTION)
            end++;
        for (size_t i = first; i < end; i++)
            ranked->ranks[order[i]] = (double)(first + 1 + end) / 2;
        const double t = (double)(end - first);
        ranked->pairs += t * (t - 1) / 2;
        ranked->triples += t * (t - 1) * (t - 2);
        ranked->spread += t * (t - 1) * (2 * t + 5);
        ranked->log_orders += gsl_sf_lnfact((unsigned)(end - first));
    }
    return HEED_OK;
}

/* Kendall's score. A Fenwick tree counts the y ranks of the pairs whose x is lower. Rounded down,
 * the mid-ranks of different groups stay apart. */

static size_t count_up_to(const size_t *tree, size_t rank) {
    size_t sum = 0;
    for (; rank > 0; rank &= rank - 1)
        sum += tree[rank];
    return sum;
}

/* Concordant pairs less discordant ones. `tree` is (count + 1) zeros. */
static double kendall_score(const ranking *x, const ranking *y, size_t count, size_t *tree) {
    double score = 0;
    for (size_t lower = 0, i = 0; i < count; i++) {
        for (; x->ranks[x->order[lower]] < x->ranks[x->order[i]]; lower++)
            for (size_t at = (size_t)y->ranks[x->order[lower]]; at <= count; at += at & -at)
                tree[at]++;
        const size_t rank = (size_t)y->ranks[x->order[i]];
        score += (double)count_up_to(tree, rank - 1) - (double)(lower - count_up_to(tree, rank));
    }
    return score;
}

static double asymptotic_tau_p(double score, const ranking *x, const ranking *y, double n) {
    const double ordered = n * (n - 1);
    const double variance = (ordered * (2 * n + 5) - x->spread - y->spread) / 18 +
                            2 * x->pairs * y->pairs / ordered +
                            x->triples * y->triples / (9 * ordered * (n - 2));
    return 2 * gsl_cdf_ugaussian_Q(fabs(score) / sqrt(variance));
}

/* Exact tests. Pairing the ranks anew changes no tie, so ρ and τ rise with their numerators. */

enum { SPEARMAN, KENDALL, STATISTICS };

static void score_pairing(const double *x, const double *y, const gsl_permutation *pairing,
                          double scores[STATISTICS]) {
    const size_t *partner = pairing->data;
    double products = 0;
    int concordance = 0;
    for (size_t i = 0; i < pairing->size; i++) {
        products += x[i] * y[partner[i]];
        for (size_t j = 0; j < i; j++)
            concordance += COMPARE(x[i], x[j]) * COMPARE(y[partner[i]], y[partner[j]]);
    }
    scores[SPEARMAN] = products;
    scores[KENDALL] = concordance;
}

static void test_exactly(const double *x, const double *y, size_t count, rank_correlation *found) {
    size_t partners[SMALL_SAMPLE];
    gsl_permutation pairing = {count, partners};
    double seen[STATISTICS], scores[STATISTICS], below[STATISTICS] = {0}, above[STATISTICS] = {0};
    gsl_permutation_init(&pairing);
    score_pairing(x, y, &pairing, seen);
    do {
        score_pairing(x, y, &pairing, scores);
        for (size_t i = 0; i < STATISTICS; i++) {
            below[i] += scores[i] <= seen[i];
            above[i] += scores[i] >= seen[i];
        }
    } while (gsl_permutation_next(&pairing) == GSL_SUCCESS);
    const double pairings = gsl_sf_fact((unsigned)count);
    found->exact_rho_p = fmin(1, 2 * fmin(below[SPEARMAN], above[SPEARMAN]) / pairings);
    found->tau_p = fmin(1, 2 * fmin(below[KENDALL], above[KENDALL]) / pairings);
}

heed_status correlate_ranks(const double *x, const double *y, size_t count, rank_correlation *found,
                            heed_error *error) {
    SCOPED_ARENA(scratch);
    size_t *tree = ARENA_NEW(&scratch, size_t, count + 1);
    ranking of_x, of_y;
    TRY(rank_values(&scratch, x, count, &of_x, error));
    TRY(rank_values(&scratch, y, count, &of_y, error));

    const double n = (double)count, pairs = n * (n - 1) / 2;
    const double score = kendall_score(&of_x, &of_y, count, tree);
    *found = (rank_correlation){gsl_stats_correlation(of_x.ranks, 1, of_y.ranks, 1, count), NAN,
                                score / sqrt((pairs - of_x.pairs) * (pairs - of_y.pairs)),
                                asymptotic_tau_p(score, &of_x, &of_y, n)};
    if (fabs(score) == pairs - of_x.pairs && of_x.pairs == of_y.pairs) {
        /* A perfect order, which only swaps within ties keep. A t-test would give it a p of 0. */
        found->rho = found->tau;
        found->exact_rho_p = 2 * exp(of_x.log_orders - gsl_sf_lnfact((unsigned)count));
    }
    if (count <= SMALL_SAMPLE)
        test_exactly(of_x.ranks, of_y.ranks, count, found);
    return HEED_OK;
}
