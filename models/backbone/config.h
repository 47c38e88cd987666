/* The config.json that timm saves beside weights: which network they are for, and its input. */
#ifndef HEED_MODELS_BACKBONE_CONFIG_H
#define HEED_MODELS_BACKBONE_CONFIG_H

#include "io/formats/json.h"
#include "models/backbone/network.h"
#include "models/backbone/pixels.h"

typedef struct {
    file_path path;
    json_t *document;             /* NULL if there is no such file */
    const network_design *design; /* NULL if it names none */
} model_config;

/* Reads the config beside the file `weights`, and refuses one for a network that heed does not run.
 * Some of those, such as resnetaa50, have the very tensors of one that it does. */
heed_status config_read(arena *owner, const char *weights, model_config *config, heed_error *error);

/* Replaces the rule, if the config has one. */
heed_status config_follow(const model_config *config, input_rule *input, heed_error *error);

#endif
