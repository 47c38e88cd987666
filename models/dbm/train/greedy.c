/* Greedy training: an RBM for each layer in turn, on states sampled from those below. */
#include "engine/core/random.h"
#include "models/dbm/infer/blocks.h"
#include "models/dbm/train/rbm.h"
#include "models/dbm/train/stages.h"

/* Makes each epoch's examples: the images in a fresh order, swept up to the layer below. */
typedef struct {
    const dbm_plan *plan;
    size_t level;
    dbm_network network;
    dbm_blocks blocks;
    uint32_t *order;
    uint64_t seed;
    bit_matrix examples;
} feeder;

static heed_status feeder_create(arena *owner, feeder *feed, heed_error *error) {
    const dbm_plan *plan = feed->plan;
    const size_t count = plan->images->rows;
    TRY(dbm_network_create(owner, plan->model, plan->runtime->isa, &feed->network, error));
    feed->order = ARENA_NEW(owner, uint32_t, count);
    feed->examples = bits_create(owner, count, dbm_words(&feed->network, feed->level - 1));
    return dbm_blocks_create(owner, &feed->network, &(dbm_dynamics){0}, count, plan->runtime,
                             &feed->blocks, error);
}

static heed_status feed_block(void *shared, dbm_chains *chains, size_t worker, heed_error *error) {
    (void)worker, (void)error;
    const feeder *feed = shared;
    chains->dynamics.seed = feed->seed;
    dbm_chains_clamp(chains, feed->plan->images, feed->plan->labels, feed->order + chains->first);
    dbm_chains_sweep(chains, feed->level - 1);
    bits_copy(bits_slice(&feed->examples, chains->first, dbm_chains_count(chains)),
              chains->states[feed->level - 1]);
    return HEED_OK;
}

static heed_status feed_epoch(feeder *feed, size_t epoch, heed_error *error) {
    random_stream stream = random_open(feed->plan->options->recipe.seed, "dbm order",
                                       epoch * DBM_LEVELS + feed->level);
    feed->seed = random_bits(&stream);
    random_permutation(&stream, feed->order, feed->examples.rows);
    return dbm_blocks_run(&feed->blocks, "sample lower layers", feed_block, feed, error);
}

static heed_status train_layer(const dbm_plan *plan, size_t level, size_t epoch,
                               heed_error *error) {
    SCOPED_ARENA(scratch);
    const heed_dbm_recipe *recipe = &plan->options->recipe;
    feeder feed = {plan, level};
    dbm_rbm *rbm;
    TRY(feeder_create(&scratch, &feed, error));
    const dbm_link *link = &feed.network.links[level];
    TRY(dbm_rbm_create(&scratch, &feed.network.kernels, link, recipe, plan->runtime, &rbm, error));
    for (; epoch < recipe->epochs; epoch++) {
        TRY(feed_epoch(&feed, epoch, error));
        dbm_epoch_summary summary;
        TRY(dbm_rbm_epoch(rbm, &feed.examples, epoch, &summary, error));
        if (!dbm_link_is_bounded(link))
            return FAIL(error, HEED_DIVERGED, "layer %zu diverged in epoch %zu", level, epoch + 1);
        dbm_link_store(link);
        TRY(plan->on_epoch(plan->user, summary, error));
    }
    return HEED_OK;
}

heed_status dbm_train_greedily(const dbm_plan *plan, size_t done, heed_error *error) {
    const size_t epochs = plan->options->recipe.epochs;
    size_t epoch = done % epochs;
    for (size_t level = done / epochs + 1; level <= plan->model->depth; level++, epoch = 0)
        TRY(train_layer(plan, level, epoch, error));
    return HEED_OK;
}
