/* A contact sheet whose tiles are images of a model's size. */
#ifndef HEED_MODELS_DBM_PICTURES_SHEET_H
#define HEED_MODELS_DBM_PICTURES_SHEET_H

#include "io/plot/sheet.h"
#include "models/dbm/model/model.h"

/* Refuses a sheet that is too large to look at. */
heed_status dbm_sheet_create(arena *owner, const dbm_model *model, size_t rows, size_t columns,
                             contact_sheet *sheet, heed_error *error);

#endif
