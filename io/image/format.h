/* Telling an image's format from its first bytes. */
#ifndef HEED_IO_IMAGE_FORMAT_H
#define HEED_IO_IMAGE_FORMAT_H

#include "io/fs/file.h"

typedef enum { NO_DECODER, BY_LIBJPEG, BY_SPNG, BY_MAGICK } image_library;

typedef struct {
    const char *name; /* NULL if the bytes are no image's */
    image_library library;
} image_format;

/* Any file of a data set may come here, so no signature is one that ordinary text could have. */
image_format image_format_of(byte_span file);

#endif
