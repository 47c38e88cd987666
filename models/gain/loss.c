#include "models/gain/loss.h"

#include "engine/jobs.h"
#include "engine/trace.h"

#include <math.h>
#include <string.h>

enum { ROWS_PER_TASK = 64 };

/* Adam's ε is 1e-7, so a slope this small cannot move a gain. Dropping it makes the last layer's
 * backward product sparse, and keeps denormal numbers out of all three. */
static const float NEGLIGIBLE_PROBABILITY = 1e-12f;

/* Returns one example's loss, and replaces its logits with weight · ∂loss/∂logit. */
static double cross_entropy(float *logits, size_t label, float weight) {
    const double own = logits[label], loss = softmax(logits) - own;
    logits[label] -= 1;
    for (size_t i = 0; i < HEED_CLASS_COUNT; i++)
        logits[i] = fabsf(logits[i]) < NEGLIGIBLE_PROBABILITY ? 0 : weight * logits[i];
    return loss;
}

double gain_loss(const vgg_head *head, head_pass *pass, const feature_cache *cache,
                 example_list examples, const float *gain, float *gradient) {
    if (gradient)
        memset(gradient, 0, FEATURE_COUNT * sizeof *gradient);
    double total = 0;
    for (size_t first = 0; first < examples.count; first += HEAD_BATCH) {
        const uint32_t *batch = examples.at + first;
        const size_t count = min_size(HEAD_BATCH, examples.count - first);
        sparse_vector features[HEAD_BATCH];
        for (size_t row = 0; row < count; row++)
            features[row] = cache_features(cache, batch[row]);
        head_forward(head, pass, features, count, gain);

        double losses[HEAD_BATCH];
        PARALLEL_FOR
        for (size_t top = 0; top < count; top += ROWS_PER_TASK) {
            SCOPED_SPAN(head->runtime, "loss");
            for (size_t row = top; row < min_size(top + ROWS_PER_TASK, count); row++)
                losses[row] = cross_entropy(pass->logits[row], cache->entries[batch[row]].label,
                                            1 / (float)examples.count);
        }
        for (size_t row = 0; row < count; row++)
            total += losses[row];
        if (gradient)
            head_backward(head, pass, features, gradient);
    }
    return total / (double)examples.count;
}
