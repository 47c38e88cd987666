/* heed_fetch: the catalogue of downloads, and where they are kept. */
#include "engine/core/arguments.h"
#include "engine/core/numbers.h"
#include "io/fs/file.h"
#include "io/net/hub.h"

#include <heed/fetch.h>

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    const char *file; /* within the cache folder; a name with several files has a folder */
    const char *url, *digest;
    hub_file on_hub; /* in place of a URL */
} catalogue_entry;

#define TIMM_MODEL(name, tag, commit, digest)                                                      \
    {                                                                                              \
        name, name ".safetensors", NULL, digest, {                                                 \
            "timm/" name "." tag, commit, "model.safetensors"                                      \
        }                                                                                          \
    }

#define MNIST_FILE(file, digest)                                                                   \
    { "mnist", "mnist/" file, "https://ossci-datasets.s3.amazonaws.com/mnist/" file, digest }

/* The MD5 digests are those that Keras and torchvision check. */
static const catalogue_entry CATALOGUE[] = {
    TIMM_MODEL("vgg16", "tv_in1k", "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
               "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8"),
    TIMM_MODEL("vgg19", "tv_in1k", "6ee3e2c532177d3b28c99c0eb12b069f160879c7",
               "11aea017b543ff59233749d8f1cf544cda749378f5790d2fedab841fb86b7669"),
    TIMM_MODEL("resnet18", "a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf",
               "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612"),
    TIMM_MODEL("resnet50", "a1_in1k", "767268603ca0cb0bfe326fa87277f19c419566ef",
               "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb"),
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

/* Where `name` is kept, whether or not it is there yet. */
static heed_status locate(const char *name, heed_path *path, heed_error *error) {
    const catalogue_entry *entry = find_entry(name);
    if (!entry)
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "cannot fetch '%s'; the names are " HEED_MODEL_NAMES ", imagenette and mnist",
                    name);
    file_path folder;
    TRY(find_cache_folder(&folder, error));
    const file_path top = path_format("%.*s", (int)strcspn(entry->file, "/"), entry->file);
    snprintf(path->text, sizeof path->text, "%s", path_join(folder.text, top.text).text);
    return HEED_OK;
}

static heed_status download_entry(const catalogue_entry *entry, const char *path,
                                  const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    download_source source = {entry->url, entry->digest};
    if (!entry->url)
        TRY(hub_locate(&scratch, &entry->on_hub, &source, error));
    return download(&source, path, runtime, error);
}

heed_status heed_fetch(const char *name, heed_path *path, const heed_runtime *runtime,
                       heed_error *error) {
    TRY(runtime_check(runtime, error));
    TRY(locate(name, path, error));
    const file_path folder = path_parent(path->text);
    for (const catalogue_entry *entry = CATALOGUE; entry < CATALOGUE + COUNT_OF(CATALOGUE);
         entry++) {
        const file_path file = path_join(folder.text, entry->file);
        if (strcmp(entry->name, name) != 0)
            continue;
        if (path_exists(file.text))
            TRY(download_verify(file.text, entry->digest, runtime, error));
        else
            TRY(download_entry(entry, file.text, runtime, error));
    }
    return HEED_OK;
}
