/* What a run has trained, checked against its records and against a validation cache. */
#ifndef HEED_MODELS_GAIN_EVAL_TRAINED_H
#define HEED_MODELS_GAIN_EVAL_TRAINED_H

#include "io/fs/checksum.h"
#include "models/gain/eval/overlap.h"
#include "models/gain/eval/scoring.h"
#include "models/gain/sets/task_sets.h"

typedef struct {
    network_view view; /* without a set, if the run lacks this network */
    checksum_text gain_checksum;
    double converged; /* 1 or 0; NaN without a gain that heed trained */
} trained_network;

typedef struct {
    const task_set *set;
    double similarity, epochs; /* NaN for a gain that came from elsewhere */
    double difficulty;         /* on the training images; NaN if it is the validation images' */
    trained_network networks[HEED_NETWORK_COUNT];
} trained_set;

typedef struct {
    trained_set *sets;
    size_t count;
    json_t *trainings; /* each distinct way in which the gains were trained */
    scored_images val; /* without those that were trained on */
} trained_run;

/* A baseline counts for the sets that were trained as it was. */
heed_status trained_read(arena *owner, const heed_evaluate_options *options,
                         const feature_cache *val, const heed_runtime *runtime,
                         trained_run *trained, heed_error *error);

#endif
