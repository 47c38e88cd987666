#include "io/image/image.h"

#include <spng.h>

static void release_decoder(void *decoder) {
    spng_ctx_free(decoder);
}

static heed_status check(int code, heed_error *error) {
    if (code == SPNG_EMEM)
        return FAIL_MEMORY(error);
    return code ? FAIL(error, HEED_BAD_INPUT, "cannot decode the PNG: %s", spng_strerror(code))
                : HEED_OK;
}

/* With no flags, spng drops alpha and ignores gamma, as Pillow does, and scales 16-bit samples. */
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
    TRY(image_reserve(image, RGB, error));
    TRY(check(spng_decode_image(decoder, image->storage->data, image->width * image->height * RGB,
                                SPNG_FMT_RGB8, 0),
              error));

    struct spng_exif exif;
    if (spng_decode_chunks(decoder) == 0 && spng_get_exif(decoder, &exif) == 0)
        image->orientation = exif_orientation((byte_span){(uint8_t *)exif.data, exif.length});
    return HEED_OK;
}
