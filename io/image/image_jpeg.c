#include "io/image/decoder.h"

#include <jpeglib.h>

#include <jerror.h>
#include <setjmp.h>
#include <string.h>

enum { METADATA_MARKER = JPEG_APP0 + 1, MAX_SCANS = 100 };

typedef struct {
    struct jpeg_error_mgr manager; /* first, so that libjpeg's pointer leads back here */
    jmp_buf escape;
    struct jpeg_progress_mgr monitor;
} jpeg_trap;

static void on_error(j_common_ptr decoder) {
    longjmp(((jpeg_trap *)decoder->err)->escape, 1);
}

/* After these warnings libjpeg makes pixels up. Others, such as stray bytes between markers, are
 * common in ImageNet and lose nothing. */
static void on_message(j_common_ptr decoder, int level) {
    const int code = decoder->err->msg_code;
    if (level < 0 &&
        (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_MUST_RESYNC ||
         code == JWRN_HUFF_BAD_CODE || code == JWRN_ARITH_BAD_CODE))
        on_error(decoder);
}

/* Each scan of a progressive file is a pass over the whole image, and can take a few bytes. */
static void on_progress(j_common_ptr decoder) {
    if (((j_decompress_ptr)decoder)->input_scan_number > MAX_SCANS)
        on_error(decoder);
}

/* The first saved marker that starts with `name` and a NUL; or nothing. */
static byte_span find_marker(const struct jpeg_decompress_struct *decoder, const char *name) {
    const size_t size = strlen(name) + 1;
    for (jpeg_saved_marker_ptr marker = decoder->marker_list; marker; marker = marker->next)
        if (marker->data_length > size && memcmp(marker->data, name, size) == 0)
            return (byte_span){marker->data, marker->data_length};
    return (byte_span){0};
}

/* In place. Like Pillow, this takes the inks as inverted, which is how Adobe stores them. */
static void cmyk_to_rgb(uint8_t *row, size_t width) {
    for (size_t x = 0; x < width; x++) {
        const unsigned white = row[x * CMYK + 3];
        for (size_t channel = 0; channel < RGB; channel++)
            row[x * RGB + channel] = multiply_bytes(row[x * CMYK + channel], white);
    }
}

static heed_status read_pixels(struct jpeg_decompress_struct *decoder, byte_span file,
                               stored_image *image, heed_error *error) {
    jpeg_create_decompress(decoder);
    decoder->progress = &((jpeg_trap *)decoder->err)->monitor;
    jpeg_mem_src(decoder, file.data, file.size);
    jpeg_save_markers(decoder, METADATA_MARKER, 0xFFFF);
    jpeg_read_header(decoder, TRUE);
    const bool inked = decoder->num_components == CMYK;
    decoder->out_color_space = inked ? JCS_CMYK : JCS_RGB;
    image->width = decoder->image_width;
    image->height = decoder->image_height;
    orient_by_exif(image, find_marker(decoder, "Exif"));
    orient_by_xmp(image, find_marker(decoder, "http://ns.adobe.com/xap/1.0/"));
    if (image->header_only)
        return HEED_OK;
    TRY(image_reserve(image, inked ? CMYK : RGB, error));

    jpeg_start_decompress(decoder);
    for (size_t y = 0; y < image->height; y++) {
        uint8_t *row = (uint8_t *)image->storage->data + y * image->width * RGB;
        jpeg_read_scanlines(decoder, &row, 1);
        if (inked)
            cmyk_to_rgb(row, image->width);
    }
    return HEED_OK;
}

/* Apart from decode_jpeg, whose variables a longjmp would leave undefined. */
static heed_status read_guarded(struct jpeg_decompress_struct *decoder, byte_span file,
                                stored_image *image, heed_error *error) {
    if (setjmp(((jpeg_trap *)decoder->err)->escape) == 0)
        return read_pixels(decoder, file, image, error);
    if (decoder->err->msg_code == JERR_OUT_OF_MEMORY)
        return FAIL_MEMORY(error);
    if (decoder->input_scan_number > MAX_SCANS)
        return FAIL(error, HEED_BAD_INPUT, "past the limit of %d progressive scans", MAX_SCANS);
    char cause[JMSG_LENGTH_MAX];
    decoder->err->format_message((j_common_ptr)decoder, cause);
    return FAIL(error, HEED_BAD_INPUT, "cannot decode the JPEG: %s", cause);
}

heed_status decode_jpeg(byte_span file, stored_image *image, heed_error *error) {
    jpeg_trap trap = {.monitor = {on_progress}};
    struct jpeg_decompress_struct decoder = {.err = jpeg_std_error(&trap.manager)};
    trap.manager.error_exit = on_error;
    trap.manager.emit_message = on_message;
    const heed_status status = read_guarded(&decoder, file, image, error);
    jpeg_destroy_decompress(&decoder);
    return status;
}
