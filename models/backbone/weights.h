/* A network's parameters, from a safetensors file or from Keras's HDF5. */
#ifndef HEED_MODELS_BACKBONE_WEIGHTS_H
#define HEED_MODELS_BACKBONE_WEIGHTS_H

#include "io/cache/cache.h"
#include "io/formats/keras.h"
#include "models/backbone/network.h"
#include "models/backbone/pixels.h"

#define DEFAULT_MODEL "vgg16"

typedef struct {
    const char *model; /* the name, or the file's absolute path */
    const char *path;
    weight_naming naming;
    safetensors_file safetensors;
    keras_file *keras;
    network_table table;
    network_place place; /* which parts the trunk from the head */
    input_rule input;
} weights_file;

/* Whether heed_fetch has a model of this name. */
bool weights_are_named(const char *model);

/* `model` is a name, which is fetched if need be, or a path; NULL for the default. Recognises the
 * network by its tensors, and checks that every layer is there in its shape, but reads none. */
heed_status weights_open_at(arena *owner, const char *model, const char *place,
                            const heed_runtime *runtime, weights_file *weights, heed_error *error);

/* The same, at the last place. */
heed_status weights_open(arena *owner, const char *model, const heed_runtime *runtime,
                         weights_file *weights, heed_error *error);

/* Opens the weights that made the cache, at its place, and checks that they are the same. `model`
 * says where they are now; if NULL, where the cache says. */
heed_status weights_open_for(arena *owner, const feature_cache *cache, const char *model,
                             const heed_runtime *runtime, weights_file *weights, heed_error *error);

/* Finds a place of `model`, or says which it has. Either may be NULL, for the default. Downloads
 * nothing, and reads only a file's header. */
heed_status weights_find_place(const char *model, const char *place, network_place *found,
                               heed_error *error);

/* Gives a layer's parameters, with any batch normalisation folded in. Only those, Keras's and
 * 16-bit ones are copied, into `owner`. */
heed_status weights_view(arena *owner, const weights_file *weights, size_t layer,
                         filter_bank *filters, heed_error *error);

/* weights_view, and then a check that every value is finite. */
heed_status weights_read(arena *owner, const weights_file *weights, size_t layer, int threads,
                         filter_bank *filters, heed_error *error);

/* Checks that the file has each layer of its table, in its shape, and no other. */
heed_status weights_check_layers(const weights_file *weights, heed_error *error);

#endif
