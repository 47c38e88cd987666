/* TIFF, BMP, WebP, GIF and PNM, through GraphicsMagick.
 *
 * It is loaded when the first such image comes. Linking it, with the dozen libraries that it needs,
 * would double the time that every command takes to start. */
#include "io/image/decoder.h"

#include "engine/core/numbers.h"
#include "io/image/header.h"

#include <dlfcn.h>
#include <errno.h>
#include <magick/api.h>
#include <magick_library.h> /* which packaging/flags writes */
#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <string.h>

#define EACH_FUNCTION(DO)                                                                          \
    DO(InitializeMagickEx)                                                                         \
    DO(SetMagickResourceLimit)                                                                     \
    DO(GetExceptionInfo)                                                                           \
    DO(DestroyExceptionInfo)                                                                       \
    DO(CloneImageInfo)                                                                             \
    DO(DestroyImageInfo)                                                                           \
    DO(BlobToImage)                                                                                \
    DO(DestroyImageList)                                                                           \
    DO(AcquireImagePixels)                                                                         \
    DO(GetImageProfile)

#define DECLARE(name) __typeof__(name) *(name);
#define QUOTE(name) #name /* after the headers' macros, which in some builds add a prefix */
#define LOOK_UP(name) &&(magick.name = (__typeof__(name) *)dlsym(library, QUOTE(name)))

static struct {
    EACH_FUNCTION(DECLARE)
    heed_error failure; /* empty if all is well */
} magick;

static void load_library(void) {
    void *library = dlopen(MAGICK_LIBRARY, RTLD_LAZY);
    if (!(library EACH_FUNCTION(LOOK_UP))) {
        error_write(&magick.failure, "cannot load GraphicsMagick: %s", dlerror());
        return;
    }
    ExceptionInfo unused;
    magick.GetExceptionInfo(&unused);
    magick.InitializeMagickEx(NULL, MAGICK_OPT_NO_SIGNAL_HANDER, &unused);
    magick.SetMagickResourceLimit(PixelsResource, MAX_IMAGE_PIXELS);
    magick.SetMagickResourceLimit(DiskResource, 0); /* no temporary files */
}

/* Reading */

typedef struct {
    const char *format;
    ImageInfo *options;
    sample_layout layout;
    Image *frame;
    ExceptionInfo problem; /* the gravest so far */
} magick_reader;

static bool reads(const magick_reader *reader, const char *format) {
    return strcmp(reader->format, format) == 0;
}

static void close_reader(magick_reader *reader) {
    if (reader->frame)
        magick.DestroyImageList(reader->frame);
    magick.DestroyImageInfo(reader->options);
    magick.DestroyExceptionInfo(&reader->problem);
}

/* Warnings of damage count too, since pixels have then been made up. */
static heed_status check(const magick_reader *reader, bool succeeded, heed_error *error) {
    const ExceptionInfo *problem = &reader->problem;
    if (succeeded && problem->severity < ErrorException && problem->severity != CorruptImageWarning)
        return HEED_OK;
    const char *reason = problem->reason ? problem->reason : "it holds no image";
    if (strstr(reason, "pixel limit"))
        return FAIL(error, HEED_BAD_INPUT, "over the limit of %d megapixels",
                    MAX_IMAGE_PIXELS / 1000000);
    if (problem->severity == ResourceLimitError && problem->error_number == ENOMEM)
        return FAIL_MEMORY(error);
    return FAIL(error, HEED_BAD_INPUT, "cannot decode the %s: %s", reader->format, reason);
}

static sample_layout layout_of(const magick_reader *reader, byte_span file) {
    if (reads(reader, "TIFF"))
        return tiff_layout(file);
    if (reads(reader, "BMP"))
        return bmp_layout(file);
    return reads(reader, "WebP") ? webp_layout(file) : pnm_layout(file);
}

static heed_status read_first_frame(magick_reader *reader, byte_span file, heed_error *error) {
    SCOPED_BUFFER(copy);
    reader->layout = layout_of(reader, file);
    TRY(header_amend(&reader->layout, &file, &copy, error));
    if (QuantumDepth < 16 && reader->layout.white > UINT8_MAX && reader->layout.white < UINT16_MAX)
        return FAIL(
            error, HEED_BAD_INPUT,
            "a PNM whose white is %u, which this 8-bit build of GraphicsMagick cannot scale; "
            "convert it to PNG",
            reader->layout.white);
    if (reader->layout.unbounded)
        return FAIL(error, HEED_BAD_INPUT,
                    "its samples are floats, signed or 32-bit, so no value stands for white; save "
                    "it with 8 or 16 unsigned bits");
    /* The prefix chooses the coder, so that none of the library's many others sees the bytes. */
    snprintf(reader->options->filename, MaxTextExtent, "%s:", reader->format);
    reader->options->subrange = 1;
    const Image *frame = reader->frame =
        magick.BlobToImage(reader->options, file.data, file.size, &reader->problem);
    TRY(check(reader, frame != NULL, error));
    if (!IsRGBColorspace(frame->colorspace) && frame->colorspace != CMYKColorspace)
        return FAIL(error, HEED_BAD_INPUT,
                    "a %s that is neither grey, RGB nor CMYK; save it as RGB", reader->format);
    return HEED_OK;
}

/* Converting */

