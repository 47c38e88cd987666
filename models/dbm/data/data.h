/* Binary images in memory, with their ground truth. */
#ifndef HEED_MODELS_DBM_DATA_DATA_H
#define HEED_MODELS_DBM_DATA_DATA_H

#include "models/dbm/model/model.h"

/* Enough that the sweep errs on about 60% of validation images. */
enum { DBM_SHAPES_CLUTTER = 40, DBM_MNIST_CLUTTER = 56 };

enum { DBM_MOST_PATCHES = 10000 };

typedef struct {
    const char *name;
    size_t count, height, width;
    size_t per_image, classes; /* objects in an image; classes is 0 without labels */
    uint8_t *images;           /* (count, height, width), each 0 or 1 */
    uint8_t *objects;          /* (count, per_image, height, width): each one alone */
    uint8_t *labels;           /* (count, per_image), or NULL */
} dbm_data;

static inline size_t dbm_pixels(const dbm_data *data) {
    return data->height * data->width;
}

static inline uint8_t *dbm_image(const dbm_data *data, size_t image) {
    return data->images + image * dbm_pixels(data);
}

static inline uint8_t *dbm_object(const dbm_data *data, size_t image, size_t object) {
    return data->objects + (image * data->per_image + object) * dbm_pixels(data);
}

/* The middle of an object's bounding box. */
dbm_point dbm_object_centre(const dbm_data *data, size_t image, size_t object);

/* Whether `source` names MNIST, clean or cluttered. */
bool dbm_names_mnist(const char *source);

/* Generates or reads the images. */
heed_status dbm_data_open(arena *owner, const heed_dbm_data *options, const heed_runtime *runtime,
                          dbm_data *data, heed_error *error);

/* The same, for a model: the images must have its size, and their labels must be among its own. */
heed_status dbm_data_open_for(arena *owner, const dbm_model *model, const heed_dbm_data *options,
                              const heed_runtime *runtime, dbm_data *data, heed_error *error);

/* Covers the images and their ground truth. */
uint64_t dbm_data_checksum(const dbm_data *data);

#endif
