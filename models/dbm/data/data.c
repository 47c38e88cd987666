#include "models/dbm/data/data.h"

#include "engine/core/arguments.h"
#include "io/fs/checksum.h"
#include "models/dbm/data/files.h"
#include "models/dbm/data/scenes.h"

#include <string.h>

enum { TRAINING_COUNT = 60000, TEST_COUNT = 10000 };
enum { MOST_IMAGES = 1 << 26 }; /* a draw numbers its chain and column in 32 bits */

typedef struct {
    const char *name;
    size_t shapes; /* in each image; 0 for MNIST */
    size_t clutter;
    bool sampled; /* whether grey pixels are drawn, and not thresholded */
} named_set;

static const named_set SETS[] = {
    {"shapes", 1},
    {"multi-shapes", 3},
    {"shapes-clutter", 1, DBM_SHAPES_CLUTTER},
    {"mnist", 0},
    {"mnist-sampled", 0, .sampled = true},
    {"mnist-clutter", 0, DBM_MNIST_CLUTTER},
};

static const named_set *find_set(const char *source) {
    for (size_t i = 0; source && i < COUNT_OF(SETS); i++)
        if (strcmp(SETS[i].name, source) == 0)
            return &SETS[i];
    return NULL;
}

bool dbm_names_mnist(const char *source) {
    const named_set *set = find_set(source);
    return set && !set->shapes;
}

heed_dbm_data heed_dbm_data_defaults(const char *source, heed_dbm_split split) {
    return (heed_dbm_data){.source = source,
                           .split = split,
                           .count = HEED_DBM_AUTO,
                           .side = HEED_DBM_AUTO,
                           .clutter = HEED_DBM_AUTO};
}

static heed_status check_options(const heed_dbm_data *options, heed_error *error) {
    const named_set *set = find_set(options->source);
    TRY(enum_check("heed_dbm_split", options->split, HEED_DBM_TRAIN, error));
    if (!options->source || !*options->source)
        return FAIL(error, HEED_BAD_ARGUMENT, "no data set was named");
    if (options->count != HEED_DBM_AUTO && (options->count < 1 || options->count > MOST_IMAGES))
        return FAIL(error, HEED_BAD_ARGUMENT, "the count must be from 1 to %d", MOST_IMAGES);
    if (options->labels && set)
        return FAIL(error, HEED_BAD_ARGUMENT, "%s has labels of its own", set->name);
    if (options->clutter != HEED_DBM_AUTO && !(set && set->clutter))
        return FAIL(error, HEED_BAD_ARGUMENT, "only shapes-clutter and mnist-clutter take clutter");
    if (options->side != HEED_DBM_AUTO && !(set && set->shapes))
        return FAIL(error, HEED_BAD_ARGUMENT, "only the sets of shapes take a side");
    return HEED_OK;
}

heed_status dbm_data_open(arena *owner, const heed_dbm_data *options, const heed_runtime *runtime,
                          dbm_data *data, heed_error *error) {
    TRY(check_options(options, error));
    const named_set *set = find_set(options->source);
    const bool counted = options->count != HEED_DBM_AUTO;
    *data = (dbm_data){.name = options->source};
    if (set && set->shapes) {
        const size_t usual = options->split == HEED_DBM_TRAIN ? TRAINING_COUNT : TEST_COUNT;
        data->count = counted ? options->count : usual;
        data->per_image = set->shapes;
        TRY(dbm_draw_shapes(owner, options, data, error));
    } else {
        TRY(set ? dbm_read_mnist(owner, options, set->sampled, runtime, data, error)
                : dbm_read_files(owner, options, data, error));
        if (counted && options->count > data->count)
            return FAIL(error, HEED_BAD_INPUT, "%s: has %zu images, fewer than the %zu asked for",
                        data->name, data->count, options->count);
        data->count = min_size(data->count, options->count);
    }
    if (!set || !set->clutter)
        return HEED_OK;
    const size_t patches = options->clutter == HEED_DBM_AUTO ? set->clutter : options->clutter;
    return dbm_add_clutter(owner, options, patches, data, error);
}

heed_status dbm_data_open_for(arena *owner, const dbm_model *model, const heed_dbm_data *options,
                              const heed_runtime *runtime, dbm_data *data, heed_error *error) {
    const dbm_layer *image = &model->layers[0];
    const named_set *set = find_set(options->source);
    heed_dbm_data sized = *options;
    if (sized.side == HEED_DBM_AUTO && set && set->shapes)
        sized.side = image->width;
    TRY(dbm_data_open(owner, &sized, runtime, data, error));
    if (data->height != image->height || data->width != image->width)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: its images have the shape %zu×%zu; the model's %zu×%zu", data->name,
                    data->height, data->width, image->height, image->width);
    if (model->classes && data->classes > model->classes)
        return FAIL(error, HEED_BAD_INPUT, "%s: has labels up to %zu; the model's end at %zu",
                    data->name, data->classes - 1, model->classes - 1);
    return HEED_OK;
}

dbm_point dbm_object_centre(const dbm_data *data, size_t image, size_t object) {
    const uint8_t *pixels = dbm_object(data, image, object);
    size_t top = data->height - 1, bottom = 0, left = data->width - 1, right = 0;
    for (size_t y = 0; y < data->height; y++)
        for (size_t x = 0; x < data->width; x++)
            if (*pixels++) {
                top = min_size(top, y), bottom = max_size(bottom, y);
                left = min_size(left, x), right = max_size(right, x);
            }
    return (dbm_point){(float)(top + bottom) / 2, (float)(left + right) / 2};
}

uint64_t dbm_data_checksum(const dbm_data *data) {
    const size_t size = data->count * dbm_pixels(data);
    uint64_t sum = checksum(data->images, size, data->width);
    if (data->objects != data->images)
        sum = checksum(data->objects, size * data->per_image, sum);
    return data->labels ? checksum(data->labels, data->count * data->per_image, sum) : sum;
}
