#include "models/gain/gain_shape.h"

#include <string.h>

const char *const heed_gain_shape_names[] = {"full", "channel", "position", NULL};

array_shape parameter_shape(heed_gain_shape shape, array_shape z) {
    if (shape == HEED_GAIN_CHANNEL)
        z.sizes[HEIGHT_AXIS] = z.sizes[WIDTH_AXIS] = 1;
    if (shape == HEED_GAIN_POSITION)
        z.sizes[CHANNEL_AXIS] = 1;
    return z;
}

void gain_expand(heed_gain_shape shape, array_shape z, const float *parameters, float *full) {
    const size_t channels = z.sizes[CHANNEL_AXIS], positions = shape_count(z) / channels;
    for (size_t position = 0; position < positions; position++, full += channels)
        if (shape == HEED_GAIN_POSITION)
            for (size_t channel = 0; channel < channels; channel++)
                full[channel] = parameters[position];
        else
            memcpy(full, parameters + (shape == HEED_GAIN_FULL ? position * channels : 0),
                   channels * sizeof *full);
}

void gain_collapse(heed_gain_shape shape, array_shape z, const float *full, float *sums) {
    if (shape == HEED_GAIN_FULL) {
        memcpy(sums, full, shape_count(z) * sizeof *sums);
        return;
    }
    const size_t channels = z.sizes[CHANNEL_AXIS], positions = shape_count(z) / channels;
    memset(sums, 0, shape_count(parameter_shape(shape, z)) * sizeof *sums);
    for (size_t position = 0; position < positions; position++)
        for (size_t channel = 0; channel < channels; channel++)
            sums[shape == HEED_GAIN_CHANNEL ? channel : position] += *full++;
}
