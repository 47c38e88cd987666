#include "io/image/image.h"

#include "io/formats/lfs.h"
#include "io/image/decoder.h"
#include "io/image/format.h"

bool path_is_image(const char *path) {
    static const char *const SUFFIXES[] = {
        ".jpg",  ".jpeg", ".jpe", ".jfif", ".png", ".apng", ".tif",  ".tiff", ".bmp",
        ".webp", ".gif",  ".pbm", ".pgm",  ".ppm", ".pnm",  ".pam",  ".pfm",  ".jp2",
        ".j2k",  ".j2c",  ".jpf", ".jpx",  ".jxl", ".avif", ".heic", ".heif", ".hif",
        ".tga",  ".pcx",  ".ico", ".psd",  ".exr", ".hdr",  ".dds",  ".qoi",  ".dcm",
        ".dng",  ".cr2",  ".nef", ".arw",  ".svg", NULL};
    return path_has_suffix(path, SUFFIXES);
}

bool image_is_known(byte_span file) {
    return image_format_of(file).name != NULL;
}

static heed_status refuse(byte_span file, const char *format, heed_error *error) {
    if (file.size == 0)
        return FAIL(error, HEED_BAD_INPUT, "empty, or a link that cannot be followed");
    if (is_lfs_pointer(file))
        return FAIL(error, HEED_BAD_INPUT, LFS_POINTER_CAUSE);
    return FAIL(error, HEED_BAD_INPUT, "not a JPEG, PNG, TIFF, BMP, WebP, GIF or PNM image%s%s%s",
                format ? ", but " : "", format ? format : "", format ? "; convert it to PNG" : "");
}

static heed_status decode(byte_span file, stored_image *image, heed_error *error) {
    const image_format format = image_format_of(file);
    switch (format.library) {
    case BY_LIBJPEG:
        return decode_jpeg(file, image, error);
    case BY_SPNG:
        return decode_png(file, image, error);
    case BY_MAGICK:
        return decode_magick(format.name, file, image, error);
    default:
        return refuse(file, format.name, error);
    }
}

static rgb_image turn_upright(const stored_image *stored) {
    const int orientation = stored->orientation;
    rgb_image image = {stored->storage->data, stored->width, stored->height, RGB,
                       (ptrdiff_t)(stored->width * RGB)};
    if (orientation >= 5 && orientation <= 8)
        image = (rgb_image){image.origin, image.height, image.width, image.y_step, image.x_step};
    if (orientation == 2 || orientation == 3 || orientation == 6 || orientation == 7) {
        image.origin += (ptrdiff_t)(image.width - 1) * image.x_step;
        image.x_step = -image.x_step;
    }
    if (orientation == 3 || orientation == 4 || orientation == 7 || orientation == 8) {
        image.origin += (ptrdiff_t)(image.height - 1) * image.y_step;
        image.y_step = -image.y_step;
    }
    return image;
}

heed_status image_decode(byte_span file, buffer *storage, rgb_image *image, heed_error *error) {
    stored_image stored = {.storage = storage};
    TRY(decode(file, &stored, error));
    *image = turn_upright(&stored);
    return HEED_OK;
}

heed_status image_stable_since(byte_span file, buffer *storage, decoder_version *since,
                               heed_error *error) {
    stored_image stored = {.storage = storage, .header_only = true, .since = DECODER_FIRST};
    TRY(decode(file, &stored, error));
    *since = stored.since;
    return HEED_OK;
}
