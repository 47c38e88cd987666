/* The variational bound on log-probability: log p(image) ≥ entropy − mean energy − log Z. */
#include "engine/core/progress.h"
#include "io/formats/table.h"
#include "models/dbm/infer/annealing.h"
#include "models/dbm/infer/blocks.h"
#include "models/dbm/infer/trial.h"
#include "models/dbm/model/energy.h"
#include "models/dbm/score/estimate.h"

#include <math.h>

enum { MOST_RUNS = 1000000, MOST_STEPS = 10000000, FEWEST_EFFECTIVE_RUNS = 10 };

heed_dbm_annealing heed_dbm_annealing_defaults(const char *model, const char *source) {
    heed_dbm_annealing annealing = {heed_dbm_trial_defaults(model, source), 100, 20000};
    annealing.trial.inference = HEED_DBM_MEAN_FIELD;
    return annealing;
}

static heed_status check_annealing(const heed_dbm_annealing *annealing, heed_error *error) {
    const heed_dbm_trial *trial = &annealing->trial;
    if (trial->attention.zeta_count)
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "with suppression the machine has no energy, and so no log-probability");
    if (trial->attention.spotlight_strength != 0)
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "a spotlight gives each image a machine of its own, so there is no one log Z");
    if (trial->inference != HEED_DBM_MEAN_FIELD)
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "the bound needs mean field: Gibbs samples do not give their entropy");
    if (trial->cycle_count == 1 && trial->cycles[0] == 0)
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "the bound needs a cycle or more: the sweep gives the labels no probabilities");
    if (annealing->runs < 2 || annealing->runs > MOST_RUNS)
        return FAIL(error, HEED_BAD_ARGUMENT, "runs must be from 2 to %d", MOST_RUNS);
    if (annealing->steps < 1 || annealing->steps > MOST_STEPS)
        return FAIL(error, HEED_BAD_ARGUMENT, "steps must be from 1 to %d", MOST_STEPS);
    return HEED_OK;
}

typedef struct {
    const dbm_data *data;
    size_t cycles;
    double *bounds; /* (images), before log Z is taken off */
    progress_meter meter;
} bounding;

static double surprise(double probability) {
    return probability > 0 ? -probability * log(probability) : 0;
}

/* Clamped pixels add none. */
static double entropy_of(const dbm_chains *chains, size_t level, size_t row) {
    double entropy = 0;
    for (size_t unit = 0; unit < chains->means[level].words * WORD_BITS; unit++) {
        const double mean = *float_states_at(&chains->means[level], row, unit);
        const bool label = dbm_holds_labels(chains->network, level, unit / WORD_BITS);
        if (mean > 0)
            entropy += surprise(mean) + (label ? 0 : surprise(1 - mean));
    }
    return entropy;
}

static heed_status bound_block(void *shared, dbm_chains *chains, size_t worker, heed_error *error) {
    (void)worker;
    bounding *work = shared;
    double *bounds = work->bounds + chains->first;
    dbm_present(chains, work->data);
    TRY(dbm_advance(work->meter.runtime, chains, work->cycles, error));
    dbm_add_energies(chains, -1, bounds);
    for (size_t level = 0; level <= chains->network->model->depth; level++)
        for (size_t row = 0; row < dbm_chains_count(chains); row++)
            bounds[row] += entropy_of(chains, level, row);
    progress_add(&work->meter, dbm_chains_count(chains), (double)dbm_chains_count(chains));
    return HEED_OK;
}

/* Finds the mean bound before log Z is taken off. */
static heed_status bound_images(const dbm_network *network, const dbm_data *data,
                                const heed_dbm_trial *trial, const heed_runtime *runtime,
                                heed_dbm_estimate *bound, heed_error *error) {
    SCOPED_ARENA(scratch);
    const dbm_dynamics dynamics = dbm_dynamics_of(trial);
    bounding work = {data, dbm_last_cycle(trial), ARENA_NEW(&scratch, double, data->count),
                     .meter = progress_start(runtime, "mean field", "images", (double)data->count)};
    float *rounded = ARENA_NEW(&scratch, float, data->count);
    dbm_blocks blocks;
    TRY(dbm_blocks_create(&scratch, network, &dynamics, data->count, runtime, &blocks, error));
    TRY(dbm_blocks_run(&blocks, "mean field", bound_block, &work, error));
    progress_finish(&work.meter);
    for (size_t image = 0; image < data->count; image++)
        rounded[image] = (float)work.bounds[image];
    *bound = dbm_estimate_mean(rounded, 1, data->count);
    return HEED_OK;
}

heed_status heed_dbm_anneal(const heed_dbm_annealing *annealing, heed_dbm_likelihood *likelihood,
                            const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    const heed_dbm_trial *trial = &annealing->trial;
    dbm_machine *machine;
    dbm_data data;
    heed_dbm_estimate bound;
    TRY(check_annealing(annealing, error));
    TRY(dbm_trial_open(&scratch, trial, runtime, &machine, &data, error));
    TRY(bound_images(&machine->network, &data, trial, runtime, &bound, error));
    TRY(dbm_estimate_log_z(&machine->network, annealing, runtime, likelihood, error));
    likelihood->bound = dbm_estimate_difference(bound, likelihood->log_z);
    likelihood->images = data.count;
    if (likelihood->effective_runs < FEWEST_EFFECTIVE_RUNS)
        notify(runtime,
               "only %.1f of the %zu runs count, so log Z is likely too low and the bound too "
               "high; take more steps or runs",
               likelihood->effective_runs, annealing->runs);
    return HEED_OK;
}

void heed_dbm_write_likelihood(FILE *stream, const heed_dbm_likelihood *likelihood) {
    fputs("images,bound,bound_low,bound_high,log_z,log_z_low,log_z_high,effective_runs\n", stream);
    fprintf(stream, "%zu", likelihood->images);
    dbm_write_estimate(stream, likelihood->bound);
    dbm_write_estimate(stream, likelihood->log_z);
    table_write_number(stream, likelihood->effective_runs);
    fputc('\n', stream);
}
