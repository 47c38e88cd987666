#include "models/gain/train/offset.h"

#include "engine/core/numbers.h"
#include "models/gain/train/optimizer.h"

#include <math.h>
#include <string.h>

/* Where the set is one class and the intensity 1, the loss falls by the same factor for ever. */
enum { MAX_STEPS = 30 };

/* All that the loss needs of an example, so that the network sees it only once. */
typedef struct {
    double weight, in_set; /* 1 or 0 */
    double loss_within;    /* the cross-entropy among the classes on the example's own side */
    double log_odds;       /* of the set against the other classes */
} loss_term;

static double log_sum_exp(const float *logits, const bool *has, bool wanted) {
    double largest = -INFINITY, sum = 0;
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        largest = has[label] == wanted ? fmax(largest, logits[label]) : largest;
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        sum += has[label] == wanted ? exp(logits[label] - largest) : 0;
    return largest + log(sum);
}

static loss_term term_of(const float *logits, const bool *has, size_t label, double weight) {
    const double inside = log_sum_exp(logits, has, true), outside = log_sum_exp(logits, has, false);
    return (loss_term){weight, has[label], (has[label] ? inside : outside) - logits[label],
                       inside - outside};
}

static heed_status measure_terms(const fit_plan *plan, head_pass *pass, example_list examples,
                                 double share, loss_term *terms, heed_error *error) {
    for (size_t first = 0; first < examples.count; first += HEAD_BATCH) {
        const uint32_t *batch = examples.at + first;
        const size_t count = min_size(HEAD_BATCH, examples.count - first);
        TRY(cancel_check(plan->meter->runtime, error));
        sparse_vector features[HEAD_BATCH];
        for (size_t row = 0; row < count; row++) {
            TRY(cache_verify(plan->cache, batch[row], batch[row] + 1, error));
            features[row] = cache_features(plan->cache, batch[row]);
        }
        head_forward(plan->head, pass, (head_batch){features, count});
        for (size_t row = 0; row < count; row++) {
            restrict_answers(pass->logits[row], plan->answers);
            *terms++ =
                term_of(pass->logits[row], plan->set->has, plan->cache->entries[batch[row]].label,
                        share / (double)examples.count);
        }
    }
    return HEED_OK;
}

typedef struct {
    double value, derivative, curvature;
} local_loss;

static local_loss loss_at(const loss_term *terms, size_t count, double offset) {
    local_loss loss = {0};
    for (const loss_term *term = terms; term < terms + count; term++) {
        const double sign = 1 - 2 * term->in_set;
        const double against = sign * (term->log_odds + offset); /* log-odds of the wrong side */
        const double softplus = fmax(against, 0) + log1p(exp(-fabs(against)));
        loss.value += term->weight * (term->loss_within + softplus);
        loss.derivative += term->weight * sign * exp(against - softplus);
        loss.curvature += term->weight * exp(against - 2 * softplus);
    }
    return loss;
}

/* The loss's third derivative is at most its second, so a step of at most 1 always lowers it. */
static double descend(const loss_term *terms, size_t count) {
    stop_rule rule = {0};
    double offset = 0;
    for (size_t step = 0; step < MAX_STEPS; step++) {
        const local_loss loss = loss_at(terms, count, offset);
        if (!stop_rule_observe(&rule, loss.value) || loss.derivative == 0)
            break;
        offset += fmax(-1, fmin(1, -loss.derivative / loss.curvature));
    }
    return offset;
}

heed_status fit_offset(const fit_plan *plan, head_pass *pass, float *offset, heed_error *error) {
    *offset = 0; /* which stands if the set has every answer, as then no offset changes the loss */
    if (plan->answers && memcmp(plan->answers, plan->set->has, sizeof plan->set->has) == 0)
        return HEED_OK;
    SCOPED_ARENA(scratch);
    const heed_protocol *protocol = &plan->protocol;
    const task_set rest = contrasted_classes(plan->cache, plan->set, protocol->intensity);
    example_split own, others;
    TRY(split_examples(&scratch, plan->cache, plan->set, protocol, &own, error));
    TRY(split_examples(&scratch, plan->cache, &rest, protocol, &others, error));
    TRY(thin_examples(&scratch, &others.training, own.training.count, error));

    const size_t count = own.training.count + others.training.count;
    loss_term *terms = ARENA_NEW(&scratch, loss_term, count);
    TRY(arena_check(&scratch, error));
    TRY(measure_terms(plan, pass, own.training, protocol->intensity, terms, error));
    TRY(measure_terms(plan, pass, others.training, 1 - protocol->intensity,
                      terms + own.training.count, error));
    progress_add(plan->meter, own.training.count, (double)own.training.count);
    *offset = (float)descend(terms, count);
    return HEED_OK;
}
