/* VGG16 as a table of layers. The trunk (VGG1) ends with the fifth pooling, and gives the features
 * z; the head (VGG2) is the three dense layers. */
#ifndef HEED_MODELS_BACKBONE_VGG16_H
#define HEED_MODELS_BACKBONE_VGG16_H

#include "engine/convolution.h"
#include "io/shape.h"

enum {
    TRUNK_LAYERS = 13,
    HEAD_LAYERS = 3,
    LAYER_COUNT = TRUNK_LAYERS + HEAD_LAYERS,
    FEATURE_SIDE = 7,
    FEATURE_POSITIONS = FEATURE_SIDE * FEATURE_SIDE,
    FEATURE_CHANNELS = 512,
    FEATURE_COUNT = FEATURE_POSITIONS * FEATURE_CHANNELS,
    HIDDEN_UNITS = 4096,
};

#define FEATURE_SHAPE SHAPE(FEATURE_SIDE, FEATURE_SIDE, FEATURE_CHANNELS)

typedef enum { TIMM, TORCHVISION, KERAS, NAMING_COUNT } weight_naming;

/* A dense layer is a filter as large as its input. */
typedef struct {
    convolution_shape shape;
    size_t filter_side;
    const char *names[NAMING_COUNT];
} layer_spec;

extern const layer_spec VGG16[LAYER_COUNT];

/* How many weights each of the layer's outputs has. */
static inline size_t layer_fan_in(size_t layer) {
    return VGG16[layer].filter_side * VGG16[layer].filter_side * VGG16[layer].shape.inputs;
}

#endif
