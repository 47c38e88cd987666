#include "models/gain/train/fit.h"

#include "engine/core/numbers.h"
#include "engine/core/random.h"
#include "io/fs/checksum.h"
#include "models/gain/gain_shape.h"
#include "models/gain/train/optimizer.h"

#include <math.h>
#include <omp.h>
#include <string.h>

typedef struct {
    size_t steps;
    stop_rule rule;
    size_t epochs, position; /* whole epochs done, and examples of the next */
    double loss_sum;         /* over those examples */
    epoch_losses curve[];    /* (protocol.epochs) */
} fit_tally;

/* All that training depends on, in one block, so that a checkpoint is a copy of it. */
typedef struct {
    uint64_t checksum; /* of the rest, in a checkpoint */
    float arrays[];    /* (STATE_ARRAYS, parameters), and then a fit_tally */
} fit_state;

enum { GAIN, BEST_GAIN, ADAM_MEAN, ADAM_SQUARE, STATE_ARRAYS };

/* The set's classes, or the others: one term of the loss. */
typedef struct {
    double share;
    example_split examples;
    uint32_t *shuffled; /* this epoch's order of the training examples */
    float *gradient;    /* (parameters) */
} fit_side;

typedef struct {
    const fit_plan *plan;
    head_pass *pass;
    size_t parameters, state_size;
    fit_state *state;
    fit_tally *tally;
    fit_side own, others;
    float *full_gain, *full_gradient; /* z's shape */
    bool *verified;                   /* (the cache's images) */
    double saved;                     /* when the last checkpoint was written */
} fitter;

static float *state_array(const fitter *fit, size_t which) {
    return fit->state->arrays + which * fit->parameters;
}

/* Checkpoints */

static uint64_t state_checksum(const fitter *fit, const fit_state *state) {
    return checksum(state->arrays, fit->state_size - sizeof *state, fit->plan->identity);
}

static void start_or_resume(fitter *fit) {
    SCOPED_ARENA(scratch);
    byte_span saved;
    heed_error ignored; /* without a sound checkpoint, starting over gives the same result */
    if (file_map(&scratch, fit->plan->checkpoint, &saved, &ignored) == HEED_OK &&
        saved.size == fit->state_size) {
        const fit_state *state = (const fit_state *)saved.data;
        if (state->checksum == state_checksum(fit, state)) {
            memcpy(fit->state, state, saved.size);
            return;
        }
    }
    for (size_t i = 0; i < fit->parameters; i++)
        state_array(fit, GAIN)[i] = 1;
}

/* Saves when that is due, or when the caller wants to stop. */
static heed_status pause_after_step(fitter *fit, heed_error *error) {
    const heed_status cancelled = cancel_check(fit->plan->meter->runtime, error);
    if (cancelled == HEED_OK &&
        omp_get_wtime() - fit->saved < fit->plan->seconds_between_checkpoints)
        return HEED_OK;
    fit->saved = omp_get_wtime();
    fit->state->checksum = state_checksum(fit, fit->state);
    TRY(file_write(fit->plan->checkpoint, fit->state, fit->state_size, error));
    return cancelled;
}

/* The loss */

/* Adds the side's share of the examples' mean loss to *loss. */
static heed_status measure_side(fitter *fit, fit_side *side, example_list examples, bool training,
                                double *loss, heed_error *error) {
    const fit_plan *plan = fit->plan;
    for (const uint32_t *example = examples.at; example < examples.at + examples.count; example++)
        if (!fit->verified[*example]) {
            TRY(cache_verify(plan->cache, *example, *example + 1, error));
            fit->verified[*example] = true;
        }
    *loss += side->share * gain_loss(plan->head, fit->pass, plan->cache, examples, fit->full_gain,
                                     training ? fit->full_gradient : NULL);
    if (training)
        gain_collapse(plan->protocol.shape, plan->cache->shape, fit->full_gradient, side->gradient);
    return HEED_OK;
}

/* In training, the whole loss's gradient ends up in fit->own. */
static heed_status measure(fitter *fit, example_list own, example_list others, bool training,
                           double *loss, heed_error *error) {
    const fit_plan *plan = fit->plan;
    gain_expand(plan->protocol.shape, plan->cache->shape, state_array(fit, GAIN), fit->full_gain);
    *loss = 0;
    TRY(measure_side(fit, &fit->own, own, training, loss, error));
    if (others.count > 0) {
        TRY(measure_side(fit, &fit->others, others, training, loss, error));
        for (size_t i = 0; training && i < fit->parameters; i++)
            fit->own.gradient[i] = (float)(fit->own.share * fit->own.gradient[i] +
                                           fit->others.share * fit->others.gradient[i]);
    }
    if (!isfinite(*loss))
        return FAIL(error, HEED_DIVERGED,
                    "set '%s': the loss is not finite in epoch %zu; lower the learning rate",
                    plan->set->name, fit->tally->epochs + 1);
    return HEED_OK;
}

/* Epochs */

static void shuffle(const fitter *fit, fit_side *side, const char *purpose) {
    const example_list all = side->examples.training;
    random_stream stream = random_open(fit->plan->protocol.seed, purpose, fit->tally->epochs);
    random_permutation(&stream, side->shuffled, all.count);
    for (size_t i = 0; i < all.count; i++)
        side->shuffled[i] = all.at[side->shuffled[i]];
}

