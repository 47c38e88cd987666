/* The weights between a layer and the one below, packed as bands in both directions.
 *
 * The labels are one more word of the layer below the top. The same products then carry their
 * input in both directions, and only their draw differs. */
#ifndef HEED_MODELS_DBM_MODEL_LINK_H
#define HEED_MODELS_DBM_MODEL_LINK_H

#include "models/dbm/model/model.h"

/* The bias of the units that pad a layer to whole words. */
#define DBM_NEVER_ON (-1e30f)

typedef struct {
    const dbm_model *model;
    size_t level;                    /* of the upper layer */
    size_t upper_words, lower_words; /* the latter with the labels */
    size_t classes;                  /* 0 unless the upper layer is the top */
    band *up, *down;                 /* (upper_words), (lower_words) */
    size_t weight_count;             /* floats in `up`, from up[0].weights */
    float *up_bias, *down_bias;      /* padded to words with units that are never on */
    uint64_t *links;                 /* for each row of `up`: which of its weights exist */
} dbm_link;

heed_status dbm_link_create(arena *owner, const kernel_set *kernels, const dbm_model *model,
                            size_t level, dbm_link *link, heed_error *error);

/* Copies the parameters back to the model. */
void dbm_link_store(const dbm_link *link);

/* Whether training has left the parameters sound. */
bool dbm_link_is_bounded(const dbm_link *link);

static inline bool dbm_is_label_word(const dbm_link *link, size_t word) {
    return link->classes && word == link->lower_words - 1;
}

/* out (rows, 64) = the bias and input of one word of the upper layer, from the lower one. */
void dbm_link_up(const kernel_set *kernels, const dbm_link *link, const index_lists *lower,
                 size_t word, word_rows out);

/* The same, the other way. */
void dbm_link_down(const kernel_set *kernels, const dbm_link *link, const index_lists *upper,
                   size_t word, word_rows out);

#endif
