#include "models/backbone/extract/key.h"

#include "io/fs/checksum.h"
#include "models/backbone/weights.h"

#include <string.h>
#include <unistd.h>

/* What a recipe says of the model. */
typedef struct {
    const char *identity, *place;
    input_name resize;
    checksum_text sum;
} model_description;

/* A named model is known by its name, so that a cache is found current without a download. */
static heed_status describe_model(const heed_extract_options *options, model_description *model,
                                  heed_error *error) {
    SCOPED_ARENA(scratch);
    network_place place;
    weights_file weights = {0};
    TRY(weights_find_place(options->model, options->place, &place, error));
    model->place = place_as_recorded(place);
    model->identity = options->model ? options->model : DEFAULT_MODEL;
    if (!weights_are_named(model->identity)) {
        TRY(weights_open(&scratch, options->model, &(heed_runtime){0}, &weights, error));
        TRY(checksum_file(weights.path, &model->sum, error));
        model->identity = model->sum.text;
    }
    model->resize = input_describe(&weights.input, options->resize);
    return HEED_OK;
}

/* By their text alone, since they may be gone; and in any order. */
static checksum_text checksum_paths(const heed_extract_options *options) {
    char here[PATH_MAX];
    const char *base = getcwd(here, sizeof here) ? here : ".";
    uint64_t sum = 0;
    for (size_t i = 0; i < options->input_count; i++) {
        const file_path path = path_simplify(path_join(base, options->inputs[i]).text);
        sum += checksum(path.text, strlen(path.text), 0);
    }
    return checksum_format(sum);
}

heed_status key_write(arena *owner, const heed_extract_options *options, const label_table *labels,
                      json_t **recipe, heed_error *error) {
    model_description model;
    TRY(describe_model(options, &model, error));
    const checksum_text label_sum = checksum_format(labels ? labels->checksum : 0);
    return json_doc_pack(owner, recipe, error, "{s:s, s:s*, s:s, s:s?, s:s?, s:i, s:s}", "model",
                         model.identity, "place", model.place, "resize", model.resize.text,
                         "labels", labels ? label_sum.text : NULL, "match", options->match,
                         "decoder", DECODER_VERSION, "paths", checksum_paths(options).text);
}

static bool differ_in(const json_t *a, const json_t *b, const char *key) {
    const json_t *first = json_object_get(a, key), *second = json_object_get(b, key);
    return (first || second) && !json_equal(first, second);
}

/* A key that is not listed here, whoever wrote it, is a setting. */
static key_change weight_of(const char *key) {
    if (strcmp(key, "paths") == 0)
        return KEY_MOVED;
    return strcmp(key, "inputs") == 0 || strcmp(key, "decoder") == 0 ? KEY_IMAGES : KEY_SETTINGS;
}

key_change key_compare(const json_t *old, const json_t *wanted, const char **what) {
    const json_t *recipes[] = {wanted, old};
    key_change greatest = KEY_SAME;
    const char *key;
    json_t *value;
    for (size_t i = 0; i < COUNT_OF(recipes); i++)
        json_object_foreach ((json_t *)recipes[i], key, value)
            if (weight_of(key) > greatest && differ_in(old, wanted, key)) {
                greatest = weight_of(key);
                *what = key;
            }
    return greatest;
}

bool key_asks_the_same(const json_t *old, const json_t *wanted) {
    return key_compare(old, wanted, &(const char *){0}) < KEY_SETTINGS &&
           !differ_in(old, wanted, "paths");
}
