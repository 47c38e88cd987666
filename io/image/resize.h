/* Resizing to the network's input, pixel for pixel as Pillow does it. */
#ifndef HEED_IO_IMAGE_RESIZE_H
#define HEED_IO_IMAGE_RESIZE_H

#include "io/image/image.h"

#include <heed/cache.h>

enum { INPUT_SIDE = 224 };

typedef struct {
    uint8_t at[INPUT_SIDE][INPUT_SIDE][RGB];
} input_pixels;

typedef enum { FILTER_BILINEAR, FILTER_BICUBIC } resize_filter;

/* The short side is resized to this, with antialiasing, and then the centre is kept. */
typedef struct {
    size_t short_side; /* at least INPUT_SIDE */
    resize_filter filter;
} crop_rule;

typedef struct {
    heed_resize mode;
    crop_rule crop;
} resize_rule;

/* Working memory that is kept from one image to the next. Zeroed, it is ready for use. */
typedef struct {
    buffer decoded, resampling;
} image_scratch;

/* Refuses a number that is no heed_resize. */
heed_status resize_check(heed_resize mode, heed_error *error);

heed_status image_resize(rgb_image image, resize_rule rule, buffer *scratch, input_pixels *out,
                         heed_error *error);

/* Decodes and resizes. Fails as image_decode does. */
heed_status image_prepare(byte_span file, resize_rule rule, image_scratch *scratch,
                          input_pixels *out, heed_error *error);

void image_scratch_release(image_scratch *scratch);

#endif
