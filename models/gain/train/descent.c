#include "models/gain/train/descent.h"

#include "engine/core/numbers.h"

#include <math.h>

static const float BETA_1 = 0.5f, BETA_2 = 0.99f, EPSILON = 1e-12f;

/* A step aims to remove this share of the loss, as the last five batches or so give it. With few
 * parameters that is out of reach, and the longest step bounds it. */
static const double LOSS_SHARE = 0.4, RECENT = 0.8, LONGEST_STEP = 0.2;

static const double DECAY_STEPS = 20;  /* after which the size falls as 1 / √steps */
static const double AVERAGE_POWER = 3; /* step t weighs about t³ in the average */
static const double GROWTH = 1.5, LARGEST_SCALE = 8, SHRINKAGE = 0.5;

/* An epoch is idle unless it removes more than these shares of the hold-out loss that is left, and
 * of the fall so far. The second ends a loss that tends to zero. */
static const double SHARE_OF_LOSS = 0.002, SHARE_OF_FALL = 0.005;

enum { PATIENCE = 2, FEWEST_STEPS = 4, SMALLEST_BATCH = 32 };

size_t descent_state_size(size_t parameters, size_t channels) {
    return sizeof(descent_state) + (parameters + channels) * sizeof(float);
}

size_t descent_steps_in_epoch(size_t examples, size_t largest_batch) {
    return max_size(divide_up(examples, largest_batch),
                    min_size(FEWEST_STEPS, divide_up(examples, SMALLEST_BATCH)));
}

static void copy_gain(const descent *optimizer, float *to, const float *from) {
    memcpy(to, from, optimizer->adam->count * sizeof *to);
}

void descent_start(const descent *optimizer, double holdout_loss) {
    *optimizer->state =
        (descent_state){.scale = 1, .first_loss = holdout_loss, .best_loss = holdout_loss};
    copy_gain(optimizer, descent_average(optimizer), optimizer->gain);
    copy_gain(optimizer, optimizer->best_gain, optimizer->gain);
}

/* Steps */

static float root_mean_square(float square, float correction) {
    return sqrtf(square * correction) + EPSILON;
}

/* Adds a gradient to its running square, and returns the loss's fall for a step of 1 along it. */
static double add_squares(float *square, const float *gradient, size_t count, float correction) {
    double fall = 0;
    for (size_t i = 0; i < count; i++) {
        const float squared = gradient[i] * gradient[i];
        square[i] = flush_tiny(BETA_2 * square[i] + (1 - BETA_2) * squared);
        fall += squared / root_mean_square(square[i], correction);
    }
    return fall;
}

static void sum_by_channel(const descent *optimizer, const float *full, float *sums) {
    memset(sums, 0, optimizer->channels * sizeof *sums);
    for (size_t start = 0; start < optimizer->adam->count; start += optimizer->channels)
        for (size_t channel = 0; channel < optimizer->channels; channel++)
            sums[channel] += full[start + channel];
}

/* Leaves each channel's direction in channel_sums, and returns the fall along them. */
static double direct_channels(const descent *optimizer, const float *gradient, float correction) {
    float *square = descent_average(optimizer) + optimizer->adam->count;
    float *sums = optimizer->channel_sums;
    sum_by_channel(optimizer, gradient, sums);
    const double fall = add_squares(square, sums, optimizer->channels, correction);
    sum_by_channel(optimizer, optimizer->adam->mean, sums);
    for (size_t channel = 0; channel < optimizer->channels; channel++)
        sums[channel] /= root_mean_square(square[channel], correction);
    return fall;
}

static double step_size(descent_state *state, double loss, double fall, double step) {
    state->loss = RECENT * state->loss + loss;
    state->descent = RECENT * state->descent + fall;
    const double polyak = state->scale * LOSS_SHARE * state->loss / state->descent;
    /* Without any gradient that is NaN, which fmin passes over. */
    return fmin(polyak, fmin(state->scale, 1) * LONGEST_STEP) / sqrt(1 + step / DECAY_STEPS);
}

void descent_step(const descent *optimizer, double loss, const float *gradient) {
    adam_state *adam = optimizer->adam;
    const double step = (double)++adam->steps;
    const float correction = (float)(1 / (1 - pow(BETA_2, step)));
    for (size_t i = 0; i < adam->count; i++)
        adam->mean[i] = flush_tiny(BETA_1 * adam->mean[i] + (1 - BETA_1) * gradient[i]);
    double fall = add_squares(adam->square, gradient, adam->count, correction);
    if (optimizer->channels > 0)
        fall += direct_channels(optimizer, gradient, correction);

    const float size =
        (float)(step_size(optimizer->state, loss, fall, step) / (1 - pow(BETA_1, step)));
    const float weight = (float)((1 + AVERAGE_POWER) / (step + AVERAGE_POWER));
    float *gain = optimizer->gain, *average = descent_average(optimizer);
    const size_t run = optimizer->channels > 0 ? optimizer->channels : adam->count;
    for (size_t start = 0; start < adam->count; start += run)
        for (size_t i = start; i < start + run; i++) {
            const float direction =
                adam->mean[i] / root_mean_square(adam->square[i], correction) +
                (optimizer->channels > 0 ? optimizer->channel_sums[i - start] : 0);
            const float moved = gain[i] - size * direction;
            gain[i] = moved < 0 ? 0 : moved;
            average[i] = flush_tiny((1 - weight) * average[i] + weight * gain[i]);
        }
}

/* Epochs */

void descent_backtrack(const descent *optimizer) {
    float *average = descent_average(optimizer);
    for (size_t i = 0; i < optimizer->adam->count; i++)
        average[i] = (average[i] + optimizer->best_gain[i]) / 2;
}

bool descent_close_epoch(const descent *optimizer, double holdout_loss, bool backtracked,
                         bool first) {
    descent_state *state = optimizer->state;
    const double gained = state->best_loss - holdout_loss;
    const bool best = gained > 0 || first;
    if (best) {
        state->best_loss = holdout_loss;
        copy_gain(optimizer, optimizer->best_gain, descent_average(optimizer));
    }
    const double fall = fmax(0, state->first_loss - state->best_loss);
    const bool idle = gained <= SHARE_OF_LOSS * state->best_loss + SHARE_OF_FALL * fall;
    state->idle_epochs = idle ? state->idle_epochs + 1 : 0;
    state->scale = fmin(LARGEST_SCALE, state->scale * (backtracked ? SHRINKAGE : GROWTH));
    if (backtracked) {
        copy_gain(optimizer, optimizer->gain, optimizer->best_gain);
        memset(optimizer->adam->mean, 0, optimizer->adam->count * sizeof(float));
    }
    return best;
}

bool descent_has_converged(const descent_state *state) {
    return state->idle_epochs >= PATIENCE;
}
