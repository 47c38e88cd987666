/* VGG1: pixels → features z, through the thirteen convolutions. */
#ifndef HEED_MODELS_BACKBONE_TRUNK_H
#define HEED_MODELS_BACKBONE_TRUNK_H

#include "models/backbone/pixels.h"
#include "models/backbone/weights.h"

/* A stage is the layers up to a pooling. */
enum { TRUNK_BATCH = 12, TRUNK_STAGES = 5 };

/* How many images pass through each stage together. Early maps are large and their weights small,
 * so one image at a time stays in cache. Late maps have few tiles, and take more images to make a
 * pass over their weights worthwhile. Each count divides the next. */
static const size_t STAGE_IMAGES[TRUNK_STAGES] = {1, 1, 3, 6, TRUNK_BATCH};

/* Read-only once loaded, and shared by all threads. */
typedef struct {
    kernel_set kernels;
    convolution layers[TRUNK_LAYERS];
    pixel_convention convention;
    array_shape shape; /* of z */
} network_trunk;

/* One thread's memory, about 60 MiB. */
typedef struct {
    image_scratch decoding;
    input_pixels *pixels;            /* (TRUNK_BATCH) */
    float *stages[TRUNK_STAGES + 1]; /* each stage's input, and then the features */
    float *between[2], *scratch;
} trunk_workspace;

heed_status trunk_load(arena *owner, const weights_file *weights, const heed_runtime *runtime,
                       network_trunk *trunk, heed_error *error);

heed_status trunk_workspaces(arena *owner, const network_trunk *trunk, size_t count,
                             trunk_workspace **workspaces, heed_error *error);

/* Decodes an image's file, and resizes it as the network's authors did. */
heed_status trunk_prepare(const network_trunk *trunk, byte_span file, heed_resize resize,
                          image_scratch *scratch, input_pixels *pixels, heed_error *error);

/* Runs the first `count` of the workspace's pixels, and returns z (count, 7, 7, 512) within it. */
const float *trunk_run(const network_trunk *trunk, trunk_workspace *workspace, size_t count);

#endif
