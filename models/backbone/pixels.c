#include "models/backbone/pixels.h"

static const float TORCH_MEAN[] = {0.485f, 0.456f, 0.406f};
static const float TORCH_DEVIATION[] = {0.229f, 0.224f, 0.225f};
static const float KERAS_BGR_MEAN[] = {103.939f, 116.779f, 123.68f};

pixel_convention convention_of(weight_naming naming) {
    pixel_convention convention;
    for (size_t channel = 0; channel < RGB; channel++) {
        convention.source_channel[channel] = naming == KERAS ? RGB - 1 - channel : channel;
        for (int level = 0; level <= UINT8_MAX; level++)
            convention.levels[channel][level] =
                naming == KERAS
                    ? (float)level - KERAS_BGR_MEAN[channel]
                    : ((float)level / UINT8_MAX - TORCH_MEAN[channel]) / TORCH_DEVIATION[channel];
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
