/* Generated images. Each depends only on its number, the seed and the split. */
#ifndef HEED_MODELS_DBM_DATA_SCENES_H
#define HEED_MODELS_DBM_DATA_SCENES_H

#include "models/dbm/data/data.h"

/* Makes `data->count` images, each the OR of `data->per_image` shapes. */
heed_status dbm_draw_shapes(arena *owner, const heed_dbm_data *options, dbm_data *data,
                            heed_error *error);

/* Replaces the images with copies that have random patches of 3×3. The objects stay clean. */
heed_status dbm_add_clutter(arena *owner, const heed_dbm_data *options, size_t patches,
                            dbm_data *data, heed_error *error);

#endif
