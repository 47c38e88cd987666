#include "io/image/decoder.h"

#include "engine/core/numbers.h"

#include <ctype.h>
#include <libexif/exif-data.h>
#include <stdlib.h>
#include <string.h>

/* Pixels */

heed_status image_reserve(stored_image *image, size_t pixel_bytes, heed_error *error) {
    if (image->width * image->height > MAX_IMAGE_PIXELS)
        return FAIL(error, HEED_BAD_INPUT, "%zux%zu is over the limit of %d megapixels",
                    image->width, image->height, MAX_IMAGE_PIXELS / 1000000);
    image->storage->size = 0;
    return buffer_reserve(image->storage, image->width * image->height * pixel_bytes, error);
}

void image_flatten(stored_image *image) {
    uint8_t *out = image->storage->data;
    const uint8_t *in = out, *end = in + image->width * image->height * RGBA;
    unsigned changed = 0;
    for (; in < end; in += RGBA, out += RGB) {
        uint8_t pixel[RGBA];
        memcpy(pixel, in, RGBA);
        const unsigned alpha = pixel[RGB];
        for (size_t channel = 0; alpha < UINT8_MAX && channel < RGB; channel++) {
            pixel[channel] = (uint8_t)(multiply_bytes(pixel[channel], alpha) + UINT8_MAX - alpha);
            changed |= pixel[channel] ^ in[channel];
        }
        memcpy(out, pixel, RGB);
    }
    if (changed)
        image->since = DECODER_ON_WHITE;
}

/* Cameras and scripts put 8, 10 or 12 bits in such a file, and no header says which. */
heed_status image_check_peak(unsigned peak, heed_error *error) {
    if (peak == 0 || peak >= 1 << 12)
        return HEED_OK;
    return FAIL(error, HEED_BAD_INPUT,
                "its 16-bit values reach only %u of 65535, so it would be nearly black; scale them "
                "to the whole range, or save it with 8 bits",
                peak);
}

/* Orientation */

enum { MAX_EXIF_BYTES = 0xFFFF };

void orient_by_exif(stored_image *image, byte_span exif) {
    static const char PREFIX[6] = "Exif\0"; /* which libexif needs */
    if (image->orientation || exif.size < sizeof PREFIX)
        return;
    uint8_t block[sizeof PREFIX + MAX_EXIF_BYTES];
    const size_t start = memcmp(exif.data, PREFIX, sizeof PREFIX) == 0 ? 0 : sizeof PREFIX;
    const size_t size = min_size(exif.size, sizeof block - start);
    memcpy(block, PREFIX, sizeof PREFIX);
    memcpy(block + start, exif.data, size);
    ExifData *tags = exif_data_new_from_data(block, (unsigned)(start + size));
    if (!tags)
        return;
    const ExifEntry *entry = exif_content_get_entry(tags->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2)
        image->orientation = exif_get_short(entry->data, exif_data_get_byte_order(tags));
    exif_data_unref(tags);
}

/* The first decoder left these images as they were stored. */
static void note_turn(stored_image *image) {
    if (image->orientation >= 2 && image->orientation <= 8)
        image->since = DECODER_ON_WHITE;
}

/* An empty line, the profile's name and its length come before the hexadecimal digits. */
void orient_by_raw_profile(stored_image *image, const char *profile) {
    if (image->orientation)
        return;
    for (int line = 0; line < 3 && *(profile = strchrnul(profile, '\n')); line++)
        profile++;
    uint8_t exif[MAX_EXIF_BYTES];
    size_t size = 0;
    while (size < sizeof exif && isxdigit((uint8_t)profile[0]) && isxdigit((uint8_t)profile[1])) {
        exif[size++] = (uint8_t)strtoul((char[]){profile[0], profile[1], 0}, NULL, 16);
        profile += 2 + strspn(profile + 2, " \r\n");
    }
    orient_by_exif(image, (byte_span){exif, size});
    note_turn(image);
}

/* As an attribute or as an element. Like Pillow, this searches rather than parses the XML. */
void orient_by_xmp(stored_image *image, byte_span xmp) {
    static const char *const OPENINGS[] = {"tiff:Orientation=\"", "tiff:Orientation='",
                                           "tiff:Orientation>"};
    for (size_t i = 0; i < COUNT_OF(OPENINGS) && !image->orientation && xmp.size > 0; i++) {
        const size_t length = strlen(OPENINGS[i]);
        const uint8_t *found = memmem(xmp.data, xmp.size - 1, OPENINGS[i], length);
        if (found && isdigit(found[length]))
            image->orientation = found[length] - '0';
        note_turn(image);
    }
}
