/* The network takes a full gain, as large as z (height, width, channels). A gain by channel or by
 * position repeats its parameters along the other axes. */
#ifndef HEED_MODELS_GAIN_GAIN_SHAPE_H
#define HEED_MODELS_GAIN_GAIN_SHAPE_H

#include "io/formats/shape.h"

#include <heed/gain.h>

enum { HEIGHT_AXIS, WIDTH_AXIS, CHANNEL_AXIS };

/* z's own shape, (1, 1, channels) or (height, width, 1). */
array_shape parameter_shape(heed_gain_shape shape, array_shape z);

void gain_expand(heed_gain_shape shape, array_shape z, const float *parameters, float *full);

/* The transpose of gain_expand, which takes a full gain's gradient to the parameters'. */
void gain_collapse(heed_gain_shape shape, array_shape z, const float *full, float *sums);

#endif
