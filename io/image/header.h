/* What a header says of its samples, where GraphicsMagick does not pass that on. */
#ifndef HEED_IO_IMAGE_HEADER_H
#define HEED_IO_IMAGE_HEADER_H

#include "io/image/image.h"

/* Zeroed, it describes ordinary samples. */
typedef struct {
    bool unbounded;     /* floats, signed or over 16 bits, so that no value stands for white */
    bool padded;        /* the fourth byte of a pixel is not alpha */
    unsigned bits[RGB]; /* of each colour, if they share 16 bits */
} sample_layout;

/* These take any bytes, and leave it to the decoder to refuse them. */
sample_layout tiff_layout(byte_span file);
sample_layout bmp_layout(byte_span file);

#endif
