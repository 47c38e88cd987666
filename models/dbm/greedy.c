#include "models/dbm/greedy.h"

#include "engine/jobs.h"
#include "engine/trace.h"
#include "models/dbm/chains.h"

#include <math.h>

/* Makes each epoch's examples: the images in a fresh order, swept up to the layer below. */
typedef struct {
    const dbm_greedy *plan;
    const bit_matrix *images;
    size_t level, block;
    dbm_network network;
    dbm_chains *lanes;
    uint32_t *order;
    uint64_t seed;
    bit_matrix examples;
} feeder;

static heed_status feeder_create(arena *owner, feeder *feed, heed_error *error) {
    const dbm_greedy *plan = feed->plan;
    const size_t count = plan->data->count, lanes = (size_t)team_size(plan->runtime);
    TRY(dbm_network_create(owner, plan->model, plan->runtime->isa, &feed->network, error));
    feed->block = dbm_block_size(plan->runtime, count);
    feed->order = ARENA_NEW(owner, uint32_t, count);
    feed->examples = bits_create(owner, count, feed->network.links[feed->level].lower_words);
    feed->lanes = ARENA_NEW(owner, dbm_chains, lanes);
    TRY(arena_check(owner, error));
    for (size_t lane = 0; lane < lanes; lane++)
        feed->lanes[lane] =
            dbm_chains_create(owner, &feed->network, &(heed_dbm_attention){0}, feed->block, 0);
    return arena_check(owner, error);
}

static heed_status feed_block(void *shared, size_t job, size_t lane, heed_error *error) {
    (void)error;
    const feeder *feed = shared;
    SCOPED_SPAN(feed->plan->runtime, "sample lower layers");
    dbm_chains *chains = &feed->lanes[lane];
    const size_t first = job * feed->block;
    const size_t count = min_size(feed->block, feed->examples.rows - first);
    const uint32_t *order = feed->order + first;
    chains->seed = feed->seed;
    dbm_chains_select(chains, first, count);
    for (size_t word = 0; word < feed->images->words; word++)
        for (size_t row = 0; row < count; row++)
            bits_word(&chains->states[0], word)[row] = bits_word(feed->images, word)[order[row]];
    dbm_chains_sweep(chains, feed->level - 1);

    const bit_matrix *states = &chains->states[feed->level - 1];
    for (size_t word = 0; word < states->words; word++) {
        const bool labels = dbm_is_label_word(&feed->network.links[feed->level], word);
        uint64_t *examples = bits_word(&feed->examples, word) + first;
        for (size_t row = 0; row < count; row++)
            examples[row] = labels ? 1ULL << feed->plan->data->labels[order[row]]
                                   : bits_word(states, word)[row];
    }
    return HEED_OK;
}

static heed_status feed_epoch(feeder *feed, size_t epoch, heed_error *error) {
    random_stream stream =
        random_open(feed->plan->recipe->seed, "dbm order", epoch * DBM_LEVELS + feed->level);
    feed->seed = random_bits(&stream);
    random_permutation(&stream, feed->order, feed->examples.rows);
    return jobs_run(feed->plan->runtime, divide_up(feed->examples.rows, feed->block), feed_block,
                    feed, error);
}

/* Gradients are bounded, so a run that diverges may take long to overflow. But it soon passes this
 * bound, far beyond where every unit is saturated. */
static bool is_bounded(const float *values, size_t count) {
    bool bounded = true;
    for (size_t i = 0; i < count; i++)
        bounded &= fabsf(values[i]) < 1e4f;
    return bounded;
}

static heed_status train_layer(const dbm_greedy *plan, const bit_matrix *images, size_t level,
                               size_t epoch, heed_error *error) {
    SCOPED_ARENA(scratch);
    feeder feed = {plan, images, level};
    dbm_rbm *rbm;
    TRY(feeder_create(&scratch, &feed, error));
    const dbm_link *link = &feed.network.links[level];
    TRY(dbm_rbm_create(&scratch, &feed.network.kernels, link, plan->recipe, plan->runtime, &rbm,
                       error));
    for (; epoch < plan->recipe->epochs; epoch++) {
        TRY(feed_epoch(&feed, epoch, error));
        const dbm_epoch_summary summary = dbm_rbm_epoch(rbm, &feed.examples, epoch);
        if (!is_bounded(link->up[0].weights, link->weight_count) ||
            !is_bounded(link->up_bias, dbm_units(plan->model, level)) ||
            !is_bounded(link->down_bias, dbm_units(plan->model, level - 1)))
            return FAIL(error, HEED_DIVERGED, "layer %zu diverged in epoch %zu", level, epoch + 1);
        dbm_link_store(link);
        TRY(plan->on_epoch(plan->user, summary, error));
    }
    return HEED_OK;
}

heed_status dbm_train_greedily(const dbm_greedy *plan, size_t done, heed_error *error) {
    SCOPED_ARENA(scratch);
    const dbm_data *data = plan->data;
    const bit_matrix images = bits_create(&scratch, data->count, words_for(dbm_pixels(data)));
    TRY(arena_check(&scratch, error));
    bits_pack(&images, data->images, dbm_pixels(data));
    size_t epoch = done % plan->recipe->epochs;
    for (size_t level = done / plan->recipe->epochs + 1; level <= plan->model->depth; level++) {
        TRY(train_layer(plan, &images, level, epoch, error));
        epoch = 0;
    }
    return HEED_OK;
}
