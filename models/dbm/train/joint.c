/* Joint training (Salakhutdinov and Hinton, 2009): every link learns at once, from mean field on
 * the data and from persistent chains of the whole machine.
 *
 * The gradient is centred (Montavon and Müller, 2012): the weights follow covariances, and each
 * bias takes back what their step adds to its unit's mean input. That allows far higher rates. */
#include "engine/core/random.h"
#include "engine/core/trace.h"
#include "engine/sched/jobs.h"
#include "models/dbm/infer/blocks.h"
#include "models/dbm/train/learner.h"
#include "models/dbm/train/recipe.h"
#include "models/dbm/train/stages.h"

#include <string.h>

/* Means pass on only larger moves: what that drops is far below a batch's noise. */
static const float TOLERANCE = 0x1p-8f;

/* What the update needs of a layer, for the whole batch. */
typedef struct {
    bit_matrix states[DBM_PHASES];
    float_states probabilities[DBM_PHASES];
    float_states mean; /* one row: over the data */
    index_lists mean_list;
    dbm_learner learner; /* of the link below */
} layer_record;

/* Some rows of the batch. A block keeps its persistent chains from update to update. */
typedef struct {
    dbm_chains phases[DBM_PHASES];
} block;

typedef struct {
    const dbm_plan *plan;
    heed_dbm_recipe recipe;
    dbm_network network;
    size_t depth, block_size, block_count;
    block *blocks;
    layer_record layers[DBM_LEVELS];
    uint32_t *order;
} trainer;

typedef struct {
    trainer *all;
    size_t epoch, first, rows; /* `first` is a place in the epoch's order */
} update;

static heed_status create_records(arena *owner, trainer *all, heed_error *error) {
    const size_t batch = all->recipe.batch;
    for (size_t level = 0; level <= all->depth; level++) {
        layer_record *layer = &all->layers[level];
        const size_t words = dbm_words(&all->network, level);
        for (dbm_phase phase = 0; phase < DBM_PHASES; phase++) {
            layer->states[phase] = bits_create(owner, batch, words);
            layer->probabilities[phase] = float_states_create(owner, batch, level > 0 ? words : 0);
        }
        layer->mean = float_states_create(owner, 1, words);
        layer->mean_list = lists_create_weighted(owner, 1, words);
        if (level > 0)
            TRY(dbm_learner_create(owner, &all->network.kernels, &all->network.links[level], batch,
                                   &layer->learner, error));
        layer->learner.centred = true;
    }
    return HEED_OK;
}

static heed_status trainer_create(arena *owner, const dbm_plan *plan, trainer *all,
                                  heed_error *error) {
    *all = (trainer){plan, dbm_joint_recipe(plan->options), .depth = plan->model->depth};
    const size_t batch = all->recipe.batch = min_size(all->recipe.batch, plan->images->rows);
    all->block_size =
        divide_up(batch, worker_count(plan->runtime, divide_up(batch, DBM_SMALLEST_BLOCK)));
    all->block_count = divide_up(batch, all->block_size);
    all->blocks = ARENA_NEW(owner, block, all->block_count);
    all->order = ARENA_NEW(owner, uint32_t, plan->images->rows);
    TRY(dbm_network_create(owner, plan->model, plan->runtime->isa, &all->network, error));
    for (block *part = all->blocks; part < all->blocks + all->block_count; part++) {
        part->phases[DBM_DATA] = dbm_chains_create(
            owner, &all->network, &(dbm_dynamics){HEED_DBM_MEAN_FIELD}, all->block_size);
        part->phases[DBM_DATA].tolerance = TOLERANCE;
        part->phases[DBM_CHAINS] =
            dbm_chains_create(owner, &all->network, &(dbm_dynamics){0}, all->block_size);
    }
    return create_records(owner, all, error);
}