/* Each step takes the next whole batch of the other classes, and starts again if they run out. */
static example_list batch_of_others(const fitter *fit) {
    const size_t batch = fit->plan->protocol.batch, total = fit->others.examples.training.count;
    const size_t step = fit->tally->position / batch, batches = max_size(total / batch, 1);
    return (example_list){fit->others.shuffled + step % batches * batch, min_size(batch, total)};
}

static heed_status train_epoch(fitter *fit, heed_error *error) {
    const heed_protocol *protocol = &fit->plan->protocol;
    fit_tally *tally = fit->tally;
    const size_t total = fit->own.examples.training.count;
    shuffle(fit, &fit->own, "shuffle");
    shuffle(fit, &fit->others, "shuffle others");
    adam_state adam = {state_array(fit, ADAM_MEAN), state_array(fit, ADAM_SQUARE), fit->parameters,
                       tally->steps};
    while (tally->position < total) {
        const example_list batch = {fit->own.shuffled + tally->position,
                                    min_size(protocol->batch, total - tally->position)};
        double loss;
        TRY(measure(fit, batch, batch_of_others(fit), true, &loss, error));
        adam_step(&adam, protocol->lr, fit->own.gradient, state_array(fit, GAIN));
        tally->steps = adam.steps;
        tally->loss_sum += loss * (double)batch.count;
        tally->position += batch.count;
        progress_add(fit->plan->meter, batch.count, (double)batch.count);
        TRY(pause_after_step(fit, error));
    }
    return HEED_OK;
}

static heed_status close_epoch(fitter *fit, heed_error *error) {
    fit_tally *tally = fit->tally;
    const example_split own = fit->own.examples;
    epoch_losses losses = {tally->loss_sum / (double)own.training.count, NAN};
    if (own.holdout.count > 0)
        TRY(measure(fit, own.holdout, fit->others.examples.holdout, false, &losses.holdout, error));
    if (own.holdout.count == 0 || stop_rule_observe(&tally->rule, losses.holdout))
        memcpy(state_array(fit, BEST_GAIN), state_array(fit, GAIN),
               fit->parameters * sizeof(float));
    tally->curve[tally->epochs++] = losses;
    tally->position = 0;
    tally->loss_sum = 0;
    return HEED_OK;
}

static heed_status prepare_side(arena *owner, const fitter *fit, const task_set *classes,
                                double share, fit_side *side, heed_error *error) {
    side->share = share;
    TRY(split_examples(owner, fit->plan->cache, classes, fit->plan->protocol.holdout,
                       &side->examples, error));
    side->shuffled = ARENA_NEW(owner, uint32_t, side->examples.training.count);
    side->gradient = ARENA_NEW(owner, float, fit->parameters);
    return arena_check(owner, error);
}

static heed_status prepare(arena *owner, fitter *fit, heed_error *error) {
    const fit_plan *plan = fit->plan;
    const feature_cache *cache = plan->cache;
    const double intensity = plan->protocol.intensity;
    const task_set others = contrasted_classes(cache, plan->set, intensity);
    fit->parameters = shape_count(parameter_shape(plan->protocol.shape, cache->shape));
    TRY(prepare_side(owner, fit, plan->set, intensity, &fit->own, error));
    TRY(prepare_side(owner, fit, &others, 1 - intensity, &fit->others, error));
    TRY(thin_examples(owner, &fit->others.examples.holdout, fit->own.examples.holdout.count,
                      error));

    fit->state_size = sizeof(fit_state) + STATE_ARRAYS * fit->parameters * sizeof(float) +
                      sizeof(fit_tally) + plan->protocol.epochs * sizeof(epoch_losses);
    fit->state = arena_allocate(owner, 1, fit->state_size);
    fit->full_gain = ARENA_NEW(owner, float, shape_count(cache->shape));
    fit->full_gradient = ARENA_NEW(owner, float, shape_count(cache->shape));
    fit->verified = ARENA_NEW(owner, bool, cache->summary.images);
    TRY(arena_check(owner, error));
    fit->tally = (void *)state_array(fit, STATE_ARRAYS);
    return HEED_OK;
}

heed_status fit_gain(arena *owner, const fit_plan *plan, head_pass *pass, fitted_gain *fitted,
                     heed_error *error) {
    fitter fit = {.plan = plan, .pass = pass, .saved = omp_get_wtime()};
    TRY(prepare(owner, &fit, error));
    start_or_resume(&fit);
    const fit_tally *tally = fit.tally;
    const size_t max_epochs = plan->protocol.epochs, examples = fit.own.examples.training.count;
    progress_forgo(plan->meter, (double)(tally->epochs * examples + tally->position));

    while (tally->epochs < max_epochs && !stop_rule_fired(&tally->rule)) {
        TRY(train_epoch(&fit, error));
        TRY(close_epoch(&fit, error));
    }
    progress_forgo(plan->meter, (double)((max_epochs - tally->epochs) * examples));
    *fitted = (fitted_gain){state_array(&fit, BEST_GAIN), tally->steps, tally->epochs,
                            tally->rule.best_epoch ? tally->rule.best_epoch : tally->epochs,
                            tally->curve};
    return HEED_OK;
}
