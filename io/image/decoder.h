/* What the decoders of the image formats share. */
#ifndef HEED_IO_IMAGE_DECODER_H
#define HEED_IO_IMAGE_DECODER_H

#include "io/image/image.h"

enum { RGBA = 4, CMYK = 4 };

typedef struct {
    buffer *storage;  /* (height, width, RGB) */
    bool header_only; /* the pixels are wanted only if `since` depends on them */
    size_t width, height;
    int orientation;       /* EXIF's, from 1 to 8; 0 if there is none */
    decoder_version since; /* the earliest that gave these pixels */
} stored_image;

/* Checks the size against the limit, and makes room for `pixel_bytes` a pixel. */
heed_status image_reserve(stored_image *image, size_t pixel_bytes, heed_error *error);

/* Turns the storage from RGBA to RGB, over a white ground. */
void image_flatten(stored_image *image);

/* Refuses 16-bit colours whose largest value shows that they were never scaled to that range. */
heed_status image_check_peak(unsigned peak, heed_error *error);

/* One byte times another, as fractions of 255. */
static inline uint8_t multiply_bytes(unsigned a, unsigned b) {
    return (uint8_t)((a * b + 127) / 255);
}

/* Takes the orientation from metadata, unless the image has one. Try them in this order, which is
 * Pillow's. `exif` may have its "Exif" prefix or not. `profile` is ImageMagick's text for EXIF. */
void orient_by_exif(stored_image *image, byte_span exif);
void orient_by_raw_profile(stored_image *image, const char *profile);
void orient_by_xmp(stored_image *image, byte_span xmp);

heed_status decode_jpeg(byte_span file, stored_image *image, heed_error *error);
heed_status decode_png(byte_span file, stored_image *image, heed_error *error);

/* `format` is one of GraphicsMagick's names, in any letter case. */
heed_status decode_magick(const char *format, byte_span file, stored_image *image,
                          heed_error *error);

#endif
