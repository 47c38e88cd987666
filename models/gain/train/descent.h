/* The converged protocol's optimiser, which takes its step sizes from the data.
 *
 * The direction is Adam's. A full gain adds Adam's direction for each channel as a whole, since a
 * channel means the same at every position, and few images show it at all of them. The step size
 * is Polyak's: the one that would remove a set share of the batch's loss, if that were linear. So
 * it suits any network, place and shape. The result is a running average of the steps, which
 * removes their noise. The hold-out loss after each epoch lengthens the steps, or takes them back.
 */
#ifndef HEED_MODELS_GAIN_TRAIN_DESCENT_H
#define HEED_MODELS_GAIN_TRAIN_DESCENT_H

#include "models/gain/train/optimizer.h"

/* What lasts from step to step. It has no pointers, so that a checkpoint can hold it. */
typedef struct {
    double scale;         /* of the step size */
    double loss, descent; /* recent sums of the batches' loss, and of its fall for a step of 1 */
    double first_loss, best_loss; /* on the hold-out: before training, and of the kept gain */
    size_t idle_epochs;           /* the latest in a row that gained next to nothing */
    float arrays[]; /* the average (parameters), and the channels' squared gradient (channels) */
} descent_state;

typedef struct {
    descent_state *state;
    adam_state *adam;
    float *gain, *best_gain; /* (parameters) */
    size_t channels;         /* that share a direction; 0 unless the gain is full */
    float *channel_sums;     /* (channels), a workspace */
} descent;

size_t descent_state_size(size_t parameters, size_t channels);

/* With the gain at its start, and the hold-out loss there. */
void descent_start(const descent *optimizer, double holdout_loss);

/* Takes a batch's loss and gradient at the gain. */
void descent_step(const descent *optimizer, double loss, const float *gradient);

/* The gain to measure on the hold-out, and to keep. */
static inline float *descent_average(const descent *optimizer) {
    return optimizer->state->arrays;
}

/* Moves the average half of the way back to the best gain. */
void descent_backtrack(const descent *optimizer);

/* Takes the average's hold-out loss, after any backtracking. Returns whether it is the best gain
 * now, as the first epoch's always is. */
bool descent_close_epoch(const descent *optimizer, double holdout_loss, bool backtracked,
                         bool first);

bool descent_has_converged(const descent_state *state);

/* Large sets take the largest batch, and small ones a few steps an epoch. */
size_t descent_steps_in_epoch(size_t examples, size_t largest_batch);

#endif
