/* From bytes to the numbers that each set of weights was trained on. */
#ifndef HEED_MODELS_BACKBONE_PIXELS_H
#define HEED_MODELS_BACKBONE_PIXELS_H

#include "io/resize.h"
#include "models/backbone/vgg16.h"

typedef struct {
    size_t source_channel[RGB];
    float levels[RGB][UINT8_MAX + 1]; /* the network's input for each byte, by its channel */
} pixel_convention;

pixel_convention convention_of(weight_naming naming);

/* out is (224, 224, 3). */
void normalise_pixels(const pixel_convention *convention, const input_pixels *pixels, float *out);

#endif
