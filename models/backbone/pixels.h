/* From an image to the numbers that each set of weights was trained on. */
#ifndef HEED_MODELS_BACKBONE_PIXELS_H
#define HEED_MODELS_BACKBONE_PIXELS_H

#include "engine/core/arena.h"
#include "io/image/resize.h"

/* input = (byte / white − mean) / deviation, by the network's channel. */
typedef struct {
    crop_rule crop;
    bool reversed; /* the channels are blue, green, red */
    float white, mean[RGB], deviation[RGB];
    char variant[17]; /* a checksum of these, if a config.json changed them; or empty */
} input_rule;

input_rule torch_input(crop_rule crop);

input_rule keras_input(crop_rule crop);

/* Sets the variant, if the rule is not the network's usual one. */
void input_note_variant(input_rule *input, const input_rule *usual);

/* What a cache records: the mode's name, and any variant. */
typedef struct {
    char text[32];
} input_name;

input_name input_describe(const input_rule *input, heed_resize mode);

typedef struct {
    size_t source_channel[RGB];
    float levels[RGB][UINT8_MAX + 1]; /* the network's input for each byte, by its channel */
} pixel_convention;

pixel_convention convention_of(const input_rule *input);

/* out is (224, 224, 3). */
void normalise_pixels(const pixel_convention *convention, const input_pixels *pixels, float *out);

#endif
