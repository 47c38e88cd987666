/* Filling a feature cache: loading the trunk and streaming the inputs through it, on every rank. */
#ifndef HEED_MODELS_BACKBONE_EXTRACT_FILL_H
#define HEED_MODELS_BACKBONE_EXTRACT_FILL_H

#include "io/store/folder.h"
#include "models/backbone/extract/stream.h"

/* `plan` has its inputs, rules and resize mode. Finishes the product. */
heed_status cache_fill(const output_folder *folder, const product *cache,
                       const heed_extract_options *options, stream_plan plan, heed_error *error);

/* The same with no network, on this rank alone: succeeds if the inputs give the cache that stands
 * in the folder, and else fails with HEED_CONFLICT and a cause that names no folder. */
heed_status cache_confirm(const output_folder *folder, const product *cache, stream_plan plan,
                          heed_error *error);

#endif
