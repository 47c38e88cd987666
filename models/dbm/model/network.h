/* A whole model, packed for the kernels, and the attention that it can have. */
#ifndef HEED_MODELS_DBM_MODEL_NETWORK_H
#define HEED_MODELS_DBM_MODEL_NETWORK_H

#include "models/dbm/model/link.h"

/* Any number of blocks of chains can share it. */
typedef struct {
    const dbm_model *model;
    kernel_set kernels;
    dbm_link links[DBM_LEVELS];     /* by their upper layer */
    dbm_point *centres[DBM_LEVELS]; /* of the units that a spotlight can reach */
} dbm_network;

heed_status dbm_network_create(arena *owner, const dbm_model *model, heed_isa isa,
                               dbm_network *network, heed_error *error);

/* The words of a layer's states, with the labels if they lie beside it. */
static inline size_t dbm_words(const dbm_network *network, size_t level) {
    return level < network->model->depth ? network->links[level + 1].lower_words
                                         : network->links[level].upper_words;
}

/* Whether a word of a layer's states holds the labels. */
static inline bool dbm_holds_labels(const dbm_network *network, size_t level, size_t word) {
    return level < network->model->depth && dbm_is_label_word(&network->links[level + 1], word);
}

/* Refuses attention that this model cannot have. */
heed_status dbm_check_attention(const dbm_model *model, const heed_dbm_attention *attention,
                                heed_error *error);

#endif
