/* Keras's HDF5 weights, with a group for each layer.
 *
 * In the legacy layout, a group has the layer's name, and its `weight_names` attribute names its
 * datasets; a whole saved model has those groups under `model_weights`. In Keras 3's .weights.h5,
 * the groups are under `layers`, numbered by class (conv2d, conv2d_1), and hold vars/0 and vars/1.
 */
#ifndef HEED_IO_FORMATS_KERAS_H
#define HEED_IO_FORMATS_KERAS_H

#include "io/formats/safetensors.h"

typedef struct keras_file keras_file;

typedef enum { KERAS_KERNEL, KERAS_BIAS } keras_part;

/* Whether the file is HDF5. */
bool keras_fits(const char *path);

heed_status keras_open(arena *owner, const char *path, keras_file **file, heed_error *error);

bool keras_is_legacy(const keras_file *file);

bool keras_has(const keras_file *file, const char *layer);

/* Of all layers; an optimiser's state does not count. */
size_t keras_tensor_count(const keras_file *file);

/* Reads the tensor into `owner`; if that is NULL, only its shape. */
heed_status keras_get(arena *owner, const keras_file *file, const char *layer, keras_part part,
                      tensor *found, heed_error *error);

#endif
