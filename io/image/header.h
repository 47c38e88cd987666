/* What GraphicsMagick does not pass on from a header, or gets wrong there. */
#ifndef HEED_IO_IMAGE_HEADER_H
#define HEED_IO_IMAGE_HEADER_H

#include "io/image/image.h"

typedef struct {
    size_t width, height;
    size_t left, top; /* of the frame that lies on it */
} image_canvas;

/* Zeroed, it describes ordinary samples. */
typedef struct {
    bool unbounded;      /* floats, signed or over 16 bits, so that no value stands for white */
    bool padded;         /* the fourth byte of a pixel is not alpha */
    bool wide;           /* stored in 16 bits, which some builds of the library narrow at once */
    unsigned bits[RGB];  /* of each colour, if they share 16 bits */
    bool implied_masks;  /* a BMP leaves those bits unsaid */
    unsigned white;      /* a PNM's largest value */
    size_t first_frame;  /* where an animated WebP's starts */
    image_canvas canvas; /* of that frame */
} sample_layout;

/* These take any bytes, and leave it to the decoder to refuse them. */
sample_layout tiff_layout(byte_span file);
sample_layout bmp_layout(byte_span file);
sample_layout webp_layout(byte_span file);

/* Zeroed unless the file is a PNM. */
sample_layout pnm_layout(byte_span file);

/* Where the library would misread a sound file, points *file to a plainer one in `copy`. A PNM's
 * then has the same numbers under a white of 255 or 65535, for the caller to scale. */
heed_status header_amend(const sample_layout *layout, byte_span *file, buffer *copy,
                         heed_error *error);

#endif
