/* Keras's legacy HDF5 weights: a group for each layer, whose `weight_names` attribute names its
 * datasets. A whole saved model, with those groups under `model_weights`, is read too. */
#ifndef HEED_IO_FORMATS_KERAS_H
#define HEED_IO_FORMATS_KERAS_H

#include "io/formats/safetensors.h"

typedef struct keras_file keras_file;

typedef enum { KERAS_KERNEL, KERAS_BIAS } keras_part;

/* Whether the file is HDF5. */
bool keras_fits(const char *path);

heed_status keras_open(arena *owner, const char *path, keras_file **file, heed_error *error);

/* Reads the tensor into `owner`; if that is NULL, only its shape. */
heed_status keras_get(arena *owner, const keras_file *file, const char *layer, keras_part part,
                      tensor *found, heed_error *error);

#endif
