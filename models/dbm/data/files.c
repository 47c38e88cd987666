#include "models/dbm/data/files.h"

#include "engine/core/random.h"
#include "io/formats/idx.h"

#include <heed/fetch.h>

#include <math.h>
#include <string.h>

/* Both formats are told by their first byte. */
static heed_status open_array(arena *owner, const char *path, npy_array *array, bool *is_idx,
                              heed_error *error) {
    enum { GZIP = 0x1f, IDX = 0 };
    byte_span bytes;
    TRY(file_map(owner, path, &bytes, error));
    *is_idx = bytes.data[0] == GZIP || bytes.data[0] == IDX;
    return *is_idx ? idx_read(owner, path, array, error) : npy_open(owner, path, array, error);
}

/* Pixels that are on are all 1, or all 255. */
static heed_status convert_binary(const npy_array *array, const char *path, uint8_t *pixels,
                                  heed_error *error) {
    const size_t count = shape_count(array->shape);
    double on = 0;
    for (size_t i = 0; i < count; i++) {
        const double value = npy_value(array, i);
        if (on == 0 && (value == 1 || value == UINT8_MAX))
            on = value;
        if (value != 0 && value != on)
            return FAIL(error, HEED_BAD_INPUT,
                        "%s: not binary: image %zu has a pixel of %g; threshold it to 0 and 1",
                        path, i * array->shape.sizes[0] / count, value);
        pixels[i] = value != 0;
    }
    return HEED_OK;
}

/* The brightest of the bytes, or the first that is past half. */
static uint8_t find_bright(const uint8_t *bytes, size_t count) {
    uint8_t brightest = 0;
    for (size_t i = 0; i < count && brightest <= UINT8_MAX / 2; i++)
        brightest = bytes[i] > brightest ? bytes[i] : brightest;
    return brightest;
}

/* Only IDX's bytes may be grey. Those are drawn from `chance`, or thresholded if that is NULL. */
static heed_status read_pixels(arena *owner, const char *path, random_stream *chance,
                               array_shape *shape, uint8_t **pixels, heed_error *error) {
    SCOPED_ARENA(scratch);
    npy_array array;
    bool is_idx;
    TRY(open_array(&scratch, path, &array, &is_idx, error));
    *shape = array.shape;
    const size_t count = shape_count(array.shape);
    uint8_t *out = *pixels = ARENA_NEW(owner, uint8_t, count);
    TRY(arena_check(owner, error));
    const uint8_t *bytes = array.data;
    const uint8_t bright = array.item_size == 1 ? find_bright(bytes, count) : UINT8_MAX;
    if (bright <= 1) {
        memcpy(out, bytes, count);
        return HEED_OK;
    }
    if (!is_idx || array.kind != 'u')
        return convert_binary(&array, path, out, error);
    if (bright <= UINT8_MAX / 2)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: its brightest pixel is %d, so at the threshold of 128 every image is "
                    "blank; scale it to 0 to 255, or threshold it to 0 and 1",
                    path, bright);
    if (chance) {
        for (size_t i = 0; i < count; i++)
            out[i] = bytes[i] && random_below(chance, UINT8_MAX) < bytes[i];
        return HEED_OK;
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        out[i] = bytes[i] > UINT8_MAX / 2;
    return HEED_OK;
}

static heed_status read_images(arena *owner, const char *path, random_stream *chance,
                               dbm_data *data, heed_error *error) {
    array_shape shape;
    TRY(read_pixels(owner, path, chance, &shape, &data->images, error));
    if (shape.rank == 4 && shape.sizes[1] == 1) /* a channel axis, as PyTorch has it */
        shape = SHAPE(shape.sizes[0], shape.sizes[2], shape.sizes[3]);
    if (shape.rank == 4 && shape.sizes[3] == 1) /* or as Keras has */
        shape.rank--;
    if (shape.rank < 2 || shape.rank > 3 || shape_count(shape) == 0)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: has the shape %s; images need (count, height, width) or (count, pixels)",
                    path, shape_format(shape).text);
    data->count = shape.sizes[0];
    const size_t pixels = shape_count(shape) / data->count, side = (size_t)sqrt((double)pixels);
    if (pixels > DBM_MAX_UNITS)
        return FAIL(error, HEED_BAD_INPUT, "%s: images of %zu pixels are past the limit of %d",
                    path, pixels, DBM_MAX_UNITS);
    data->height = shape.rank == 3 ? shape.sizes[1] : side * side == pixels ? side : 1;
    data->width = pixels / data->height;
    data->objects = data->images;
    data->per_image = 1;
    return HEED_OK;
}

static heed_status read_objects(arena *owner, const char *path, dbm_data *data, heed_error *error) {
    array_shape shape;
    TRY(read_pixels(owner, path, NULL, &shape, &data->objects, error));
    data->per_image = shape.rank == 4 ? shape.sizes[1] : 1;
    if (data->per_image == 0 ||
        !shapes_agree(shape, SHAPE(data->count, data->per_image, data->height, data->width)))
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: has the shape %s; the images need (%zu, objects, %zu, %zu)", path,
                    shape_format(shape).text, data->count, data->height, data->width);
    return HEED_OK;
}

