/* The trunk: pixels → features z, through the stages before the gain's place. */
#ifndef HEED_MODELS_BACKBONE_TRUNK_H
#define HEED_MODELS_BACKBONE_TRUNK_H

#include "models/backbone/pixels.h"
#include "models/backbone/stack.h"

enum { TRUNK_BATCH = STACK_BATCH };

/* Read-only once loaded, and shared by all threads. */
typedef struct {
    stage_stack stack;
    crop_rule crop;
    pixel_convention convention;
    array_shape shape; /* of z */
} network_trunk;

/* One thread's memory. */
typedef struct {
    image_scratch decoding;
    input_pixels *pixels; /* (TRUNK_BATCH) */
    stack_workspace maps;
} trunk_workspace;

heed_status trunk_load(arena *owner, const weights_file *weights, const heed_runtime *runtime,
                       network_trunk *trunk, heed_error *error);

heed_status trunk_workspaces(arena *owner, const network_trunk *trunk, size_t count,
                             trunk_workspace **workspaces, heed_error *error);

/* Decodes an image's file, and resizes it as the network's authors did. */
heed_status trunk_prepare(const network_trunk *trunk, byte_span file, heed_resize resize,
                          image_scratch *scratch, input_pixels *pixels, heed_error *error);

/* Runs the first `count` of the workspace's pixels, and returns z (count, shape) within it. */
const float *trunk_run(const network_trunk *trunk, trunk_workspace *workspace, size_t count);

#endif
