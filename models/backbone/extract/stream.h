/* The extraction pipeline's three tasks: read → decode, resize, convolve and store → list. */
#ifndef HEED_MODELS_BACKBONE_EXTRACT_STREAM_H
#define HEED_MODELS_BACKBONE_EXTRACT_STREAM_H

#include "io/archive/samples.h"
#include "io/cache/cache_writer.h"
#include "io/fs/inputs.h"
#include "models/backbone/trunk.h"

typedef struct {
    input_list inputs;
    sample_rules rules;
    heed_resize resize;
    const network_trunk *trunk; /* if NULL, an image that lacks features gives HEED_CONFLICT */
    cache_writer *writer;
} stream_plan;

/* Gives every image of the inputs to a writer, as an example or as skipped. Every rank calls this,
 * and takes its share. */
heed_status stream_features(const stream_plan *plan, const heed_runtime *runtime,
                            heed_error *error);

#endif
