#include "models/dbm/annealing.h"

#include "engine/progress.h"
#include "engine/random.h"
#include "models/dbm/blocks.h"
#include "models/dbm/energy.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

typedef struct {
    size_t steps;
    graded_matrix base[DBM_LEVELS]; /* the biases of the independent units */
    double *log_weights;            /* (runs) */
    progress_meter meter;
} annealing;

/* Sets one layer's base biases, and returns its term of the base's log Z. */
static double set_base(const dbm_network *network, size_t level, const graded_matrix *rates,
                       const graded_matrix *base) {
    const size_t last = base->words - 1;
    double log_z = 0, label_total = 0;
    for (size_t unit = 0; unit < base->words * WORD_BITS; unit++)
        base->values[unit] = DBM_NEVER_ON;
    for (size_t unit = 0; unit < dbm_units(network->model, level); unit++) {
        base->values[unit] = logf(rates->values[unit] / (1 - rates->values[unit]));
        log_z += log1p(exp((double)base->values[unit]));
    }
    if (!dbm_holds_labels(network, level, last))
        return log_z;
    for (size_t label = 0; label < network->model->classes; label++) {
        graded_word(base, last)[label] = logf(graded_word(rates, last)[label]);
        label_total += exp((double)graded_word(base, last)[label]);
    }
    return log_z + log(label_total);
}

static float beta_at(size_t step, size_t steps) {
    return (float)((double)step / (double)steps);
}

/* At β = 0 a cycle draws exactly from the base, whatever the states were. Each later β weighs the
 * states by how much likelier it makes them, and then moves them. */
static void anneal_block(void *shared, dbm_chains *chains, size_t lane) {
    (void)lane;
    annealing *work = shared;
    double *log_weights = work->log_weights + chains->first;
    dbm_chains_release(chains, 0);
    for (size_t step = 0; step < work->steps; step++) {
        chains->tempering = (dbm_tempering){work->base, beta_at(step, work->steps)};
        dbm_chains_run(chains, step + 1);
        const double rise = (double)beta_at(step + 1, work->steps) - chains->tempering.beta;
        dbm_add_energies(chains, -rise, log_weights);
        for (size_t level = 0; level <= chains->network->model->depth; level++)
            for (size_t word = 0; word < work->base[level].words; word++)
                dbm_add_products(chains, level, word,
                                 (word_rows){graded_word(&work->base[level], word), 0}, -rise,
                                 log_weights);
        progress_add(&work->meter, dbm_chains_count(chains), (double)dbm_chains_count(chains));
    }
}

/* The log of the weights' mean, with percentiles of a bootstrap: they are too skewed for a normal
 * interval, whose lower end can fall below zero. Overwrites the logs. */
static void average(double *weights, size_t runs, uint64_t seed, heed_dbm_likelihood *found) {
    enum { RESAMPLES = 1000 };
    const double largest = gsl_stats_max(weights, 1, runs);
    double total = 0, squares = 0, totals[RESAMPLES] = {0};
    for (size_t run = 0; run < runs; run++) {
        total += weights[run] = exp(weights[run] - largest);
        squares += weights[run] * weights[run];
    }
    random_stream stream = random_open(seed, "dbm bootstrap", 0);
    for (size_t i = 0; i < RESAMPLES; i++)
        for (size_t run = 0; run < runs; run++)
            totals[i] += weights[random_below(&stream, (uint32_t)runs)];
    gsl_sort(totals, 1, RESAMPLES);
    const double offset = largest - log((double)runs);
    found->log_z = (heed_dbm_estimate){
        offset + log(total),
        offset + log(gsl_stats_quantile_from_sorted_data(totals, 1, RESAMPLES, 0.025)),
        offset + log(gsl_stats_quantile_from_sorted_data(totals, 1, RESAMPLES, 0.975))};
    found->effective_runs = total * total / squares;
}

heed_status dbm_estimate_log_z(const dbm_network *network, const graded_matrix *rates,
                               const heed_dbm_annealing *options, const heed_runtime *runtime,
                               heed_dbm_likelihood *found, heed_error *error) {
    SCOPED_ARENA(scratch);
    const size_t runs = options->runs;
    annealing work = {options->steps, .log_weights = ARENA_NEW(&scratch, double, runs),
                      .meter = progress_start(runtime, "anneal", "cycles",
                                              (double)runs * (double)options->steps)};
    dbm_blocks blocks;
    for (size_t level = 0; level <= network->model->depth; level++)
        work.base[level] = graded_create(&scratch, 1, dbm_words(network, level));
    TRY(dbm_blocks_create(&scratch, network, &(dbm_dynamics){.seed = options->trial.seed}, runs,
                          runtime, &blocks, error));
    double base_log_z = 0;
    for (size_t level = 0; level <= network->model->depth; level++)
        base_log_z += set_base(network, level, &rates[level], &work.base[level]);
    for (size_t run = 0; run < runs; run++)
        work.log_weights[run] = base_log_z;
    TRY(dbm_blocks_run(&blocks, "anneal", anneal_block, &work, error));
    progress_finish(&work.meter);
    average(work.log_weights, runs, options->trial.seed, found);
    return HEED_OK;
}
