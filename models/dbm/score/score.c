#include "models/dbm/score/score.h"

#include "engine/core/progress.h"
#include "models/dbm/infer/blocks.h"
#include "models/dbm/score/estimate.h"

#include <math.h>

/* One image at one checkpoint. */
typedef struct {
    float wrong, squared_error, activity;
} outcome;

enum { OUTCOME_FLOATS = sizeof(outcome) / sizeof(float) };

typedef struct {
    dbm_readout readout;
    uint8_t *labels;
} workspace;

typedef struct {
    const dbm_data *data;
    const heed_dbm_trial *trial;
    size_t level;
    bool labelled;
    workspace *workers;
    outcome *outcomes; /* (checkpoints, images) */
    progress_meter meter;
} scoring;

/* Several sums, so that the compiler may use vectors without reordering any. */
static float squared_error(const float *projection, const uint8_t *object, size_t pixels) {
    float sums[LINE_FLOATS] = {0}, total = 0;
    size_t pixel = 0;
    for (; pixel + LINE_FLOATS <= pixels; pixel += LINE_FLOATS)
        for (size_t i = 0; i < LINE_FLOATS; i++)
            sums[i] += powf(projection[pixel + i] - (float)object[pixel + i], 2);
    for (; pixel < pixels; pixel++)
        total += powf(projection[pixel] - (float)object[pixel], 2);
    for (size_t i = 0; i < LINE_FLOATS; i++)
        total += sums[i];
    return total / (float)pixels;
}

/* The object that counts is the one reconstructed best, or the one under the spotlight. */
static void judge(const scoring *work, const workspace *own, const dbm_chains *chains,
                  outcome *outcomes) {
    const dbm_data *data = work->data;
    const size_t candidates = work->trial->attention.spotlight_strength > 0 ? 1 : data->per_image;
    if (work->labelled)
        dbm_classify(&own->readout, chains, own->labels);
    const dense_rows projections = dbm_project(&own->readout, chains, work->level);
    for (size_t row = 0, image = chains->first; row < projections.count; row++, image++) {
        outcome *result = &outcomes[image];
        *result = (outcome){NAN, INFINITY, dbm_chains_activity(chains, row)};
        for (size_t object = 0; object < candidates; object++) {
            const float gap = squared_error(projections.data + row * projections.stride,
                                            dbm_object(data, image, object), dbm_pixels(data));
            if (gap >= result->squared_error)
                continue;
            result->squared_error = gap;
            if (work->labelled)
                result->wrong =
                    (float)(own->labels[row] != data->labels[image * data->per_image + object]);
        }
    }
}

static heed_status score_block(void *shared, dbm_chains *chains, size_t worker, heed_error *error) {
    scoring *work = shared;
    dbm_present(chains, work->data);
    for (size_t i = 0; i < work->trial->cycle_count; i++) {
        TRY(dbm_advance(work->meter.runtime, chains, work->trial->cycles[i], error));
        judge(work, &work->workers[worker], chains, work->outcomes + i * work->data->count);
    }
    progress_add(&work->meter, dbm_chains_count(chains), (double)dbm_chains_count(chains));
    return HEED_OK;
}

static heed_dbm_score summarise(const outcome *outcomes, size_t count, size_t cycles) {
    return (heed_dbm_score){cycles, count,
                            dbm_estimate_share(&outcomes->wrong, OUTCOME_FLOATS, count),
                            dbm_estimate_mean(&outcomes->squared_error, OUTCOME_FLOATS, count),
                            dbm_estimate_mean(&outcomes->activity, OUTCOME_FLOATS, count)};
}

static const char *name_attention(const heed_dbm_attention *attention) {
    if (attention->spotlight_strength > 0)
        return "spotlight";
    return attention->zeta_count ? "suppression" : "none";
}

heed_status dbm_score(const dbm_decoder *decoder, const dbm_data *data, const heed_dbm_trial *trial,
                      size_t level, const heed_runtime *runtime, heed_dbm_scores *scores,
                      heed_error *error) {
    SCOPED_ARENA(scratch);
    const dbm_network *network = decoder->network;
    const dbm_dynamics dynamics = dbm_dynamics_of(trial);
    dbm_blocks blocks;
    TRY(dbm_blocks_create(&scratch, network, &dynamics, data->count, runtime, &blocks, error));
    scoring work = {data,
                    trial,
                    level,
                    .labelled = data->labels && network->model->classes,
                    .workers = ARENA_NEW(&scratch, workspace, blocks.worker_count),
                    .outcomes = ARENA_NEW(&scratch, outcome, trial->cycle_count * data->count),
                    .meter = progress_start(runtime, "evaluate", "images", (double)data->count)};
    TRY(arena_check(&scratch, error));
    for (size_t worker = 0; worker < blocks.worker_count; worker++)
        work.workers[worker] = (workspace){dbm_readout_create(&scratch, decoder, blocks.size),
                                           ARENA_NEW(&scratch, uint8_t, blocks.size)};
    TRY(arena_check(&scratch, error));
    const char *activity = trial->inference == HEED_DBM_GIBBS ? "Gibbs cycles" : "mean field";
    TRY(dbm_blocks_run(&blocks, activity, score_block, &work, error));
    progress_finish(&work.meter);
    *scores = (heed_dbm_scores){data->name, .attention = name_attention(&trial->attention),
                                .count = trial->cycle_count};
    snprintf(scores->model, sizeof scores->model, "%s", dbm_model_name(network->model).text);
    for (size_t i = 0; i < trial->cycle_count; i++)
        scores->at[i] = summarise(work.outcomes + i * data->count, data->count, trial->cycles[i]);
    return HEED_OK;
}

heed_status heed_dbm_evaluate(const heed_dbm_trial *trial, heed_dbm_scores *scores,
                              const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    dbm_machine *machine;
    dbm_data data;
    TRY(dbm_trial_open(&scratch, trial, runtime, &machine, &data, error));
    return dbm_score(&machine->decoder, &data, trial, machine->model.depth, runtime, scores, error);
}
