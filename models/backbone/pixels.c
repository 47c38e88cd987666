#include "models/backbone/pixels.h"

#include "io/fs/checksum.h"

#include <string.h>

input_rule torch_input(crop_rule crop) {
    return (input_rule){crop, false, UINT8_MAX, {0.485f, 0.456f, 0.406f}, {0.229f, 0.224f, 0.225f}};
}

input_rule keras_input(crop_rule crop) {
    return (input_rule){crop, true, 1, {103.939f, 116.779f, 123.68f}, {1, 1, 1}};
}

/* Stored caches have these sums, so the order and the scale count only if they are not PyTorch's.
 */
static uint64_t checksum_of(const input_rule *input) {
    const uint64_t crop = 2 * input->crop.short_side + input->crop.filter;
    const uint64_t convention = input->reversed + 2 * (input->white != UINT8_MAX);
    return checksum(input->deviation, sizeof input->deviation,
                    checksum(input->mean, sizeof input->mean, crop + (convention << 32)));
}

void input_note_variant(input_rule *input, const input_rule *usual) {
    if (checksum_of(input) != checksum_of(usual))
        memcpy(input->variant, checksum_format(checksum_of(input)).text, sizeof input->variant);
}

input_name input_describe(const input_rule *input, heed_resize mode) {
    input_name name;
    snprintf(name.text, sizeof name.text, "%s%s%s", heed_resize_names[mode],
             *input->variant ? "-" : "", input->variant);
    return name;
}

pixel_convention convention_of(const input_rule *input) {
    pixel_convention convention;
    for (size_t channel = 0; channel < RGB; channel++) {
        convention.source_channel[channel] = input->reversed ? RGB - 1 - channel : channel;
        for (int level = 0; level <= UINT8_MAX; level++)
            convention.levels[channel][level] =
                ((float)level / input->white - input->mean[channel]) / input->deviation[channel];
    }
    return convention;
}

void normalise_pixels(const pixel_convention *convention, const input_pixels *pixels, float *out) {
    for (size_t y = 0; y < INPUT_SIDE; y++)
        for (size_t x = 0; x < INPUT_SIDE; x++)
            for (size_t channel = 0; channel < RGB; channel++)
                *out++ =
                    convention
                        ->levels[channel][pixels->at[y][x][convention->source_channel[channel]]];
}