/* The index of the one 1 in a row of zeros, or NaN. */
static double one_hot_index(const npy_array *array, size_t row, size_t width) {
    double index = NAN;
    for (size_t i = 0; i < width; i++) {
        const double value = npy_value(array, row * width + i);
        if (value != 0 && (value != 1 || !isnan(index)))
            return NAN;
        index = value == 1 ? (double)i : index;
    }
    return index;
}

/* A label is a number, a one-hot row, or the first of QMNIST's eight 32-bit columns. */
static heed_status read_labels(arena *owner, const char *path, dbm_data *data, heed_error *error) {
    SCOPED_ARENA(scratch);
    npy_array array;
    bool is_idx;
    TRY(open_array(&scratch, path, &array, &is_idx, error));
    const size_t count = data->count * data->per_image, width = shape_count(array.shape) / count;
    if (width == 0 || !shapes_agree(array.shape, SHAPE(data->count, data->per_image, width)))
        return FAIL(error, HEED_BAD_INPUT, "%s: has the shape %s; %zu images need %zu label%s each",
                    path, shape_format(array.shape).text, data->count, data->per_image,
                    data->per_image == 1 ? "" : "s");
    const bool is_qmnist = is_idx && array.kind == 'i' && array.item_size == 4 && width == 8;
    const bool one_hot = width > 1 && !is_qmnist;
    data->labels = arena_allocate(owner, data->count, data->per_image);
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < count; i++) {
        const double label =
            one_hot ? one_hot_index(&array, i, width) : npy_value(&array, i * width);
        if (one_hot && isnan(label))
            return FAIL(error, HEED_BAD_INPUT,
                        "%s: has the shape %s, but row %zu is not one-hot; %zu images need %zu "
                        "label%s each",
                        path, shape_format(array.shape).text, i, data->count, data->per_image,
                        data->per_image == 1 ? "" : "s");
        if (!(label >= 0 && label < DBM_MAX_CLASSES && label == floor(label)))
            return FAIL(error, HEED_BAD_INPUT,
                        "%s: label %zu is %g, not a whole number from 0 to %d", path, i, label,
                        DBM_MAX_CLASSES - 1);
        data->labels[i] = (uint8_t)label;
        data->classes = max_size(data->classes, data->labels[i] + 1U);
    }
    return HEED_OK;
}

heed_status dbm_read_files(arena *owner, const heed_dbm_data *options, dbm_data *data,
                           heed_error *error) {
    const char *source = options->source;
    const file_path images = path_join(source, "images.npy");
    const file_path objects = path_join(source, "objects.npy");
    const file_path labels = path_join(source, "labels.npy");
    if (!path_exists(source))
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: no such file, and not one of shapes, multi-shapes, shapes-clutter, mnist, "
                    "mnist-sampled and mnist-clutter",
                    source);
    const bool is_folder = path_is_folder(source);
    TRY(read_images(owner, is_folder ? images.text : source, NULL, data, error));
    if (path_exists(objects.text))
        TRY(read_objects(owner, objects.text, data, error));
    if (options->labels || path_exists(labels.text))
        TRY(read_labels(owner, options->labels ? options->labels : labels.text, data, error));
    return HEED_OK;
}

static file_path mnist_file(const char *folder, heed_dbm_split split, const char *content) {
    const file_path plain =
        path_format("%s/%s-%s-ubyte", folder, split == HEED_DBM_TEST ? "t10k" : "train", content);
    return path_exists(plain.text) ? plain : path_format("%s.gz", plain.text);
}

heed_status dbm_read_mnist(arena *owner, const heed_dbm_data *options, bool sampled,
                           const heed_runtime *runtime, dbm_data *data, heed_error *error) {
    enum { SIDE = 28, VALIDATION_COUNT = 10000 };
    heed_path fetched;
    if (!options->mnist)
        TRY(heed_fetch("mnist", &fetched, runtime, error));
    const char *folder = options->mnist ? options->mnist : fetched.text;
    const file_path images = mnist_file(folder, options->split, "images-idx3");
    random_stream chance = random_open(options->seed, "dbm pixels", options->split);
    TRY(read_images(owner, images.text, sampled ? &chance : NULL, data, error));
    if (data->height != SIDE || data->width != SIDE)
        return FAIL(error, HEED_BAD_INPUT, "%s: its images are %zu×%zu, where MNIST's are 28×28",
                    images.text, data->height, data->width);
    TRY(read_labels(owner, mnist_file(folder, options->split, "labels-idx1").text, data, error));
    if (options->split == HEED_DBM_VALIDATION && data->count > VALIDATION_COUNT) {
        data->images = data->objects = dbm_image(data, data->count - VALIDATION_COUNT);
        data->labels += data->count - VALIDATION_COUNT;
        data->count = VALIDATION_COUNT;
    }
    return HEED_OK;
}
