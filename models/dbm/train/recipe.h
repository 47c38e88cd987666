/* The paper's layers, and the settings that train them. */
#ifndef HEED_MODELS_DBM_TRAIN_RECIPE_H
#define HEED_MODELS_DBM_TRAIN_RECIPE_H

#include "io/formats/json.h"

#include <heed/dbm.h>

/* Refuses settings that are out of range, or make no sense together. */
heed_status dbm_check_training(const heed_dbm_training *training, heed_error *error);

/* The joint stage's settings, in the form that both stages learn by. */
heed_dbm_recipe dbm_joint_recipe(const heed_dbm_training *training);

/* Makes an object with every setting of the stages that run, and those of the object `more`. */
heed_status dbm_describe_training(arena *owner, const heed_dbm_training *training, json_t *more,
                                  json_t **described, heed_error *error);

/* The epochs that such an object plans for a model, through all layers and both stages. */
size_t dbm_planned_epochs(const json_t *described, size_t depth);

#endif
