#include "io/image/image.h"

#include "engine/core/numbers.h"

#include <libexif/exif-data.h>
#include <string.h>

bool path_is_image(const char *path) {
    static const char *const SUFFIXES[] = {".jpg", ".jpeg", ".png",  ".gif",  ".bmp",
                                           ".tif", ".tiff", ".webp", ".avif", ".heic",
                                           ".jxl", ".ppm",  NULL};
    return path_has_suffix(path, SUFFIXES);
}

static bool starts_with(byte_span file, const char *signature) {
    return file.size >= strlen(signature) && memcmp(file.data, signature, strlen(signature)) == 0;
}

static bool is_jpeg(byte_span file) {
    return starts_with(file, "\xFF\xD8\xFF");
}

static bool is_png(byte_span file) {
    return starts_with(file, "\x89PNG");
}

bool image_is_known(byte_span file) {
    return is_jpeg(file) || is_png(file);
}

heed_status image_reserve(stored_image *image, size_t channels, heed_error *error) {
    if (image->width * image->height > MAX_IMAGE_PIXELS)
        return FAIL(error, HEED_BAD_INPUT, "%zux%zu is over the limit of %d megapixels",
                    image->width, image->height, MAX_IMAGE_PIXELS / 1000000);
    image->storage->size = 0;
    return buffer_reserve(image->storage, image->width * image->height * channels, error);
}

int exif_orientation(byte_span tiff) {
    enum { PREFIX = 6, MAX_SIZE = 0xFFFF };
    uint8_t block[PREFIX + MAX_SIZE] = "Exif\0";
    const size_t size = min_size(tiff.size, MAX_SIZE);
    memcpy(block + PREFIX, tiff.data, size);
    ExifData *exif = exif_data_new_from_data(block, (unsigned)(PREFIX + size));
    if (!exif)
        return 0;
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    int orientation = 0;
    if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2)
        orientation = exif_get_short(entry->data, exif_data_get_byte_order(exif));
    exif_data_unref(exif);
    return orientation;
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

static heed_status refuse_form(byte_span file, heed_error *error) {
    static const struct {
        size_t offset;
        const char *signature, *name;
    } FORMS[] = {{0, "GIF8", "GIF"},      {0, "BM", "BMP"},
                 {0, "II*", "TIFF"},      {0, "MM", "TIFF"},
                 {8, "WEBP", "WebP"},     {4, "ftypavif", "AVIF"},
                 {4, "ftypheic", "HEIC"}, {0, "version https://git-lfs", "a Git LFS pointer"}};
    for (size_t i = 0; i < COUNT_OF(FORMS); i++) {
        const size_t offset = min_size(FORMS[i].offset, file.size);
        if (starts_with((byte_span){file.data + offset, file.size - offset}, FORMS[i].signature))
            return FAIL(error, HEED_BAD_INPUT, "not a JPEG or PNG image, but %s", FORMS[i].name);
    }
    return FAIL(error, HEED_BAD_INPUT, "not a JPEG or PNG image");
}

heed_status image_decode(byte_span file, buffer *storage, rgb_image *image, heed_error *error) {
    if (file.size == 0)
        return FAIL(error, HEED_BAD_INPUT, "empty, or a link that cannot be followed");
    if (!image_is_known(file))
        return refuse_form(file, error);
    stored_image stored = {.storage = storage};
    TRY((is_jpeg(file) ? decode_jpeg : decode_png)(file, &stored, error));
    *image = turn_upright(&stored);
    return HEED_OK;
}
