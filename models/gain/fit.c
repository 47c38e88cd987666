#include "models/gain/fit.h"

#include "engine/numbers.h"
#include "engine/random.h"
#include "io/checksum.h"

#include <math.h>
#include <omp.h>
#include <string.h>

typedef struct {
    const fit_plan *plan;
    head_pass *pass;
    fit_state *state;
    size_t state_size;
    example_counts counts;
    uint32_t *training, *holdout, *shuffled;
    float *gradient;
    double saved; /* when the last checkpoint was written */
} fitter;

static size_t held_out(const feature_cache *cache, size_t label, double share) {
    return (size_t)(share * (double)cache_class_size(cache, label));
}

example_counts count_examples(const feature_cache *cache, const task_set *set, double holdout) {
    example_counts counts = {0};
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        if (set->has[label]) {
            counts.holdout += held_out(cache, label, holdout);
            counts.training += cache_class_size(cache, label) - held_out(cache, label, holdout);
        }
    return counts;
}

/* The hold-out is the first images of each class, by name. */
static void split_examples(const fit_plan *plan, uint32_t *training, uint32_t *holdout) {
    const feature_cache *cache = plan->cache;
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++) {
        const size_t count = plan->set->has[label] ? cache_class_size(cache, label) : 0;
        for (size_t i = 0; i < count; i++) {
            const bool held = i < held_out(cache, label, plan->protocol.holdout);
            *(held ? holdout++ : training++) = (uint32_t)(cache->class_start[label] + i);
        }
    }
}

static uint64_t state_checksum(const fitter *fit, const void *state) {
    const size_t skipped = sizeof fit->state->checksum;
    return checksum((const char *)state + skipped, fit->state_size - skipped, fit->plan->identity);
}

static void start_or_resume(fitter *fit) {
    SCOPED_ARENA(scratch);
    byte_span saved;
    heed_error ignored; /* without a sound checkpoint, starting over gives the same result */
    if (file_map(&scratch, fit->plan->checkpoint, &saved, &ignored) == HEED_OK &&
        saved.size == fit->state_size &&
        ((const fit_state *)saved.data)->checksum == state_checksum(fit, saved.data)) {
        memcpy(fit->state, saved.data, saved.size);
        return;
    }
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        fit->state->gain[i] = 1;
}

static heed_status save_if_due(fitter *fit, heed_error *error) {
    if (omp_get_wtime() - fit->saved < fit->plan->seconds_between_checkpoints)
        return HEED_OK;
    fit->saved = omp_get_wtime();
    fit->state->checksum = state_checksum(fit, fit->state);
    return file_write(fit->plan->checkpoint, fit->state, fit->state_size, error);
}

static heed_status measure(fitter *fit, example_list examples, float *gradient, double *loss,
                           heed_error *error) {
    const fit_plan *plan = fit->plan;
    *loss = gain_loss(plan->head, fit->pass, plan->cache, examples, fit->state->gain, gradient);
    if (!isfinite(*loss))
        return FAIL(error, HEED_DIVERGED,
                    "set '%s': the loss is not finite in epoch %zu; lower the learning rate",
                    plan->set->name, fit->state->epochs + 1);
    return HEED_OK;
}

static heed_status train_epoch(fitter *fit, heed_error *error) {
    const heed_protocol *protocol = &fit->plan->protocol;
    fit_state *state = fit->state;
    const size_t total = fit->counts.training;
    random_stream stream = random_open(protocol->seed, "shuffle", state->epochs);
    random_permutation(&stream, fit->shuffled, total);
    for (size_t i = 0; i < total; i++)
        fit->shuffled[i] = fit->training[fit->shuffled[i]];

    while (state->position < total) {
        const example_list batch = {fit->shuffled + state->position,
                                    min_size(protocol->batch, total - state->position)};
        double loss;
        TRY(measure(fit, batch, fit->gradient, &loss, error));
        adam_step(&state->adam, protocol->lr, fit->gradient, state->gain);
        state->loss_sum += loss * (double)batch.count;
        state->position += batch.count;
        progress_add(fit->plan->meter, batch.count, (double)batch.count);
        TRY(save_if_due(fit, error));
    }
    return HEED_OK;
}

static heed_status close_epoch(fitter *fit, heed_error *error) {
    fit_state *state = fit->state;
    epoch_losses losses = {state->loss_sum / (double)fit->counts.training, NAN};
    if (fit->counts.holdout > 0)
        TRY(measure(fit, (example_list){fit->holdout, fit->counts.holdout}, NULL, &losses.holdout,
                    error));
    if (fit->counts.holdout == 0 || stop_rule_observe(&state->rule, losses.holdout))
        memcpy(state->best_gain, state->gain, sizeof state->gain);
    state->curve[state->epochs++] = losses;
    state->position = 0;
    state->loss_sum = 0;
    return HEED_OK;
}

heed_status fit_gain(arena *owner, const fit_plan *plan, head_pass *pass, fit_state **state,
                     heed_error *error) {
    const size_t max_epochs = plan->protocol.epochs;
    fitter fit = {.plan = plan,
                  .pass = pass,
                  .state_size = sizeof(fit_state) + max_epochs * sizeof(epoch_losses),
                  .counts = count_examples(plan->cache, plan->set, plan->protocol.holdout),
                  .saved = omp_get_wtime()};
    fit.state = *state = arena_allocate(owner, 1, fit.state_size);
    fit.training = ARENA_NEW(owner, uint32_t, fit.counts.training);
    fit.shuffled = ARENA_NEW(owner, uint32_t, fit.counts.training);
    fit.holdout = ARENA_NEW(owner, uint32_t, fit.counts.holdout);
    fit.gradient = ARENA_NEW(owner, float, FEATURE_COUNT);
    TRY(arena_check(owner, error));
    split_examples(plan, fit.training, fit.holdout);
    start_or_resume(&fit);
    progress_forgo(plan->meter,
                   (double)(fit.state->epochs * fit.counts.training + fit.state->position));

    while (fit.state->epochs < max_epochs && !stop_rule_fired(&fit.state->rule)) {
        TRY(train_epoch(&fit, error));
        TRY(close_epoch(&fit, error));
    }
    progress_forgo(plan->meter, (double)((max_epochs - fit.state->epochs) * fit.counts.training));
    return HEED_OK;
}
