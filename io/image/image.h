/* Images, decoded to the RGB pixels that Pillow gives, laid on white, and turned upright. */
#ifndef HEED_IO_IMAGE_IMAGE_H
#define HEED_IO_IMAGE_IMAGE_H

#include "io/fs/file.h"

enum { RGB = 3, MAX_IMAGE_BYTES = 256 << 20, MAX_IMAGE_PIXELS = 120 * 1000 * 1000 };

/* Add a version whenever the same files would give other pixels, or other images. */
typedef enum {
    DECODER_FIRST = 1, /* JPEG and PNG; dropped alpha, and took the orientation from EXIF alone */
    DECODER_ON_WHITE,
    DECODER_VERSION = DECODER_ON_WHITE,
} decoder_version;

/* Pixel (x, y) is at origin + x · x_step + y · y_step, so turning an image copies nothing. */
typedef struct {
    const uint8_t *origin;
    size_t width, height;
    ptrdiff_t x_step, y_step;
} rgb_image;

/* Whether the name is an image's, in a format that heed reads or not. */
bool path_is_image(const char *path);

/* Whether the bytes start as an image does, in a format that heed reads or not. */
bool image_is_known(byte_span file);

/* The image points into `storage`. An unreadable file is HEED_BAD_INPUT, with a message that gives
 * the cause but no name. Truncated or damaged data is refused, never filled in. */
heed_status image_decode(byte_span file, buffer *storage, rgb_image *image, heed_error *error);

/* For a file that an earlier decoder has read: the earliest version that gave today's pixels. Reads
 * only the header of a JPEG, and may use `storage` for the others. Fails as image_decode does. */
heed_status image_stable_since(byte_span file, buffer *storage, decoder_version *since,
                               heed_error *error);

#endif
