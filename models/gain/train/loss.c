#include "models/gain/train/loss.h"

#include "engine/core/trace.h"
#include "engine/sched/jobs.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { ROWS_PER_TASK = 64 };

/* Dropping gradients that cannot count makes the last layer's backward product sparse, and keeps
 * denormal numbers out of all three. One cannot count if it is below the rounding of the example's
 * largest, or five orders below Adam's ε. */
static float negligible_beside(float largest) {
    return fmaxf(FLT_EPSILON / 2 * fabsf(largest), 1e-12f);
}

/* Returns one example's loss, and replaces its logits with weight · ∂loss/∂logit. */
static double cross_entropy(float *logits, const bool *answers, size_t label, float weight) {
    restrict_answers(logits, answers);
    const double own = logits[label], loss = softmax(logits) - own;
    logits[label] -= 1;
    const float negligible = negligible_beside(logits[label]);
#pragma omp simd
    for (size_t i = 0; i < HEED_CLASS_COUNT; i++)
        logits[i] = weight * (fabsf(logits[i]) < negligible ? 0 : logits[i]);
    return loss;
}

double gain_loss(const network_head *head, head_pass *pass, const feature_cache *cache,
                 const bool *answers, example_list examples, const float *gain, float *gradient) {
    if (gradient)
        memset(gradient, 0, cache->words * WORD_BITS * sizeof *gradient);
    double total = 0;
    for (size_t first = 0; first < examples.count; first += HEAD_BATCH) {
        const uint32_t *batch = examples.at + first;
        const size_t count = min_size(HEAD_BATCH, examples.count - first);
        cache_prefetch(cache, batch, count); /* all at once, if the cache is larger than memory */
        sparse_vector features[HEAD_BATCH];
        for (size_t row = 0; row < count; row++)
            features[row] = cache_features(cache, batch[row]);
        head_forward(head, pass, (head_batch){features, count, {gain}});

        double losses[HEAD_BATCH];
        PARALLEL_FOR
        for (size_t top = 0; top < count; top += ROWS_PER_TASK) {
            SCOPED_SPAN(head->runtime, "loss");
            for (size_t row = top; row < min_size(top + ROWS_PER_TASK, count); row++)
                losses[row] =
                    cross_entropy(pass->logits[row], answers, cache->entries[batch[row]].label,
                                  1 / (float)examples.count);
        }
        for (size_t row = 0; row < count; row++)
            total += losses[row];
        if (gradient)
            head_backward(head, pass, features, gradient);
    }
    return total / (double)examples.count;
}
