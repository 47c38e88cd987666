/* A data set and its ground truth as NPY files. */
#ifndef HEED_MODELS_DBM_DATA_DATA_EXPORT_H
#define HEED_MODELS_DBM_DATA_DATA_EXPORT_H

#include "models/dbm/data/data.h"

/* For the end of a product's list of files. */
#define DBM_DATA_FILES(data)                                                                       \
    "images.npy", "objects.npy", "centres.npy", (data)->labels ? "labels.npy" : NULL

heed_status dbm_export_data(const dbm_data *data, const char *folder, heed_error *error);

#endif
