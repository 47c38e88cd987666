/* Counting a network's answers, by the class of the image. */
#ifndef HEED_MODELS_GAIN_EVAL_SCORING_H
#define HEED_MODELS_GAIN_EVAL_SCORING_H

#include "engine/core/numbers.h"
#include "models/backbone/head.h"

/* The class is the top answer; it is among the top five; the top answer is in the set. */
typedef enum { TOP_1, TOP_5, SET_CHOSEN, TALLY_COUNT } answer_tally;

typedef struct {
    uint32_t counts[TALLY_COUNT][HEED_CLASS_COUNT];
    uint32_t overflows; /* images whose logits are not all finite */
    uint32_t correct[]; /* a bit for each image of the cache: its top answer is right */
} class_scores;

static inline size_t correct_words(const feature_cache *cache) {
    return divide_up(cache->summary.images, 32);
}

static inline size_t scores_size(const feature_cache *cache) {
    return sizeof(class_scores) + correct_words(cache) * sizeof(uint32_t);
}

static inline bool is_correct(const class_scores *scores, size_t image) {
    return scores->correct[image / 32] >> image % 32 & 1;
}

/* A network to score. Zeroed, it is the base network with no set, over all outputs. */
typedef struct {
    const float *gain;   /* z's shape */
    const bool *set;     /* (classes) */
    const bool *answers; /* as restrict_answers takes them */
    float offset;        /* on the set's logits */
} network_view;

/* Neighbouring views with the same gain share a pass through the head. */
typedef struct {
    const network_view *views; /* (count) */
    size_t count;
    const bool *left_out; /* (images); may be NULL */
    /* The lead calls it for each view, in order, soon after its scores are complete. They last
     * until it returns. */
    heed_status (*keep)(void *state, size_t view, const class_scores *scores, heed_error *error);
    void *state;
} scoring_order;

/* Verifies the cache, and scores all of it under each view. */
heed_status score_views(const network_head *head, const feature_cache *cache, scoring_order order,
                        const heed_runtime *runtime, heed_error *error);

#endif
