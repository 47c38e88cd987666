#include "models/gain/train/fit.h"

#include "engine/core/numbers.h"
#include "engine/core/random.h"
#include "io/fs/checksum.h"
#include "models/gain/gain_shape.h"
#include "models/gain/train/descent.h"
#include "models/gain/train/protocol.h"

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
    float arrays[];    /* (STATE_ARRAYS, parameters), then a fit_tally, then any descent_state */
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
    adam_state adam;
    descent converging; /* without a state under the paper's protocol */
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

/* Without a sound checkpoint, starting over gives the same result. */
static bool resume(fitter *fit) {
    SCOPED_ARENA(scratch);
    byte_span saved;
    heed_error ignored;
    if (file_map(&scratch, fit->plan->checkpoint, &saved, &ignored) != HEED_OK ||
        saved.size != fit->state_size)
        return false;
    const fit_state *state = (const fit_state *)saved.data;
    if (state->checksum != state_checksum(fit, state))
        return false;
    memcpy(fit->state, state, saved.size);
    fit->adam.steps = fit->tally->steps;
    return true;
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
    *loss += side->share * gain_loss(plan->head, fit->pass, plan->cache, plan->answers, examples,
                                     fit->full_gain, training ? fit->full_gradient : NULL);
    if (training)
        gain_collapse(plan->protocol.shape, plan->cache->shape, fit->full_gradient, side->gradient);
    return HEED_OK;
}

/* In training, the whole loss's gradient ends up in fit->own. */
static heed_status measure(fitter *fit, const float *gain, example_list own, example_list others,
                           bool training, double *loss, heed_error *error) {
    const fit_plan *plan = fit->plan;
    gain_expand(plan->protocol.shape, plan->cache->shape, gain, fit->full_gain);
    *loss = 0;
    TRY(measure_side(fit, &fit->own, own, training, loss, error));
    if (others.count > 0) {
        TRY(measure_side(fit, &fit->others, others, training, loss, error));
        for (size_t i = 0; training && i < fit->parameters; i++)
            fit->own.gradient[i] = (float)(fit->own.share * fit->own.gradient[i] +
                                           fit->others.share * fit->others.gradient[i]);
    }
    if (!isfinite(*loss))
        return FAIL(error, HEED_DIVERGED, "set '%s': the loss is not finite in epoch %zu%s",
                    plan->set->name, fit->tally->epochs + 1,
                    fit->converging.state ? "" : "; lower the learning rate");
    return HEED_OK;
}

static bool has_holdout(const fitter *fit) {
    return fit->own.examples.holdout.count > 0;
}

/* NaN if there is none. */
static heed_status measure_holdout(fitter *fit, const float *gain, double *loss,
                                   heed_error *error) {
    *loss = NAN;
    return has_holdout(fit) ? measure(fit, gain, fit->own.examples.holdout,
                                      fit->others.examples.holdout, false, loss, error)
                            : HEED_OK;
}

/* Epochs */

static void shuffle(const fitter *fit, fit_side *side, const char *purpose) {
    const example_list all = side->examples.training;
    random_stream stream = random_open(fit->plan->protocol.seed, purpose, fit->tally->epochs);
    random_permutation(&stream, side->shuffled, all.count);
    for (size_t i = 0; i < all.count; i++)
        side->shuffled[i] = all.at[side->shuffled[i]];
}

typedef struct {
    example_list own, others;
} fit_batch;

/* The paper's batches are whole but for the last, and the converged protocol's are even. Each step
 * also takes the next whole batch of the other classes, and starts again if they run out. */
static fit_batch next_batch(const fitter *fit) {
    const size_t total = fit->own.examples.training.count, position = fit->tally->position;
    size_t size = fit->plan->protocol.batch, step = position / size;
    size_t count = min_size(size, total - position);
    if (fit->converging.state) {
        const size_t steps = descent_steps_in_epoch(total, size);
        step = divide_up(position * steps, total);
        count = (step + 1) * total / steps - position;
        size = divide_up(total, steps);
    }
    const size_t others = fit->others.examples.training.count, batches = max_size(others / size, 1);
    return (fit_batch){{fit->own.shuffled + position, count},
                       {fit->others.shuffled + step % batches * size, min_size(size, others)}};
}

static heed_status train_epoch(fitter *fit, heed_error *error) {
    fit_tally *tally = fit->tally;
    float *gain = state_array(fit, GAIN);
    shuffle(fit, &fit->own, "shuffle");
    shuffle(fit, &fit->others, "shuffle others");
    while (tally->position < fit->own.examples.training.count) {
        const fit_batch batch = next_batch(fit);
        double loss;
        TRY(measure(fit, gain, batch.own, batch.others, true, &loss, error));
        if (fit->converging.state)
            descent_step(&fit->converging, loss, fit->own.gradient);
        else
            adam_step(&fit->adam, fit->plan->protocol.lr, fit->own.gradient, gain);
        tally->steps = fit->adam.steps;
        tally->loss_sum += loss * (double)batch.own.count;
        tally->position += batch.own.count;
        progress_add(fit->plan->meter, batch.own.count, (double)batch.own.count);
        TRY(pause_after_step(fit, error));
    }
    return HEED_OK;
}

static void keep_gain(const fitter *fit, const float *gain) {
    memcpy(state_array(fit, BEST_GAIN), gain, fit->parameters * sizeof *gain);
}

