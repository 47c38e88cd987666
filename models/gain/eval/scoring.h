/* Counting a network's answers over all 1,000 outputs, by the class of the image. */
#ifndef HEED_MODELS_GAIN_EVAL_SCORING_H
#define HEED_MODELS_GAIN_EVAL_SCORING_H

#include "models/backbone/head.h"

/* The class is the top answer; it is among the top five; the top answer is in the set. */
typedef enum { TOP_1, TOP_5, SET_CHOSEN, TALLY_COUNT } answer_tally;

typedef struct {
    uint32_t counts[TALLY_COUNT][HEED_CLASS_COUNT];
} class_scores;

/* A network to score. Zeroed, it is the base network with no set. */
typedef struct {
    const float *gain; /* z's shape */
    const bool *set;   /* (classes) */
    float offset;      /* on the set's logits */
} network_view;

/* Neighbouring views with the same gain share a pass through the head. */
typedef struct {
    const network_view *views; /* (count) */
    size_t count;
    class_scores *scores; /* (count), to fill */
    /* If set, the lead calls it for each view, in order, soon after its scores are complete. */
    heed_status (*keep)(void *state, size_t view, heed_error *error);
    void *state;
} scoring_order;

/* Verifies the cache, and scores all of it under each view. */
heed_status score_views(const network_head *head, const feature_cache *cache, scoring_order order,
                        const heed_runtime *runtime, heed_error *error);

#endif