/* Selects a block's rows of the batch, and returns whether it has any. */
static bool select_block(const update *step, size_t index) {
    const trainer *all = step->all;
    const size_t first = index * all->block_size;
    if (first >= step->rows)
        return false;
    random_stream stream = random_open(all->recipe.seed, "dbm joint draws",
                                       step->epoch * all->plan->images->rows + step->first);
    for (dbm_phase phase = 0; phase < DBM_PHASES; phase++) {
        dbm_chains *chains = &all->blocks[index].phases[phase];
        chains->dynamics.seed = random_bits(&stream);
        dbm_chains_select(chains, first, min_size(all->block_size, step->rows - first));
    }
    return true;
}

/* The chains start each epoch from the data, so the parameters are all that a resumed run needs. */
static void infer(const update *step, block *part, size_t chain_cycles) {
    const trainer *all = step->all;
    dbm_chains *data = &part->phases[DBM_DATA], *chains = &part->phases[DBM_CHAINS];
    dbm_chains_clamp(data, all->plan->images, all->plan->labels,
                     all->order + step->first + data->first);
    dbm_chains_sweep(data, all->depth);
    dbm_chains_run(data, all->plan->options->joint.cycles);
    for (size_t level = 0; step->first == 0 && level <= all->depth; level++)
        bits_copy(chains->states[level], data->states[level]);
    dbm_chains_release(chains, 0);
    dbm_chains_run(chains, chain_cycles);
}

/* A link learns from its lower layer's states and its upper layer's probabilities. In mean field
 * the layers are independent, so drawing the lower one adds no bias. */
static void record(const trainer *all, const dbm_chains *chains, dbm_phase phase) {
    for (size_t level = 0; level <= all->depth; level++) {
        const layer_record *layer = &all->layers[level];
        bits_copy(bits_slice(&layer->states[phase], chains->first, dbm_chains_count(chains)),
                  chains->states[level]);
        for (size_t word = 0; level > 0 && word < all->network.links[level].upper_words; word++)
            dbm_chains_probabilities(
                chains, level, word,
                float_states_at(&layer->probabilities[phase], chains->first, word * WORD_BITS));
    }
}

static void list_mean(layer_record *layer, size_t rows) {
    const bit_matrix *states = &layer->states[DBM_DATA];
    memset(layer->mean.values, 0, states->words * WORD_BITS * sizeof(float));
    for (size_t word = 0; word < states->words; word++)
        for (size_t row = 0; row < rows; row++)
            for (uint64_t mask = bits_word(states, word)[row]; mask; mask &= mask - 1)
                float_states_word(&layer->mean, word)[__builtin_ctzll(mask)] += 1 / (float)rows;
    float_states_list(&layer->mean_list, &layer->mean);
}

/* bias (64) += sign · the input that a layer's mean gives through the band. */
static void shift_bias(const trainer *all, size_t source, band weights, float sign, float *bias) {
    _Alignas(CACHE_LINE) float input[WORD_BITS] = {0};
    all->network.kernels.vector->binary_update(&all->layers[source].mean_list, weights, input);
    for (size_t bit = 0; bit < WORD_BITS; bit++)
        bias[bit] += sign * input[bit];
}

