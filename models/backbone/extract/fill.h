/* Filling a feature cache: loading the trunk and streaming the inputs through it, on every rank. */
#ifndef HEED_MODELS_BACKBONE_EXTRACT_FILL_H
#define HEED_MODELS_BACKBONE_EXTRACT_FILL_H

#include "io/store/folder.h"
#include "models/backbone/extract/stream.h"

/* `plan` has its inputs, rules and resize mode. Finishes the product. */
heed_status cache_fill(const output_folder *folder, const product *cache,
                       const heed_extract_options *options, stream_plan plan, heed_error *error);

#endif
