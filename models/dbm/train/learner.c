#include "models/dbm/train/learner.h"

#include <string.h>

heed_status dbm_learner_create(arena *owner, const kernel_set *kernels, const dbm_link *link,
                               size_t batch, dbm_learner *learner, heed_error *error) {
    const size_t words = link->lower_words;
    const size_t velocity_count = link->weight_count + (link->upper_words + words) * WORD_BITS;
    *learner = (dbm_learner){
        kernels,
        link,
        .on_in = {ARENA_NEW(owner, index_lists, words), ARENA_NEW(owner, index_lists, words)},
        .turned = ARENA_NEW(owner, bit_matrix, words),
        .velocities = ARENA_NEW(owner, float, velocity_count),
        .velocity_count = velocity_count,
        .upper_sums = ARENA_NEW(owner, float, WORD_BITS * link->upper_words)};
    TRY(arena_check(owner, error));
    for (size_t word = 0; word < words; word++) {
        learner->turned[word] = bits_create(owner, WORD_BITS, words_for(batch));
        for (dbm_phase phase = 0; phase < DBM_PHASES; phase++)
            learner->on_in[phase][word] = lists_create(owner, WORD_BITS, words_for(batch));
    }
    learner->up_velocity = learner->velocities + link->weight_count;
    learner->down_velocity = learner->up_velocity + link->upper_words * WORD_BITS;
    return arena_check(owner, error);
}

void dbm_learner_rest(const dbm_learner *learner) {
    memset(learner->velocities, 0, learner->velocity_count * sizeof *learner->velocities);
}

learning_rule dbm_rule_at(const heed_dbm_recipe *recipe, size_t level, size_t epoch, size_t rows) {
    const double elapsed = (double)epoch / (double)max_size(recipe->epochs - 1, 1);
    const double rate = recipe->rate * (1 + elapsed * (recipe->final_share - 1));
    const double lasso = level == 1 ? recipe->lasso : 0;
    return (learning_rule){(float)(rate / (double)rows), (float)recipe->momentum,
                           (float)(rate * recipe->decay), (float)(rate * lasso)};
}

static void step_bias(learning_rule rule, float gradient, float *velocity, float *bias) {
    *velocity = rule.momentum * *velocity + rule.rate * gradient;
    *bias += *velocity;
}

void dbm_learn_lower(const dbm_learner *learner, learning_rule rule, size_t word,
                     const bit_matrix *const states[DBM_PHASES]) {
    for (dbm_phase phase = 0; phase < DBM_PHASES; phase++) {
        bits_transpose_word(states[phase], word, &learner->turned[word]);
        lists_fill(learner->kernels, &learner->on_in[phase][word], &learner->turned[word]);
    }
    for (size_t bit = 0, unit = word * WORD_BITS; bit < WORD_BITS; bit++, unit++)
        step_bias(rule,
                  (float)lists_count(&learner->on_in[DBM_DATA][word], bit) -
                      (float)lists_count(&learner->on_in[DBM_CHAINS][word], bit),
                  &learner->down_velocity[unit], &learner->link->down_bias[unit]);
}

static void sum_rows(const float *restrict rows, size_t count, float *restrict sums) {
    for (size_t row = 0; row < count; row++)
        for (size_t bit = 0; bit < WORD_BITS; bit++)
            sums[bit] += rows[row * WORD_BITS + bit];
}

static void subtract_means(float *restrict rows, size_t count, const float *restrict sums) {
    const float share = 1 / (float)count;
    for (size_t row = 0; row < count; row++)
        for (size_t bit = 0; bit < WORD_BITS; bit++)
            rows[row * WORD_BITS + bit] -= share * sums[bit];
}

/* Each block is transposed while still in cache. */
static void step_weights(const dbm_learner *learner, learning_rule rule, size_t word,
                         float *const outputs[DBM_PHASES]) {
    const dbm_link *link = learner->link;
    for (size_t lower = link->up[word].first; lower < link->up[word].end; lower++) {
        float *weights = band_row(link->up[word], lower * WORD_BITS);
        const size_t offset = (size_t)(weights - link->up[0].weights);
        learner->kernels->vector->contrastive_step(
            (coactivity){&learner->on_in[DBM_DATA][lower], outputs[DBM_DATA]},
            (coactivity){&learner->on_in[DBM_CHAINS][lower], outputs[DBM_CHAINS]}, rule,
            (weight_block){weights, learner->velocities + offset, link->links + offset / WORD_BITS,
                           band_row(link->down[lower], word * WORD_BITS)});
        bands_transpose_block(learner->kernels, link->up, word, lower, link->down);
    }
}

void dbm_learn_upper(const dbm_learner *learner, learning_rule rule, size_t word,
                     float *const probabilities[DBM_PHASES], size_t rows) {
    float sums[DBM_PHASES][WORD_BITS] = {0};
    for (dbm_phase phase = 0; phase < DBM_PHASES; phase++) {
        sum_rows(probabilities[phase], rows, sums[phase]);
        if (learner->centred)
            subtract_means(probabilities[phase], rows, sums[phase]);
    }
    memcpy(learner->upper_sums + word * WORD_BITS, sums[DBM_DATA], sizeof sums[DBM_DATA]);
    step_weights(learner, rule, word, probabilities);
    for (size_t bit = 0, unit = word * WORD_BITS; bit < WORD_BITS; bit++, unit++)
        step_bias(rule, sums[DBM_DATA][bit] - sums[DBM_CHAINS][bit], &learner->up_velocity[unit],
                  &learner->link->up_bias[unit]);
}