/* Every thread runs this. The biases hold the mean inputs while the weights move. */
static void learn_link(const update *step, size_t level) {
    const trainer *all = step->all;
    const layer_record *upper = &all->layers[level], *lower = upper - 1;
    const dbm_link *link = &all->network.links[level];
    const learning_rule rule = dbm_rule_at(&all->recipe, level, step->epoch, step->rows);
    const bit_matrix data = bits_slice(&lower->states[DBM_DATA], 0, step->rows);
    const bit_matrix chains = bits_slice(&lower->states[DBM_CHAINS], 0, step->rows);
#pragma omp for
    for (size_t word = 0; word < link->lower_words; word++) {
        dbm_learn_lower(&upper->learner, rule, word, (const bit_matrix *[]){&data, &chains});
        shift_bias(all, level, link->down[word], 1, link->down_bias + word * WORD_BITS);
    }
#pragma omp for
    for (size_t word = 0; word < link->upper_words; word++) {
        shift_bias(all, level - 1, link->up[word], 1, link->up_bias + word * WORD_BITS);
        dbm_learn_upper(&upper->learner, rule, word,
                        (float *[]){float_states_word(&upper->probabilities[DBM_DATA], word),
                                    float_states_word(&upper->probabilities[DBM_CHAINS], word)},
                        step->rows);
        shift_bias(all, level - 1, link->up[word], -1, link->up_bias + word * WORD_BITS);
    }
#pragma omp for
    for (size_t word = 0; word < link->lower_words; word++)
        shift_bias(all, level, link->down[word], -1, link->down_bias + word * WORD_BITS);
}

/* Every thread runs this. */
static void run_update(const update *step) {
    trainer *all = step->all;
#pragma omp for
    for (size_t index = 0; index < all->block_count; index++)
        if (select_block(step, index)) {
            infer(step, &all->blocks[index], all->recipe.steps);
            for (dbm_phase phase = 0; phase < DBM_PHASES; phase++)
                record(all, &all->blocks[index].phases[phase], phase);
        }
#pragma omp for
    for (size_t level = 0; level <= all->depth; level++)
        list_mean(&all->layers[level], step->rows);
    for (size_t level = 1; level <= all->depth; level++)
        learn_link(step, level);
}

/* On the epoch's first batch: the pixels that one free cycle changes, and the hidden units on. */
static dbm_epoch_summary summarise(trainer *all, size_t epoch) {
    const update step = {all, epoch, 0, all->recipe.batch};
    const size_t pixels = dbm_units(all->plan->model, 0);
    size_t mismatches = 0;
    float activity = 0;
    for (size_t index = 0; select_block(&step, index); index++) {
        const dbm_chains *phases = all->blocks[index].phases;
        infer(&step, &all->blocks[index], 1);
        mismatches += bits_count_differences(&phases[DBM_DATA].states[0],
                                             &phases[DBM_CHAINS].states[0], words_for(pixels));
        for (size_t row = 0; row < dbm_chains_count(phases); row++)
            activity += dbm_chains_activity(&phases[DBM_DATA], row);
    }
    return (dbm_epoch_summary){(float)mismatches / (float)(step.rows * pixels),
                               activity / (float)step.rows};
}

static heed_status run_epoch(trainer *all, size_t epoch, heed_error *error) {
    const size_t count = all->plan->images->rows, batch = all->recipe.batch;
    random_stream stream = random_open(all->recipe.seed, "dbm joint order", epoch);
    random_permutation(&stream, all->order, count);
    SCOPED_SPAN(all->plan->runtime, "train jointly");
    for (size_t first = 0; first < count; first += batch) {
        TRY(cancel_check(all->plan->runtime, error));
#pragma omp parallel num_threads((int)all->block_count)
        run_update(&(update){all, epoch, first, min_size(batch, count - first)});
    }
    return HEED_OK;
}

heed_status dbm_train_jointly(const dbm_plan *plan, size_t done, heed_error *error) {
    SCOPED_ARENA(scratch);
    trainer all;
    TRY(trainer_create(&scratch, plan, &all, error));
    for (size_t epoch = done; epoch < all.recipe.epochs; epoch++) {
        TRY(run_epoch(&all, epoch, error));
        for (size_t level = 1; level <= all.depth; level++)
            if (!dbm_link_is_bounded(&all.network.links[level]))
                return FAIL(error, HEED_DIVERGED, "joint training diverged in epoch %zu",
                            epoch + 1);
        for (size_t level = 1; level <= all.depth; level++)
            dbm_link_store(&all.network.links[level]);
        TRY(plan->on_epoch(plan->user, summarise(&all, epoch), error));
    }
    return HEED_OK;
}