static heed_status review_by_paper(fitter *fit, double *loss, heed_error *error) {
    TRY(measure_holdout(fit, state_array(fit, GAIN), loss, error));
    if (!has_holdout(fit) || stop_rule_observe(&fit->tally->rule, *loss))
        keep_gain(fit, state_array(fit, GAIN));
    return HEED_OK;
}

/* The first epoch is kept whatever its loss, so it may backtrack once more than the others. */
static heed_status review_by_descent(fitter *fit, double *loss, heed_error *error) {
    const descent *optimizer = &fit->converging;
    const float *average = descent_average(optimizer);
    const bool first = fit->tally->epochs == 0;
    TRY(measure_holdout(fit, average, loss, error));
    if (!has_holdout(fit)) {
        keep_gain(fit, average);
        return HEED_OK;
    }
    size_t backtracks = 0;
    for (; *loss >= optimizer->state->best_loss && backtracks < (first ? 2 : 1); backtracks++) {
        descent_backtrack(optimizer);
        TRY(measure_holdout(fit, average, loss, error));
    }
    if (descent_close_epoch(optimizer, *loss, backtracks > 0, first))
        fit->tally->rule.best_epoch = fit->tally->epochs + 1;
    return HEED_OK;
}

static heed_status close_epoch(fitter *fit, heed_error *error) {
    fit_tally *tally = fit->tally;
    epoch_losses losses = {tally->loss_sum / (double)fit->own.examples.training.count};
    TRY((fit->converging.state ? review_by_descent : review_by_paper)(fit, &losses.holdout, error));
    tally->curve[tally->epochs++] = losses;
    tally->position = 0;
    tally->loss_sum = 0;
    return HEED_OK;
}

static bool has_converged(const fitter *fit) {
    return fit->converging.state ? descent_has_converged(fit->converging.state)
                                 : stop_rule_fired(&fit->tally->rule);
}

/* Starting */

static heed_status prepare_side(arena *owner, const fitter *fit, const task_set *classes,
                                double share, fit_side *side, heed_error *error) {
    side->share = share;
    TRY(split_examples(owner, fit->plan->cache, classes, &fit->plan->protocol, &side->examples,
                       error));
    side->shuffled = ARENA_NEW(owner, uint32_t, side->examples.training.count);
    side->gradient = ARENA_NEW(owner, float, fit->parameters);
    return arena_check(owner, error);
}

static heed_status prepare_state(arena *owner, fitter *fit, heed_error *error) {
    const heed_protocol *protocol = &fit->plan->protocol;
    const bool converging = protocol->kind == HEED_CONVERGED;
    const size_t channels =
        protocol->shape == HEED_GAIN_FULL ? fit->plan->cache->shape.sizes[CHANNEL_AXIS] : 0;
    fit->state_size = sizeof(fit_state) + STATE_ARRAYS * fit->parameters * sizeof(float) +
                      sizeof(fit_tally) + protocol->epochs * sizeof(epoch_losses) +
                      (converging ? descent_state_size(fit->parameters, channels) : 0);
    fit->state = arena_allocate(owner, 1, fit->state_size);
    float *channel_sums = ARENA_NEW(owner, float, channels);
    TRY(arena_check(owner, error));
    fit->tally = (void *)state_array(fit, STATE_ARRAYS);
    fit->adam =
        (adam_state){state_array(fit, ADAM_MEAN), state_array(fit, ADAM_SQUARE), fit->parameters};
    if (converging)
        fit->converging = (descent){(void *)(fit->tally->curve + protocol->epochs),
                                    &fit->adam,
                                    state_array(fit, GAIN),
                                    state_array(fit, BEST_GAIN),
                                    channels,
                                    channel_sums};
    return HEED_OK;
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
    fit->full_gain = ARENA_NEW(owner, float, shape_count(cache->shape));
    fit->full_gradient = ARENA_NEW(owner, float, shape_count(cache->shape));
    fit->verified = ARENA_NEW(owner, bool, cache->summary.images);
    return prepare_state(owner, fit, error);
}

static heed_status start(fitter *fit, heed_error *error) {
    float *gain = state_array(fit, GAIN);
    for (size_t i = 0; i < fit->parameters; i++)
        gain[i] = 1;
    if (!fit->converging.state)
        return HEED_OK;
    double loss;
    TRY(measure_holdout(fit, gain, &loss, error));
    descent_start(&fit->converging, loss);
    return HEED_OK;
}

heed_status fit_gain(arena *owner, const fit_plan *plan, head_pass *pass, fitted_gain *fitted,
                     heed_error *error) {
    fitter fit = {.plan = plan, .pass = pass, .saved = omp_get_wtime()};
    TRY(prepare(owner, &fit, error));
    if (!resume(&fit))
        TRY(start(&fit, error));
    const fit_tally *tally = fit.tally;
    const size_t examples = fit.own.examples.training.count;
    size_t planned = planned_epochs(&plan->protocol);
    progress_forgo(plan->meter, (double)(tally->epochs * examples + tally->position));

    while (tally->epochs < plan->protocol.epochs && !has_converged(&fit)) {
        for (; planned <= tally->epochs; planned++)
            progress_forgo(plan->meter, -(double)examples);
        TRY(train_epoch(&fit, error));
        TRY(close_epoch(&fit, error));
    }
    progress_forgo(plan->meter, ((double)planned - (double)tally->epochs) * (double)examples);
    *fitted = (fitted_gain){state_array(&fit, BEST_GAIN),
                            tally->steps,
                            tally->epochs,
                            tally->rule.best_epoch ? tally->rule.best_epoch : tally->epochs,
                            tally->curve,
                            has_converged(&fit)};
    return HEED_OK;
}
