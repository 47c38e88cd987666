#include "models/backbone/extract/extract.h"

#include "io/cache/cache_writer.h"
#include "io/fs/checksum.h"
#include "io/fs/inputs.h"
#include "models/backbone/extract/fill.h"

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

static heed_status write_recipe(arena *owner, const heed_extract_options *options,
                                const stream_plan *plan, json_t **recipe, heed_error *error) {
    model_description model;
    TRY(describe_model(options, &model, error));
    const label_table *labels = plan->rules.labels;
    const checksum_text label_sum = checksum_format(labels ? labels->checksum : 0);
    return document_pack(owner, recipe, error, "{s:s, s:s*, s:s, s:s?, s:s?, s:O}", "model",
                         model.identity, "place", model.place, "resize", model.resize.text,
                         "labels", labels ? label_sum.text : NULL, "match", options->match,
                         "inputs", plan->inputs.description);
}

static heed_status check_skipped(const char *path, heed_error *error) {
    SCOPED_ARENA(scratch);
    feature_cache cache;
    TRY(cache_open(&scratch, path, &cache, error));
    const size_t skipped = cache.summary.skipped, total = skipped + cache.summary.images;
    if (100 * skipped > total)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: %zu of %zu images were skipped, which is more than 1%%; the cache of the "
                    "rest is finished, and its " CACHE_SKIPPED " gives the causes",
                    path, skipped, total);
    return HEED_OK;
}

heed_status extract_into(output_folder *folder, const heed_extract_options *options,
                         bool *was_current, heed_error *error) {
    SCOPED_ARENA(scratch);
    label_table labels;
    if (options->labels)
        TRY(labels_read(&scratch, options->labels, &labels, error));
    stream_plan plan = {.rules = {options->labels ? &labels : NULL, options->match},
                        .resize = options->resize};
    product cache = {.record = CACHE_RECORD, .files = {CACHE_INDEX, CACHE_FEATURES, CACHE_SKIPPED}};
    json_t *done;
    TRY(inputs_resolve(&scratch, options->inputs, options->input_count, folder->path, &plan.inputs,
                       error));
    TRY(write_recipe(&scratch, options, &plan, &cache.recipe, error));
    TRY(product_claim(&scratch, folder, &cache, &done, error));
    if (done) {
        TRY(cache_writer_tidy(folder, done, error));
        TRY(inputs_vouch(&plan.inputs, folder->path, error));
    }
    *was_current = done != NULL;
    if (!done && folder->policy == FOLDER_PREVIEW)
        return HEED_OK;
    if (!done)
        TRY(cache_fill(folder, &cache, options, plan, error));
    /* A study stops once, so that the causes are seen. Run again, it goes on with the rest. */
    return done && folder->policy != FOLDER_PROTECT ? HEED_OK : check_skipped(folder->path, error);
}

heed_status heed_extract(const heed_extract_options *options, heed_cache_summary *summary,
                         const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    network_place place;
    /* These fail before any folder is made. */
    if (options->input_count == 0)
        return FAIL(error, HEED_BAD_ARGUMENT, "no inputs were given");
    if (options->labels && !path_exists(options->labels))
        return FAIL_ERRNO(error, options->labels, "open");
    TRY(resize_check(options->resize, error));
    TRY(weights_find_place(options->model, options->place, &place, error));
    TRY(inputs_check(options->inputs, options->input_count, error));
    output_folder folder;
    bool was_current;
    TRY(folder_open(&scratch, options->out, FOLDER_PROTECT, runtime, &folder, error));
    TRY(extract_into(&folder, options, &was_current, error));
    feature_cache cache;
    TRY(cache_open(&scratch, options->out, &cache, error));
    *summary = cache.summary;
    return HEED_OK;
}
