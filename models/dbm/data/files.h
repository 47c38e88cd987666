/* Images and labels from NPY and IDX files. */
#ifndef HEED_MODELS_DBM_DATA_FILES_H
#define HEED_MODELS_DBM_DATA_FILES_H

#include "models/dbm/data/data.h"

/* Reads the options' source: a file of images, or a folder that heed_dbm_write_data wrote. */
heed_status dbm_read_files(arena *owner, const heed_dbm_data *options, dbm_data *data,
                           heed_error *error);

/* Reads the options' split, thresholded at half, or else with each pixel on by the chance of its
 * grey. */
heed_status dbm_read_mnist(arena *owner, const heed_dbm_data *options, bool sampled,
                           const heed_runtime *runtime, dbm_data *data, heed_error *error);

#endif
