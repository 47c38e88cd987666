/* Making a list of fits on every rank and thread, and what is kept of each. */
#ifndef HEED_MODELS_GAIN_TRAIN_TRAINER_H
#define HEED_MODELS_GAIN_TRAIN_TRAINER_H

#include "io/store/folder.h"
#include "models/backbone/head.h"
#include "models/gain/gain_file.h"

/* It has no pointers, so that it can pass to another rank. */
typedef struct {
    heed_network network;
    task_set set;
    heed_protocol protocol;
    double similarity, difficulty; /* of the set, for the record; either may be NaN */
    size_t examples;               /* that it trains on, in its planned epochs */
} pending_fit;

/* The product keeps pointers into `paths`, which this fills. */
heed_status product_of_fit(arena *owner, const feature_cache *cache, const pending_fit *fit,
                           set_paths *paths, product *made, heed_error *error);

/* Finishes each fit's product, which the caller has claimed. Reorders the list. */
heed_status train_fits(const output_folder *run, const feature_cache *cache,
                       const network_head *head, pending_fit *fits, size_t count,
                       heed_error *error);

/* From the result in a gain's record: whether the stop rule ended its training. */
bool gain_converged(const json_t *result);

#endif
