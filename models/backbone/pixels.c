#include "models/backbone/pixels.h"

#include "io/formats/document.h"
#include "io/fs/checksum.h"

#include <math.h>
#include <string.h>

input_rule torch_input(crop_rule crop) {
    return (input_rule){crop, false, UINT8_MAX, {0.485f, 0.456f, 0.406f}, {0.229f, 0.224f, 0.225f}};
}

input_rule keras_input(crop_rule crop) {
    return (input_rule){crop, true, 1, {103.939f, 116.779f, 123.68f}, {1, 1, 1}};
}

static heed_status read_config(json_t *config, const char *path, input_rule *input,
                               heed_error *error) {
    const char *filter, *mode = "center";
    int size[3];
    double share, mean[RGB], deviation[RGB];
    TRY(document_unpack(config, path, error, "{s:[iii], s:s, s:F, s?s, s:[FFF], s:[FFF]}",
                        "input_size", &size[0], &size[1], &size[2], "interpolation", &filter,
                        "crop_pct", &share, "crop_mode", &mode, "mean", &mean[0], &mean[1],
                        &mean[2], "std", &deviation[0], &deviation[1], &deviation[2]));
    const bool bicubic = strcmp(filter, "bicubic") == 0;
    if (size[1] != INPUT_SIDE || size[2] != INPUT_SIDE || strcmp(mode, "center") != 0 ||
        !(bicubic || strcmp(filter, "bilinear") == 0) || share < 0.25 || share > 1)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: asks for a %s %s crop of %d×%d, with a share of %g; heed takes a bilinear "
                    "or bicubic center crop of 224×224, with a share from 0.25 to 1",
                    path, filter, mode, size[1], size[2], share);
    input->crop =
        (crop_rule){(size_t)floor(INPUT_SIDE / share), bicubic ? FILTER_BICUBIC : FILTER_BILINEAR};
    for (size_t channel = 0; channel < RGB; channel++) {
        if (deviation[channel] <= 0)
            return FAIL(error, HEED_BAD_INPUT, "%s: its std is not positive", path);
        input->mean[channel] = (float)mean[channel];
        input->deviation[channel] = (float)deviation[channel];
    }
    return HEED_OK;
}

static uint64_t checksum_of(const input_rule *input) {
    const uint64_t crop = 2 * input->crop.short_side + input->crop.filter;
    return checksum(input->deviation, sizeof input->deviation,
                    checksum(input->mean, sizeof input->mean, crop));
}

heed_status input_follow_config(const char *weights, input_rule *input, heed_error *error) {
    SCOPED_ARENA(scratch);
    const file_path path = path_join(path_parent(weights).text, "config.json");
    if (!path_exists(path.text))
        return HEED_OK;
    json_t *document;
    TRY(document_read(&scratch, path.text, &document, error));
    json_t *config = json_object_get(document, "pretrained_cfg");
    if (!config)
        return HEED_OK;
    const uint64_t usual = checksum_of(input);
    TRY(read_config(config, path.text, input, error));
    if (checksum_of(input) != usual)
        memcpy(input->variant, checksum_format(checksum_of(input)).text, sizeof input->variant);
    return HEED_OK;
}

input_name input_describe(const input_rule *input, heed_resize mode) {
    input_name name;
    snprintf(name.text, sizeof name.text, "%s%s%s", heed_resize_names[mode],
             *input->variant ? "-" : "", input->variant);
    return name;
}

pixel_convention convention_of(const input_rule *input) {
    pixel_convention convention;
    for (size_t channel = 0; channel < RGB; channel++) {
        convention.source_channel[channel] = input->reversed ? RGB - 1 - channel : channel;
        for (int level = 0; level <= UINT8_MAX; level++)
            convention.levels[channel][level] =
                ((float)level / input->white - input->mean[channel]) / input->deviation[channel];
    }
    return convention;
}

void normalise_pixels(const pixel_convention *convention, const input_pixels *pixels, float *out) {
    for (size_t y = 0; y < INPUT_SIDE; y++)
        for (size_t x = 0; x < INPUT_SIDE; x++)
            for (size_t channel = 0; channel < RGB; channel++)
                *out++ =
                    convention
                        ->levels[channel][pixels->at[y][x][convention->source_channel[channel]]];
}
