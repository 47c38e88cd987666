/* Resizing to the network's input, pixel for pixel as Pillow does it. */
#ifndef HEED_IO_RESIZE_H
#define HEED_IO_RESIZE_H

#include "io/image.h"

#include <heed/cache.h>

enum { INPUT_SIDE = 224 };

typedef struct {
    uint8_t at[INPUT_SIDE][INPUT_SIDE][RGB];
} input_pixels;

/* Working memory that is kept from one image to the next. Zeroed, it is ready for use. */
typedef struct {
    buffer decoded, resampling;
} image_scratch;

heed_status image_resize(rgb_image image, heed_resize mode, buffer *scratch, input_pixels *out,
                         heed_error *error);

/* Decodes and resizes. Fails as image_decode does. */
heed_status image_prepare(byte_span file, heed_resize mode, image_scratch *scratch,
                          input_pixels *out, heed_error *error);

void image_scratch_release(image_scratch *scratch);

#endif
