/* The paper's protocol: how a gain moves, and when it stops, in the authors' Keras settings. */
#ifndef HEED_MODELS_GAIN_TRAIN_OPTIMIZER_H
#define HEED_MODELS_GAIN_TRAIN_OPTIMIZER_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

/* An average of zeros decays into denormal numbers, which are slow, long after it has stopped
 * mattering. */
static inline float flush_tiny(float value) {
    return fabsf(value) < 1e-30f ? 0 : value;
}

/* With its averages and steps at zero, it is fresh. */
typedef struct {
    float *mean, *square; /* (count): running averages of the gradient */
    size_t count, steps;
} adam_state;

/* One step of Adam in Keras's form, where ε joins the uncorrected √v; then a clip at zero. */
void adam_step(adam_state *adam, double rate, const float *gradient, float *gain);

/* Zeroed, it is fresh. */
typedef struct {
    double best_loss;
    size_t epochs, best_epoch; /* counted from 1 */
} stop_rule;

/* Takes an epoch's hold-out loss, and returns whether it improves on the best by 0.1%. */
bool stop_rule_observe(stop_rule *rule, double loss);

/* After two epochs in a row that did not improve. */
bool stop_rule_fired(const stop_rule *rule);

#endif
