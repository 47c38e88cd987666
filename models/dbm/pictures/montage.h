/* A montage whose tiles are images of a model's size. */
#ifndef HEED_MODELS_DBM_PICTURES_MONTAGE_H
#define HEED_MODELS_DBM_PICTURES_MONTAGE_H

#include "io/plot/montage.h"
#include "models/dbm/model/model.h"

/* Refuses a montage that is too large to look at. */
heed_status dbm_montage_create(arena *owner, const dbm_model *model, size_t rows, size_t columns,
                               montage *grid, heed_error *error);

#endif
