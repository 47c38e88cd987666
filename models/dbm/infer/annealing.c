#include "models/dbm/infer/annealing.h"

#include "engine/core/progress.h"
#include "engine/core/random.h"
#include "models/dbm/infer/blocks.h"
#include "models/dbm/model/energy.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

typedef struct {
    size_t steps;
    double *log_weights; /* (runs) */
    progress_meter meter;
} annealing;

static double log_state_count(const dbm_model *model) {
    size_t units = 0;
    for (size_t level = 0; level <= model->depth; level++)
        units += dbm_units(model, level);
    return (double)units * M_LN2 + log((double)max_size(model->classes, 1));
}

/* Steps shrink toward the end, where chains mix worst. The start is zero to every unit but those
 * of the padding, which must stay off. */
static float beta_at(size_t step, size_t steps) {
    const double left = 1 - (double)step / (double)steps;
    return fmaxf((float)(1 - left * left), 1e-20f);
}

/* At β = 0 a cycle draws uniformly, whatever the states were. Each later β weighs the
 * states by how much likelier it makes them, and then moves them. */
static heed_status anneal_block(void *shared, dbm_chains *chains, size_t worker,
                                heed_error *error) {
    (void)worker;
    annealing *work = shared;
    double *log_weights = work->log_weights + chains->first;
    dbm_chains_release(chains, 0);
    for (size_t step = 0; step < work->steps; step++) {
        chains->beta = beta_at(step, work->steps);
        TRY(dbm_advance(work->meter.runtime, chains, step + 1, error));
        dbm_add_energies(chains, (double)chains->beta - beta_at(step + 1, work->steps),
                         log_weights);
        progress_add(&work->meter, dbm_chains_count(chains), (double)dbm_chains_count(chains));
    }
    return HEED_OK;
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

heed_status dbm_estimate_log_z(const dbm_network *network, const heed_dbm_annealing *options,
                               const heed_runtime *runtime, heed_dbm_likelihood *found,
                               heed_error *error) {
    SCOPED_ARENA(scratch);
    const size_t runs = options->runs;
    annealing work = {options->steps, .log_weights = ARENA_NEW(&scratch, double, runs),
                      .meter = progress_start(runtime, "anneal", "cycles",
                                              (double)runs * (double)options->steps)};
    dbm_blocks blocks;
    TRY(dbm_blocks_create(&scratch, network, &(dbm_dynamics){.seed = options->trial.seed}, runs,
                          runtime, &blocks, error));
    for (size_t run = 0; run < runs; run++)
        work.log_weights[run] = log_state_count(network->model);
    TRY(dbm_blocks_run(&blocks, "anneal", anneal_block, &work, error));
    progress_finish(&work.meter);
    average(work.log_weights, runs, options->trial.seed, found);
    return HEED_OK;
}
