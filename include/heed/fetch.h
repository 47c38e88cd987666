/* Pretrained weights and data sets, downloaded once into the user's cache folder:
 * $XDG_CACHE_HOME/heed, or ~/.cache/heed.
 *
 * Downloads follow SSL_CERT_FILE and SSL_CERT_DIR. Those from Hugging Face also follow HF_ENDPOINT
 * and HF_TOKEN, and take a sound copy from its clients' cache if there is one. */
#ifndef HEED_FETCH_H
#define HEED_FETCH_H

#include <heed/runtime.h>

HEED_BEGIN_C

#define HEED_MODEL_NAMES "vgg16, vgg16-keras, vgg19, resnet18, resnet50"

/* A path by value, ending with a null, so that there is nothing to free. */
typedef struct {
    char text[4097];
} heed_path;

/* Downloads what is missing of `name`, checks it against its published digest, and fills the
 * caller's `path`. The names are HEED_MODEL_NAMES, imagenette, and mnist, which is a folder of IDX
 * files. Threads and processes may call this at once: one downloads a file, and the others wait. */
heed_status heed_fetch(const char *name, heed_path *path, const heed_runtime *runtime,
                       heed_error *error);

HEED_END_C

#endif
