#include "io/image/decoder.h"

#include <spng.h>
#include <string.h>

static void release_decoder(void *decoder) {
    spng_ctx_free(decoder);
}

static heed_status check(int code, heed_error *error) {
    if (code == SPNG_EMEM)
        return FAIL_MEMORY(error);
    return code ? FAIL(error, HEED_BAD_INPUT, "cannot decode the PNG: %s", spng_strerror(code))
                : HEED_OK;
}

/* From 16-bit RGBA to its high bytes, in place. Returns the largest value of a colour. */
static unsigned narrow(stored_image *image) {
    const uint16_t *wide = image->storage->data;
    uint8_t *bytes = image->storage->data;
    unsigned peak = 0;
    for (size_t i = 0; i < image->width * image->height * RGBA; i++) {
        if (i % RGBA < RGB && wide[i] > peak)
            peak = wide[i];
        bytes[i] = (uint8_t)(wide[i] >> 8);
    }
    return peak;
}

/* Gamma is ignored, as in Pillow. */
static heed_status read_as(spng_ctx *decoder, int format, size_t pixel_bytes, stored_image *image,
                           heed_error *error) {
    TRY(image_reserve(image, pixel_bytes, error));
    return check(spng_decode_image(decoder, image->storage->data,
                                   image->width * image->height * pixel_bytes, format,
                                   SPNG_DECODE_TRNS),
                 error);
}

static heed_status read_pixels(spng_ctx *decoder, const struct spng_ihdr *header,
                               stored_image *image, heed_error *error) {
    const bool has_alpha = header->color_type == SPNG_COLOR_TYPE_TRUECOLOR_ALPHA ||
                           header->color_type == SPNG_COLOR_TYPE_GRAYSCALE_ALPHA;
    const int keyed = spng_get_trns(decoder, &(struct spng_trns){0});
    if (keyed != SPNG_ECHUNKAVAIL)
        TRY(check(keyed, error));
    if (header->bit_depth == 16) {
        TRY(read_as(decoder, SPNG_FMT_RGBA16, RGBA * sizeof(uint16_t), image, error));
        TRY(image_check_peak(narrow(image), error));
    } else if (has_alpha || keyed == SPNG_OK) {
        TRY(read_as(decoder, SPNG_FMT_RGBA8, RGBA, image, error));
    } else {
        return read_as(decoder, SPNG_FMT_RGB8, RGB, image, error);
    }
    image_flatten(image);
    return HEED_OK;
}

static heed_status read_orientation(spng_ctx *decoder, stored_image *image, heed_error *error) {
    SCOPED_ARENA(scratch);
    struct spng_exif exif;
    if (spng_get_exif(decoder, &exif) == SPNG_OK)
        orient_by_exif(image, (byte_span){(uint8_t *)exif.data, exif.length});
    uint32_t count;
    if (spng_get_text(decoder, NULL, &count) != SPNG_OK)
        return HEED_OK;
    struct spng_text *texts = ARENA_NEW(&scratch, struct spng_text, count);
    TRY(arena_check(&scratch, error));
    TRY(check(spng_get_text(decoder, texts, &count), error));
    for (const struct spng_text *text = texts; text < texts + count; text++)
        if (text->text && strcmp(text->keyword, "Raw profile type exif") == 0)
            orient_by_raw_profile(image, text->text);
    for (const struct spng_text *text = texts; text < texts + count; text++)
        if (text->text && strcmp(text->keyword, "XML:com.adobe.xmp") == 0)
            orient_by_xmp(image, (byte_span){(uint8_t *)text->text, strlen(text->text)});
    return HEED_OK;
}

heed_status decode_png(byte_span file, stored_image *image, heed_error *error) {
    SCOPED_ARENA(scratch);
    spng_ctx *decoder = spng_ctx_new(0);
    TRY(arena_adopt(&scratch, decoder, release_decoder, error));
    struct spng_ihdr header;
    TRY(check(spng_set_chunk_limits(decoder, MAX_IMAGE_BYTES, MAX_IMAGE_BYTES), error));
    TRY(check(spng_set_png_buffer(decoder, file.data, file.size), error));
    TRY(check(spng_get_ihdr(decoder, &header), error));
    image->width = header.width;
    image->height = header.height;
    TRY(read_pixels(decoder, &header, image, error));

    /* Only reading on checks the last chunk of pixels. Other faults past it cost no pixel. */
    const int rest = spng_decode_chunks(decoder);
    if (rest == SPNG_ECHUNK_CRC || rest == SPNG_EMEM)
        return check(rest, error);
    return read_orientation(decoder, image, error);
}
