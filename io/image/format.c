#include "io/image/format.h"

#include "engine/core/numbers.h"
#include "io/image/header.h"

#define SIGNATURE(bytes) bytes, sizeof(bytes) - 1

/* A '?' stands for any byte. */
static const struct {
    const char *signature;
    size_t size;
    image_format format;
} FORMATS[] = {
    {SIGNATURE("\xFF\xD8\xFF"), {"JPEG", BY_LIBJPEG}},
    {SIGNATURE("\x89PNG"), {"PNG", BY_SPNG}},
    {SIGNATURE("II*\0"), {"TIFF", BY_MAGICK}},
    {SIGNATURE("MM\0*"), {"TIFF", BY_MAGICK}},
    {SIGNATURE("II+\0"), {"TIFF", BY_MAGICK}}, /* BigTIFF */
    {SIGNATURE("MM\0+"), {"TIFF", BY_MAGICK}},
    {SIGNATURE("BM?????????????\0\0\0"), {"BMP", BY_MAGICK}}, /* ends with the header's size */
    {SIGNATURE("RIFF????WEBP"), {"WebP", BY_MAGICK}},
    {SIGNATURE("GIF87a"), {"GIF", BY_MAGICK}},
    {SIGNATURE("GIF89a"), {"GIF", BY_MAGICK}},
    {SIGNATURE("P7\nWIDTH "), {"PAM"}},
    {SIGNATURE("\0\0\0\fjP  "), {"JPEG 2000"}},
    {SIGNATURE("\xFF\x4F\xFF\x51"), {"JPEG 2000"}},
    {SIGNATURE("\0\0\0\fJXL "), {"JPEG XL"}},
    {SIGNATURE("\xFF\x0A"), {"JPEG XL"}},
    {SIGNATURE("\0???ftypavi"), {"AVIF"}},
    {SIGNATURE("\0???ftyphei"), {"HEIC"}},
    {SIGNATURE("\0???ftypmif1"), {"HEIF"}},
    {SIGNATURE("8BPS\0"), {"Photoshop's PSD"}},
    {SIGNATURE("v/1\x01"), {"OpenEXR"}},
    {SIGNATURE("qoif\0"), {"QOI"}},
};

static bool has_signature(byte_span file, const char *signature, size_t size) {
    if (file.size < size)
        return false;
    for (size_t i = 0; i < size; i++)
        if (signature[i] != '?' && (uint8_t)signature[i] != file.data[i])
            return false;
    return true;
}

image_format image_format_of(byte_span file) {
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (has_signature(file, FORMATS[i].signature, FORMATS[i].size))
            return FORMATS[i].format;
    return pnm_layout(file).white ? (image_format){"PNM", BY_MAGICK} : (image_format){0};
}
