#include "models/dbm/score.h"

#include "engine/jobs.h"
#include "engine/progress.h"
#include "engine/statistics.h"
#include "engine/trace.h"

#include <gsl/gsl_statistics_float.h>
#include <math.h>

static const double Z_95 = 1.959963984540054;

/* One image at one checkpoint. */
typedef struct {
    float wrong, squared_error, activity;
} outcome;

enum { OUTCOME_FLOATS = sizeof(outcome) / sizeof(float) };

typedef struct {
    dbm_chains chains;
    dbm_readout readout;
    uint8_t *labels;
} workspace;

typedef struct {
    const dbm_data *data;
    const heed_dbm_trial *trial;
    size_t level, block;
    bool labelled;
    workspace *lanes;
    outcome *outcomes; /* (checkpoints, images) */
    progress_meter meter;
} scoring;

void dbm_present(dbm_chains *chains, const dbm_data *data, size_t first, size_t count) {
    dbm_chains_select(chains, first, count);
    bits_pack(&chains->states[0], dbm_image(data, first), dbm_pixels(data));
    for (size_t row = 0; chains->attention.spotlight_strength > 0 && row < count; row++)
        dbm_chains_aim(chains, row, dbm_object_centre(data, first + row, 0));
    dbm_chains_sweep(chains, chains->network->model->depth);
}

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

static float activity_of(const dbm_chains *chains, size_t row) {
    const dbm_model *model = chains->network->model;
    size_t on = 0, units = 0;
    for (size_t level = 1; level <= model->depth; level++) {
        units += dbm_units(model, level);
        for (size_t word = 0; word < words_for(dbm_units(model, level)); word++)
            on += (size_t)__builtin_popcountll(bits_word(&chains->states[level], word)[row]);
    }
    return (float)on / (float)units;
}

/* The object that counts is the one reconstructed best, or the one under the spotlight. */
static void judge(const scoring *work, const workspace *own, outcome *outcomes) {
    const dbm_data *data = work->data;
    const size_t candidates = own->chains.attention.spotlight_strength > 0 ? 1 : data->per_image;
    if (work->labelled)
        dbm_classify(&own->readout, &own->chains, own->labels);
    const dense_rows projections = dbm_project(&own->readout, &own->chains, work->level);
    for (size_t row = 0, image = own->chains.first; row < projections.count; row++, image++) {
        outcome *result = &outcomes[image];
        *result = (outcome){NAN, INFINITY, activity_of(&own->chains, row)};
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

static heed_status score_block(void *shared, size_t job, size_t lane, heed_error *error) {
    (void)error;
    scoring *work = shared;
    SCOPED_SPAN(work->meter.runtime, "Gibbs cycles");
    workspace *own = &work->lanes[lane];
    const size_t first = job * work->block,
                 count = min_size(work->block, work->data->count - first);
    dbm_present(&own->chains, work->data, first, count);
    for (size_t i = 0; i < work->trial->cycle_count; i++) {
        dbm_chains_run(&own->chains, work->trial->cycles[i]);
        judge(work, own, work->outcomes + i * work->data->count);
    }
    progress_add(&work->meter, count, (double)count);
    return HEED_OK;
}

/* Of one member of `count` outcomes. */
static heed_dbm_estimate estimate_mean(const float *member, size_t count) {
    const double mean = gsl_stats_float_mean(member, OUTCOME_FLOATS, count);
    const double half =
        Z_95 * gsl_stats_float_sd_m(member, OUTCOME_FLOATS, count, mean) / sqrt((double)count);
    return (heed_dbm_estimate){mean, mean - half, mean + half};
}

static heed_dbm_estimate estimate_share(const float *member, size_t count) {
    double share = 0;
    for (size_t i = 0; i < count; i++)
        share += member[i * OUTCOME_FLOATS];
    share /= (double)count;
    const interval bounds = binomial_interval(share, (double)count);
    return isnan(share) ? (heed_dbm_estimate){NAN, NAN, NAN}
                        : (heed_dbm_estimate){share, bounds.low, bounds.high};
}

static heed_dbm_score summarise(const outcome *outcomes, size_t count, size_t cycles) {
    return (heed_dbm_score){cycles, count, estimate_share(&outcomes->wrong, count),
                            estimate_mean(&outcomes->squared_error, count),
                            estimate_mean(&outcomes->activity, count)};
}

static const char *name_attention(const heed_dbm_attention *attention) {
    if (attention->spotlight_strength > 0)
        return "spotlight";
    return attention->zeta_count ? "suppression" : "none";
}

heed_status dbm_check_trial(const dbm_model *model, const heed_dbm_trial *trial,
                            heed_error *error) {
    if (trial->cycle_count < 1 || trial->cycle_count > HEED_DBM_MAX_CHECKPOINTS)
        return FAIL(error, HEED_BAD_ARGUMENT, "list 1 to %d cycles", HEED_DBM_MAX_CHECKPOINTS);
    for (size_t i = 1; i < trial->cycle_count; i++)
        if (trial->cycles[i] <= trial->cycles[i - 1])
            return FAIL(error, HEED_BAD_ARGUMENT, "the cycles must be in ascending order");
    return dbm_check_attention(model, &trial->attention, error);
}

heed_status dbm_score(const dbm_decoder *decoder, const dbm_data *data, const heed_dbm_trial *trial,
                      size_t level, const heed_runtime *runtime, heed_dbm_scores *scores,
                      heed_error *error) {
    SCOPED_ARENA(scratch);
    const dbm_network *network = decoder->network;
    TRY(dbm_check_trial(network->model, trial, error));
    const size_t block = dbm_block_size(runtime, data->count), jobs = divide_up(data->count, block);
    scoring work = {data,
                    trial,
                    level,
                    block,
                    .labelled = data->labels && network->model->classes,
                    .lanes = ARENA_NEW(&scratch, workspace, lane_count(runtime, jobs)),
                    .outcomes = ARENA_NEW(&scratch, outcome, trial->cycle_count * data->count),
                    .meter = progress_start(runtime, "evaluate", "images", (double)data->count)};
    TRY(arena_check(&scratch, error));
    for (size_t lane = 0; lane < lane_count(runtime, jobs); lane++)
        work.lanes[lane] = (workspace){
            dbm_chains_create(&scratch, network, &trial->attention, block, trial->seed),
            dbm_readout_create(&scratch, decoder, block), ARENA_NEW(&scratch, uint8_t, block)};
    TRY(arena_check(&scratch, error));
    TRY(jobs_run(runtime, jobs, score_block, &work, error));
    progress_finish(&work.meter);
    *scores = (heed_dbm_scores){data->name, .attention = name_attention(&trial->attention),
                                .count = trial->cycle_count};
    snprintf(scores->model, sizeof scores->model, "%s", dbm_model_name(network->model).text);
    for (size_t i = 0; i < trial->cycle_count; i++)
        scores->at[i] = summarise(work.outcomes + i * data->count, data->count, trial->cycles[i]);
    return HEED_OK;
}