/* As Pillow does, which cuts samples to 8 bits, but rounds a PNM's from its own scale. */
static uint8_t to_byte(Quantum sample, unsigned bits, unsigned white) {
    const unsigned wide = ScaleQuantumToShort(sample);
    if (bits)
        return (uint8_t)((wide >> (16 - bits)) * UINT8_MAX / ((1U << bits) - 1));
    if (white && white != UINT8_MAX)
        return (uint8_t)fmin(
            rint((double)(white > UINT8_MAX ? wide : wide >> 8) / white * UINT8_MAX), UINT8_MAX);
    return (uint8_t)(wide >> 8);
}

/* To RGBA bytes. Returns the largest sample. In CMYK, `opacity` holds the black ink. */
static size_t convert(const magick_reader *reader, const PixelPacket *in, size_t count,
                      uint8_t *out) {
    const bool inked = reader->frame->colorspace == CMYKColorspace;
    const bool has_alpha = reader->frame->matte && !inked && !reader->layout.padded;
    size_t peak = 0;
    for (const PixelPacket *end = in + count; in < end; in++, out += RGBA) {
        const Quantum samples[RGB] = {in->red, in->green, in->blue};
        const uint8_t rest = UINT8_MAX - to_byte(in->opacity, 0, 0);
        for (size_t channel = 0; channel < RGB; channel++) {
            const uint8_t level =
                to_byte(samples[channel], reader->layout.bits[channel], reader->layout.white);
            out[channel] = inked ? multiply_bytes(UINT8_MAX - level, rest) : level;
            peak = max_size(peak, ScaleQuantumToShort(samples[channel]));
        }
        out[RGB] = has_alpha ? rest : UINT8_MAX;
    }
    return peak;
}

/* An animation's frame may cover only a part of its canvas. As in Pillow, the rest is clear if any
 * colour is, and else has the first colour. Gives the frame's corner in the storage. */
static heed_status lay_canvas(const magick_reader *reader, stored_image *image, uint8_t **corner,
                              heed_error *error) {
    const Image *frame = reader->frame;
    const RectangleInfo page = frame->page;
    const image_canvas place =
        reads(reader, "GIF")
            ? (image_canvas){page.width, page.height, (uint16_t)page.x, (uint16_t)page.y}
            : reader->layout.canvas;
    image->width = max_size(place.width, place.left + frame->columns);
    image->height = max_size(place.height, place.top + frame->rows);
    TRY(image_reserve(image, RGBA, error));
    uint8_t *canvas = image->storage->data, ground[RGBA] = {0};
    *corner = canvas + (place.top * image->width + place.left) * RGBA;
    if (image->width == frame->columns && image->height == frame->rows)
        return HEED_OK;
    if (!frame->matte && frame->colormap)
        convert(reader, frame->colormap, 1, ground);
    for (size_t i = 0; i < image->width * image->height; i++)
        memcpy(canvas + i * RGBA, ground, RGBA);
    return HEED_OK;
}

static heed_status read_pixels(magick_reader *reader, stored_image *image, heed_error *error) {
    const Image *frame = reader->frame;
    uint8_t *out;
    TRY(lay_canvas(reader, image, &out, error));
    size_t peak = QuantumDepth < 16; /* 8 bits cannot tell black from nearly black */
    for (size_t y = 0; y < frame->rows; y++) {
        const PixelPacket *row =
            magick.AcquireImagePixels(frame, 0, (long)y, frame->columns, 1, &reader->problem);
        TRY(check(reader, row != NULL, error));
        peak = max_size(peak, convert(reader, row, frame->columns, out + y * image->width * RGBA));
    }
    if (reader->layout.wide && frame->colorspace != CMYKColorspace)
        TRY(image_check_peak((unsigned)peak, error));
    image_flatten(image);
    return HEED_OK;
}

static byte_span profile_of(const Image *frame, const char *name) {
    size_t size = 0;
    const uint8_t *data = magick.GetImageProfile(frame, name, &size);
    return (byte_span){data, data ? size : 0};
}

static heed_status read_image(const char *format, byte_span file, stored_image *image,
                              heed_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    if (*magick.failure.message)
        return FAIL(error, HEED_SYSTEM, "%s", magick.failure.message);
    omp_set_num_threads(1);

    __attribute__((cleanup(close_reader)))
    magick_reader reader = {format, magick.CloneImageInfo(NULL)};
    magick.GetExceptionInfo(&reader.problem);
    TRY(read_first_frame(&reader, file, error));
    TRY(read_pixels(&reader, image, error));
    image->since = DECODER_ON_WHITE;
    image->orientation = (int)reader.frame->orientation; /* numbered as in EXIF */
    orient_by_exif(image, profile_of(reader.frame, "EXIF"));
    /* GraphicsMagick 1.3.40 finds no XMP in a WebP, where it is plain text. */
    orient_by_xmp(image, reads(&reader, "WebP") ? file : profile_of(reader.frame, "XMP"));
    return HEED_OK;
}

/* The library uses OpenMP too: it sets the number of threads, and indexes its buffers by thread.
 * In a team of its own it is thread 0 of 1, and its setting ends with the team. */
heed_status decode_magick(const char *format, byte_span file, stored_image *image,
                          heed_error *error) {
    heed_status status;
#pragma omp parallel num_threads(1)
    status = read_image(format, file, image, error);
    return status;
}
