#include "models/backbone/config.h"

#include "engine/core/numbers.h"

#include <math.h>
#include <string.h>

/* The network */

/* Older versions of timm put the weights' source in the name, and newer ones after a dot. */
static const network_design *design_called(const char *architecture) {
    static const char *const SPELLINGS[] = {"%s", "tv_%s", "ssl_%s", "swsl_%s", "gluon_%s_v1b"};
    const file_path name = path_format("%.*s", (int)strcspn(architecture, "."), architecture);
    for (size_t i = 0; i < NETWORK_COUNT; i++)
        for (size_t spelling = 0; spelling < COUNT_OF(SPELLINGS); spelling++)
            if (strcmp(name.text, path_format(SPELLINGS[spelling], NETWORKS[i].name).text) == 0)
                return &NETWORKS[i];
    return NULL;
}

/* Whether an argument of timm's constructor leaves the plain network as it is, once it is trained.
 * The tensors' shapes answer for the counts. */
static bool keeps_network(const char *argument, const json_t *value) {
    if (strcmp(argument, "global_pool") == 0)
        return json_is_string(value) && strcmp(json_string_value(value), "avg") == 0;
    return strncmp(argument, "drop_", strlen("drop_")) == 0 ||
           strcmp(argument, "num_classes") == 0 || strcmp(argument, "in_chans") == 0 ||
           strcmp(argument, "zero_init_last") == 0;
}

static heed_status check_argument(const model_config *config, const char *argument,
                                  const json_t *value, heed_error *error) {
    if (!value || json_is_null(value) || keeps_network(argument, value))
        return HEED_OK;
    return FAIL(error, HEED_BAD_INPUT,
                "%s: builds the network with %s %s, but heed runs only its plain form",
                config->path.text, argument, json_doc_describe(value).text);
}

heed_status config_read(arena *owner, const char *weights, model_config *config,
                        heed_error *error) {
    *config = (model_config){path_join(path_parent(weights).text, "config.json")};
    if (!path_exists(config->path.text))
        return HEED_OK;
    TRY(json_doc_read(owner, config->path.text, &config->document, error));
    const char *architecture = json_string_value(json_object_get(config->document, "architecture"));
    if (architecture && !(config->design = design_called(architecture)))
        return FAIL(error, HEED_BAD_INPUT, "%s: its architecture is %s, by %s; " NETWORKS_RUN,
                    weights, architecture, config->path.text);
    const char *argument;
    json_t *value;
    json_object_foreach (json_object_get(config->document, "model_args"), argument, value)
        TRY(check_argument(config, argument, value, error));
    return check_argument(config, "global_pool", json_object_get(config->document, "global_pool"),
                          error);
}

/* Its input */

/* `input_size` is the size in training. Weights that were trained at another are tested at 224. */
static heed_status read_crop(json_t *settings, const char *path, crop_rule *crop,
                             heed_error *error) {
    const char *filter, *mode = "center";
    int channels, height, width;
    double share;
    TRY(json_doc_unpack(settings, path, error, "{s:[iii], s:s, s:F, s?s}", "input_size", &channels,
                        &height, &width, "interpolation", &filter, "crop_pct", &share, "crop_mode",
                        &mode));
    if (height != INPUT_SIDE || width != INPUT_SIDE)
        TRY(json_doc_unpack(settings, path, error, "{s?[iii], s?F}", "test_input_size", &channels,
                            &height, &width, "test_crop_pct", &share));
    const bool bicubic = strcmp(filter, "bicubic") == 0;
    if (height != INPUT_SIDE || width != INPUT_SIDE || strcmp(mode, "center") != 0 ||
        !(bicubic || strcmp(filter, "bilinear") == 0) || share < 0.25 || share > 1)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: asks for a %s %s crop of %d×%d, with a share of %g; heed takes a bilinear "
                    "or bicubic center crop of 224×224, with a share from 0.25 to 1",
                    path, filter, mode, height, width, share);
    *crop =
        (crop_rule){(size_t)floor(INPUT_SIDE / share), bicubic ? FILTER_BICUBIC : FILTER_BILINEAR};
    return HEED_OK;
}

/* timm has no word for Caffe's pixels, so `input_space` and `input_range` are those of the
 * pretrainedmodels package. A mean above 1 can only be on the scale of bytes. */
static heed_status read_levels(json_t *settings, const char *path, input_rule *input,
                               heed_error *error) {
    const char *space = NULL;
    double mean[RGB], deviation[RGB];
    TRY(json_doc_unpack(settings, path, error, "{s:[FFF], s:[FFF], s?s}", "mean", &mean[0],
                        &mean[1], &mean[2], "std", &deviation[0], &deviation[1], &deviation[2],
                        "input_space", &space));
    double black = 0, white = mean[0] > 1 ? UINT8_MAX : 1;
    TRY(json_doc_unpack(settings, path, error, "{s?[FF]}", "input_range", &black, &white));
    if (black != 0 || (white != 1 && white != UINT8_MAX))
        return FAIL(error, HEED_BAD_INPUT, "%s: its input_range is neither [0, 1] nor [0, 255]",
                    path);
    if (!space && mean[0] > 1 && mean[0] < mean[2]) /* in ImageNet, red has the largest mean */
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: its mean looks like Caffe's, which starts with blue; add \"input_space\": "
                    "\"BGR\", or \"RGB\" if it does not",
                    path);
    input->reversed = space && strcasecmp(space, "BGR") == 0;
    if (space && !input->reversed && strcasecmp(space, "RGB") != 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: its input_space is neither RGB nor BGR", path);
    input->white = (float)(UINT8_MAX / white);
    for (size_t channel = 0; channel < RGB; channel++) {
        input->mean[channel] = (float)mean[channel];
        input->deviation[channel] = (float)deviation[channel];
        if (input->deviation[channel] <= 0)
            return FAIL(error, HEED_BAD_INPUT, "%s: its std is not positive", path);
    }
    return HEED_OK;
}

/* Before timm 0.8, the settings stood at the top. */
heed_status config_follow(const model_config *config, input_rule *input, heed_error *error) {
    json_t *settings = json_object_get(config->document, "pretrained_cfg");
    if (!settings && json_object_get(config->document, "mean"))
        settings = config->document;
    if (!settings)
        return HEED_OK;
    const input_rule usual = *input;
    TRY(read_crop(settings, config->path.text, &input->crop, error));
    TRY(read_levels(settings, config->path.text, input, error));
    input_note_variant(input, &usual);
    return HEED_OK;
}
