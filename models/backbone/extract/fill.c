#include "models/backbone/extract/fill.h"

#include "io/fs/checksum.h"
#include "models/assist.h"

#include <string.h>

typedef struct {
    output_folder folder;
    const char *model, *place, *labels;
    stream_plan plan;
    weights_file weights;
    checksum_text sum; /* of the weights */
    input_name resize;
    network_trunk trunk;
    cache_writer writer;
    _Atomic bool bare_numbers;
} cache_filler;

static heed_status pass_paths(arena *owner, const heed_runtime *runtime, input_list *inputs,
                              heed_error *error) {
    RANKS_PASS(runtime, inputs->count);
    RANKS_PASS(runtime, inputs->bytes);
    const char **paths = ARENA_NEW(owner, const char *, inputs->count);
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < inputs->count; i++) {
        paths[i] = rank_leads(runtime) ? inputs->paths[i] : NULL;
        TRY(ranks_pass_text(owner, runtime, &paths[i], error));
    }
    inputs->paths = paths;
    return HEED_OK;
}

static heed_status pass_settings(arena *owner, cache_filler *work, heed_error *error) {
    const heed_runtime *runtime = work->folder.runtime;
    const char **texts[] = {&work->folder.path, &work->model, &work->place, &work->labels,
                            &work->plan.rules.match};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        TRY(ranks_pass_text(owner, runtime, texts[i], error));
    RANKS_PASS(runtime, work->plan.resize);
    RANKS_PASS(runtime, work->sum);
    return pass_paths(owner, runtime, &work->plan.inputs, error);
}

static heed_status open_weights(arena *owner, cache_filler *work, checksum_text *sum,
                                heed_error *error) {
    TRY(weights_open_at(owner, work->model, work->place, work->folder.runtime, &work->weights,
                        error));
    return checksum_file(work->weights.path, sum, error);
}

static heed_status stream_images(cache_filler *work, heed_error *error) {
    work->plan.writer = &work->writer;
    work->plan.rules.bare_numbers = &work->bare_numbers;
    TRY(stream_features(&work->plan, work->folder.runtime, error));
    uint32_t seen = work->bare_numbers;
    TRY(ranks_sum(work->folder.runtime, &seen, 1, error));
    work->bare_numbers = seen > 0;
    return HEED_OK;
}

static heed_status finish(cache_filler *work, const product *cache, heed_error *error) {
    if (work->bare_numbers) {
        bool present[HEED_CLASS_COUNT] = {0};
        listing_labels(work->writer.listing, present);
        TRY(labeller_check_numbers(work->plan.inputs.paths[0], present, error));
    }
    return cache_writer_finish(&work->writer, cache, error);
}

static heed_status take_share(arena *owner, cache_filler *work, heed_error *error) {
    const heed_runtime *runtime = work->folder.runtime;
    const weights_file *weights = &work->weights;
    work->resize = input_describe(&weights->input, work->plan.resize);
    const feature_origin origin = {weights->model, work->sum.text, work->resize.text,
                                   place_as_recorded(weights->place)};
    TRY(trunk_load(owner, weights, runtime, &work->trunk, error));
    TRY(cache_writer_open(owner, &work->folder, origin, work->trunk.shape, &work->writer, error));
    work->plan.trunk = &work->trunk;
    TRY(stream_images(work, error));
    TRY(cache_writer_collect(owner, &work->writer, error));
    ranks_dismiss(runtime);
    return HEED_OK;
}

heed_status cache_fill(const output_folder *folder, const product *cache,
                       const heed_extract_options *options, stream_plan plan, heed_error *error) {
    SCOPED_ARENA(scratch);
    heed_runtime runtime = *folder->runtime;
    if (plan.inputs.piped) /* only this rank can read it */
        runtime.ranks = NULL;
    cache_filler work = {*folder, options->model, options->place, options->labels, plan};
    work.folder.runtime = &runtime;
    TRY(open_weights(&scratch, &work, &work.sum, error));
    TRY(ranks_begin_stage(&runtime, SHARE_EXTRACTION, error));
    TRY(pass_settings(&scratch, &work, error));
    TRY(take_share(&scratch, &work, error));
    return finish(&work, cache, error);
}

heed_status cache_confirm(const output_folder *folder, const product *cache, stream_plan plan,
                          heed_error *error) {
    SCOPED_ARENA(scratch);
    heed_runtime runtime = *folder->runtime;
    runtime.ranks = NULL;
    if (folder->policy == FOLDER_PREVIEW)
        runtime.on_notice = NULL, runtime.on_progress = NULL;
    cache_filler work = {*folder, .plan = plan};
    work.folder.runtime = &runtime;
    feature_cache standing;
    TRY(cache_open(&scratch, folder->path, &standing, error));
    TRY(cache_writer_open_to_compare(&scratch, &work.folder, &standing, &work.writer, error));
    TRY(stream_images(&work, error));
    return finish(&work, cache, error);
}

heed_status assist_extraction(const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    cache_filler work = {.folder.runtime = runtime};
    checksum_text own;
    label_table labels;
    TRY(pass_settings(&scratch, &work, error));
    TRY(open_weights(&scratch, &work, &own, error));
    if (strcmp(own.text, work.sum.text) != 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: differs from the weights that rank 0 has",
                    work.weights.path);
    if (work.labels) {
        TRY(labels_read(&scratch, work.labels, &labels, error));
        work.plan.rules.labels = &labels;
    }
    return take_share(&scratch, &work, error);
}
