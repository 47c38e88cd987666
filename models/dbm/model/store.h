/* Models as safetensors files. docs/dbm.md lists the tensors and the metadata. */
#ifndef HEED_MODELS_DBM_MODEL_STORE_H
#define HEED_MODELS_DBM_MODEL_STORE_H

#include "io/formats/json.h"
#include "models/dbm/model/model.h"

/* How a model was trained, and how far. */
typedef struct {
    json_t *recipe; /* NULL for a model that heed did not train */
    dbm_epoch_summary *curve;
    size_t epochs; /* done, counted through all layers */
} dbm_history;

heed_status dbm_save(const char *path, const dbm_model *model, const dbm_history *history,
                     heed_error *error);

/* Whether the file says that it is such a model. */
bool dbm_is_model_file(const char *path);

/* Copies the parameters into the arena, and verifies them. */
heed_status dbm_load(arena *owner, const char *path, dbm_model *model, dbm_history *history,
                     heed_error *error);

#endif
