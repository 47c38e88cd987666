/* JPEG and PNG, decoded to the RGB pixels that Pillow gives, and turned upright. */
#ifndef HEED_IO_IMAGE_IMAGE_H
#define HEED_IO_IMAGE_IMAGE_H

#include "io/fs/file.h"

enum { RGB = 3, MAX_IMAGE_BYTES = 256 << 20, MAX_IMAGE_PIXELS = 120 * 1000 * 1000 };

/* Pixel (x, y) is at origin + x · x_step + y · y_step, so turning an image copies nothing. */
typedef struct {
    const uint8_t *origin;
    size_t width, height;
    ptrdiff_t x_step, y_step;
} rgb_image;

/* Whether the name is an image's, in a format that heed reads or not. */
bool path_is_image(const char *path);

/* Whether the bytes start as a JPEG or a PNG does. */
bool image_is_known(byte_span file);

/* The image points into `storage`. An unreadable file is HEED_BAD_INPUT, with a message that gives
 * the cause but no name. Truncated or damaged data is refused, never filled in. */
heed_status image_decode(byte_span file, buffer *storage, rgb_image *image, heed_error *error);

/* For the decoders */

typedef struct {
    buffer *storage; /* (height, width, RGB) */
    size_t width, height;
    int orientation; /* EXIF's, from 1 to 8; 0 if there is none */
} stored_image;

/* Checks the size against the limit, and makes room for `channels` bytes a pixel. */
heed_status image_reserve(stored_image *image, size_t channels, heed_error *error);

/* `tiff` is EXIF data without its "Exif" prefix. */
int exif_orientation(byte_span tiff);

heed_status decode_jpeg(byte_span file, stored_image *image, heed_error *error);
heed_status decode_png(byte_span file, stored_image *image, heed_error *error);

#endif
