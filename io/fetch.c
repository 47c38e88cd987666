#include "io/fetch.h"

#include "engine/numbers.h"
#include "io/download.h"
#include "io/file.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    const char *file; /* within the cache folder; a name with several files has a folder */
    const char *url, *digest;
} catalogue_entry;

#define MNIST_FILE(file, digest)                                                                   \
    { "mnist", "mnist/" file, "https://ossci-datasets.s3.amazonaws.com/mnist/" file, digest }

/* The MD5 digests are those that Keras and torchvision check. */
static const catalogue_entry CATALOGUE[] = {
    {"vgg16", "vgg16.safetensors",
     "https://huggingface.co/timm/vgg16.tv_in1k/resolve/"
     "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f/model.safetensors",
     "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8"},
    {"vgg16-keras", "vgg16-keras.h5",
     "https://storage.googleapis.com/tensorflow/keras-applications/vgg16/"
     "vgg16_weights_tf_dim_ordering_tf_kernels.h5",
     "64373286793e3c8b2b4e3219cbf3544b"},
    {"imagenette", "imagenette2-320.tgz",
     "https://s3.amazonaws.com/fast-ai-imageclas/imagenette2-320.tgz",
     "3df6f0d01a2c9592104656642f5e78a3"},
    MNIST_FILE("train-images-idx3-ubyte.gz", "f68b3c2dcbeaaa9fbdd348bbdeb94873"),
    MNIST_FILE("train-labels-idx1-ubyte.gz", "d53e105ee54ea40749a09fcbcd1e9432"),
    MNIST_FILE("t10k-images-idx3-ubyte.gz", "9fb629c4189551a2d022fa330f9573f3"),
    MNIST_FILE("t10k-labels-idx1-ubyte.gz", "ec29112dd5afa0611ce80d1b7f02629c"),
};

static const catalogue_entry *find_entry(const char *name) {
    for (size_t i = 0; i < COUNT_OF(CATALOGUE); i++)
        if (strcmp(CATALOGUE[i].name, name) == 0)
            return &CATALOGUE[i];
    return NULL;
}

bool fetch_knows(const char *name) {
    return find_entry(name) != NULL;
}

static heed_status find_cache_folder(file_path *folder, heed_error *error) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache)
        *folder = path_join(cache, "heed");
    else if (home && *home)
        *folder = path_join(home, ".cache/heed");
    else
        return FAIL(error, HEED_SYSTEM, "set HOME or XDG_CACHE_HOME, to say where downloads go");
    return HEED_OK;
}

heed_status fetch_locate(const char *name, heed_path *path, heed_error *error) {
    const catalogue_entry *entry = find_entry(name);
    if (!entry)
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "cannot fetch '%s'; the names are vgg16, vgg16-keras, imagenette and mnist",
                    name);
    file_path folder;
    TRY(find_cache_folder(&folder, error));
    const file_path top = path_format("%.*s", (int)strcspn(entry->file, "/"), entry->file);
    snprintf(path->text, sizeof path->text, "%s", path_join(folder.text, top.text).text);
    return HEED_OK;
}

heed_status heed_fetch(const char *name, heed_path *path, const heed_runtime *runtime,
                       heed_error *error) {
    TRY(fetch_locate(name, path, error));
    const file_path folder = path_parent(path->text);
    for (const catalogue_entry *entry = CATALOGUE; entry < CATALOGUE + COUNT_OF(CATALOGUE);
         entry++) {
        const file_path file = path_join(folder.text, entry->file);
        if (strcmp(entry->name, name) == 0 && !path_exists(file.text))
            TRY(download(entry->url, entry->digest, file.text, runtime, error));
    }
    return HEED_OK;
}
