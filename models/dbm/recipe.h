/* The paper's layers, and the settings that train them. */
#ifndef HEED_MODELS_DBM_RECIPE_H
#define HEED_MODELS_DBM_RECIPE_H

#include "io/document.h"

#include <heed/dbm.h>

heed_status dbm_check_recipe(const heed_dbm_recipe *recipe, heed_error *error);

/* Makes an object with every setting of the recipe, and those of the object `more`. */
heed_status dbm_describe_recipe(arena *owner, const heed_dbm_recipe *recipe, json_t *more,
                                json_t **described, heed_error *error);

#endif
