#include "models/gain/train/optimizer.h"

#include <math.h>

static const double BETA_1 = 0.9, BETA_2 = 0.999, EPSILON = 1e-7;
static const double REQUIRED_SHARE = 0.999;
enum { PATIENCE = 2 };

void adam_step(adam_state *adam, double rate, const float *gradient, float *gain) {
    const double step = (double)++adam->steps;
    const float size = (float)(rate * sqrt(1 - pow(BETA_2, step)) / (1 - pow(BETA_1, step)));
    for (size_t i = 0; i < adam->count; i++) {
        adam->mean[i] =
            flush_tiny((float)BETA_1 * adam->mean[i] + (float)(1 - BETA_1) * gradient[i]);
        adam->square[i] = flush_tiny((float)BETA_2 * adam->square[i] +
                                     (float)(1 - BETA_2) * gradient[i] * gradient[i]);
        const float moved =
            gain[i] - size * adam->mean[i] / (sqrtf(adam->square[i]) + (float)EPSILON);
        gain[i] = moved < 0 ? 0 : moved;
    }
}

bool stop_rule_observe(stop_rule *rule, double loss) {
    const bool improved = ++rule->epochs == 1 || loss < REQUIRED_SHARE * rule->best_loss;
    if (improved) {
        rule->best_loss = loss;
        rule->best_epoch = rule->epochs;
    }
    return improved;
}

bool stop_rule_fired(const stop_rule *rule) {
    return rule->epochs - rule->best_epoch >= PATIENCE;
}
