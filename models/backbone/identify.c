#include "models/backbone/identify.h"

#include "io/formats/lfs.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

/* The format */

static bool holds(byte_span file, size_t within, const char *bytes) {
    return memmem(file.data, min_size(file.size, within), bytes, strlen(bytes)) != NULL;
}

/* What a file is that is not safetensors, or NULL. A zip starts with its first member's name. */
static const char *other_format(const char *path, byte_span file) {
    const bool zip = holds(file, 4, "PK\3\4");
    const bool pickle = file.size > 1 && file.data[0] == 0x80 && file.data[1] <= 5;
    if (is_lfs_pointer(file))
        return LFS_POINTER_CAUSE;
    if (zip ? holds(file, file.size, "data.pkl")
            : pickle && !path_has_suffix(path, (const char *[]){".safetensors", NULL}))
        return "PyTorch's pickle (.pth), which only Python can read; convert it with "
               "safetensors.torch.save_file(torch.load(FILE), \"model.safetensors\")";
    if (zip && holds(file, file.size, ".json"))
        return "a .keras archive; unzip it, and give its model.weights.h5";
    if (path_has_suffix(path, (const char *[]){".onnx", NULL}))
        return "an ONNX graph; save the network's state_dict with safetensors.torch.save_file";
    return NULL;
}

/* For a file that safetensors_open has refused: gives a better cause, if there is one. */
static heed_status explain_refusal(const char *path, heed_error *error) {
    SCOPED_ARENA(scratch);
    uint8_t start[512];
    int descriptor;
    TRY(file_open(&scratch, path, O_RDONLY | O_NONBLOCK, &descriptor, error));
    const ssize_t size = read(descriptor, start, sizeof start);
    const char *format = size > 0 ? other_format(path, (byte_span){start, (size_t)size}) : NULL;
    return format ? FAIL(error, HEED_BAD_INPUT, "%s: %s", path, format) : HEED_BAD_INPUT;
}

/* Wrappers */

/* DataParallel adds "module." and torch.compile "_orig_mod.", at whatever depth they wrap. */
static file_path without_wrappers(const char *name) {
    static const char *const WRAPPERS[] = {".module.", "._orig_mod."};
    file_path dotted = path_format(".%s", name);
    for (size_t i = 0; i < COUNT_OF(WRAPPERS); i++)
        for (char *at; (at = strstr(dotted.text, WRAPPERS[i]));) {
            const char *rest = at + strlen(WRAPPERS[i]) - 1;
            memmove(at, rest, strlen(rest) + 1);
        }
    return path_format("%s", dotted.text + 1);
}

/* What stands before a first layer's usual name, such as Lightning's "model."; or nothing. */
static file_path find_prefix(json_t *header) {
    static const char *const FIRST[] = {".features.0.weight", ".layer1.0.conv1.weight", NULL};
    const char *name;
    json_t *description;
    json_object_foreach (header, name, description) {
        const file_path bare = without_wrappers(name);
        for (const char *const *first = FIRST; *first; first++)
            if (path_has_suffix(bare.text, (const char *[]){*first, NULL}))
                return path_format("%.*s", (int)(strlen(bare.text) - strlen(*first) + 1),
                                   bare.text);
    }
    return (file_path){""};
}

static heed_status unwrap_names(arena *owner, safetensors_file *file, heed_error *error) {
    const file_path prefix = find_prefix(file->header);
    const size_t length = strlen(prefix.text);
    const char *name;
    json_t *renamed, *description;
    TRY(json_doc_pack(owner, &renamed, error, "{}"));
    json_object_foreach (file->header, name, description) {
        const file_path bare = without_wrappers(name);
        const char *own = bare.text + (strncmp(bare.text, prefix.text, length) == 0 ? length : 0);
        if (json_object_get(renamed, own))
            return FAIL(error, HEED_BAD_INPUT, "%s: has two copies of %s; save one network alone",
                        file->path, own);
        if (json_object_set_nocheck(renamed, own, description) != 0)
            return FAIL_MEMORY(error);
    }
    file->header = renamed;
    return HEED_OK;
}

static bool has_layer(const weights_file *weights, const char *name) {
    if (!weights->keras)
        return safetensors_has(&weights->safetensors, path_format("%s.weight", name).text);
    return keras_has(weights->keras, name);
}

heed_status identify_format(arena *owner, weights_file *weights, heed_error *error) {
    if (keras_fits(weights->path)) {
        TRY(keras_open(owner, weights->path, &weights->keras, error));
        weights->naming = keras_is_legacy(weights->keras) ? KERAS : KERAS_3;
        return HEED_OK;
    }
    const heed_status status = safetensors_open(owner, weights->path, &weights->safetensors, error);
    if (status != HEED_OK)
        return status == HEED_BAD_INPUT ? explain_refusal(weights->path, error) : status;
    TRY(unwrap_names(owner, &weights->safetensors, error));
    weights->naming = has_layer(weights, "classifier.0") ? TORCHVISION : TIMM;
    return HEED_OK;
}

/* The network */

static bool has_tensor_like(const weights_file *weights, const char *pattern) {
    if (weights->keras)
        return keras_has(weights->keras, pattern);
    const char *name;
    json_t *description;
    json_object_foreach (weights->safetensors.header, name, description)
        if (fnmatch(pattern, name, 0) == 0)
            return true;
    return false;
}

/* The name of a well-known network that heed does not run, or NULL. The first row that fits counts.
 */
static const char *other_network(const weights_file *weights) {
    static const char *const TELLTALES[][2] = {
        {"*cls_token", "a vision transformer (ViT)"},
        {"class_token", "a vision transformer (ViT)"},
        {"*relative_position_bias_table", "a Swin transformer"},
        {"*.attn.*", "a transformer"},
        {"*.attention.*", "a transformer"},
        {"*embedder.embedder.*",
         "a ResNet in the layout of Hugging Face's transformers, not timm's"},
        {"*.conv_dw.*", "a depthwise network, such as ConvNeXt or EfficientNet"},
        {"*.denselayer1.*", "a DenseNet"},
        {"Mixed_5b.*", "an Inception"},
        {"features.1.running_mean", "a VGG with batch normalisation"},
        {"features.3.weight", "AlexNet or VGG11"},
        {"layer1.0.se.*", "a ResNet with squeeze and excitation"},
        {"conv2_block1_1_bn", "one of Keras's ResNets or DenseNets"},
        {"batch_normalization", "a Keras network with batch normalisation"},
    };
    for (size_t i = 0; i < COUNT_OF(TELLTALES); i++)
        if (has_tensor_like(weights, TELLTALES[i][0]))
            return TELLTALES[i][1];
    return NULL;
}

/* A file with no telltale layer is taken for the last network. */
static const network_design *likeliest_design(const weights_file *weights) {
    const network_design *design = NETWORKS;
    for (; design + 1 < NETWORKS + NETWORK_COUNT; design++)
        if (design->telltale[weights->naming] &&
            has_layer(weights, design->telltale[weights->naming]))
            break;
    return design;
}

heed_status identify_network(weights_file *weights, heed_error *error) {
    network_lay_out(likeliest_design(weights), &weights->table);
    if (weights_check_layers(weights, error) == HEED_OK)
        return HEED_OK;
    const char *other = other_network(weights),
               *first = weights->table.layers->names[weights->naming];
    if (other)
        return FAIL(error, HEED_BAD_INPUT, "%s: holds %s; " NETWORKS_RUN, weights->path, other);
    if (!has_layer(weights, first))
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: holds an unknown network, which has no layer %s; " NETWORKS_RUN,
                    weights->path, first);
    return HEED_BAD_INPUT;
}
