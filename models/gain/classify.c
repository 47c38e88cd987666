/* heed_classify: the unpacked forward pass at a few images, or a packed trunk and head for many. */
#include "engine/core/arguments.h"
#include "engine/core/numbers.h"
#include "engine/core/progress.h"
#include "engine/sched/jobs.h"
#include "models/backbone/head.h"
#include "models/backbone/unpacked.h"
#include "models/gain/gain_file.h"

#include <heed/classify.h>

#include <math.h>
#include <string.h>

typedef struct {
    const heed_classify_options *options;
    weights_file weights;
    float *gain;
    buffer *stored;          /* each trunk job's features, in the cache's form */
    sparse_vector *features; /* (images), within those */
    size_t jobs, images_per_job;
    network_trunk trunk;
    trunk_workspace *workspaces;
    network_head head;
    head_pass *passes;
    float *logits; /* (images, 1000) */
    progress_meter meter;
} classifier;

static heed_status load_image(const classifier *work, size_t image, image_scratch *scratch,
                              input_pixels *pixels, heed_error *error) {
    const char *path = work->options->images[image];
    const resize_rule resize = {work->options->resize, work->weights.input.crop};
    SCOPED_BUFFER(file);
    TRY(file_read(path, MAX_IMAGE_BYTES, &file, error));
    const heed_status status =
        image_prepare((byte_span){file.data, file.size}, resize, scratch, pixels, error);
    return status == HEED_OK ? HEED_OK : FAIL(error, status, "%s: %s", path, error->message);
}

static heed_status run_trunk(void *state, size_t job, size_t worker, heed_error *error) {
    classifier *work = state;
    const size_t size = shape_count(work->trunk.shape);
    trunk_workspace *workspace = &work->workspaces[worker];
    const size_t first = job * work->images_per_job;
    const size_t count = min_size(work->images_per_job, work->options->image_count - first);
    for (size_t i = 0; i < count; i++)
        TRY(load_image(work, first + i, &workspace->decoding, &workspace->pixels[i], error));

    const float *features = trunk_run(&work->trunk, workspace, count);
    size_t starts[TRUNK_BATCH];
    buffer *stored = &work->stored[job];
    for (size_t i = 0; i < count; i++) {
        starts[i] = stored->size;
        TRY(cache_encode(features + i * size, size, stored, error));
    }
    for (size_t i = 0; i < count; i++)
        work->features[first + i] =
            cache_decode((uint8_t *)stored->data + starts[i], size / WORD_BITS);
    progress_add(&work->meter, count, (double)count);
    return HEED_OK;
}

static heed_status run_head(void *state, size_t job, size_t worker, heed_error *error) {
    (void)error;
    classifier *work = state;
    head_pass *pass = &work->passes[worker];
    const size_t first = job * HEAD_BATCH;
    const size_t count = min_size(HEAD_BATCH, work->options->image_count - first);
    head_forward(&work->head, pass, (head_batch){work->features + first, count, {work->gain}});
    for (size_t i = 0; i < count; i++)
        memcpy(work->logits + (first + i) * HEED_CLASS_COUNT, pass->logits[i],
               HEED_CLASS_COUNT * sizeof(float));
    return HEED_OK;
}

static heed_status compute_features(classifier *work, const heed_runtime *runtime,
                                    heed_error *error) {
    SCOPED_ARENA(scratch);
    TRY(trunk_load(&scratch, &work->weights, runtime, &work->trunk, error));
    TRY(trunk_workspaces(&scratch, &work->trunk, worker_count(runtime, work->jobs),
                         &work->workspaces, error));
    work->meter = progress_start(runtime, "classify", "images", (double)work->options->image_count);
    TRY(jobs_run(runtime, work->jobs, run_trunk, work, error));
    progress_finish(&work->meter);
    return HEED_OK;
}

/* The trunk is released before the head is loaded, which halves the memory. */
static heed_status classify_many(classifier *work, const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    const size_t count = work->options->image_count, batches = divide_up(count, HEAD_BATCH);
    work->images_per_job = min_size(TRUNK_BATCH, divide_up(count, (size_t)team_size(runtime)));
    work->jobs = divide_up(count, work->images_per_job);
    work->features = ARENA_NEW(&scratch, sparse_vector, count);
    TRY(buffers_create(&scratch, work->jobs, &work->stored, error));
    TRY(compute_features(work, runtime, error));
    TRY(head_load(&scratch, &work->weights, HEAD_FORWARD_ONLY, runtime, &work->head, error));
    TRY(head_passes(&scratch, &work->head, worker_count(runtime, batches), &work->passes, error));
    return jobs_run(runtime, batches, run_head, work, error);
}

static heed_status classify_few(classifier *work, const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    __attribute__((cleanup(image_scratch_release))) image_scratch decoding = {0};
    const heed_classify_options *options = work->options;
    input_pixels *pixels = ARENA_NEW(&scratch, input_pixels, options->image_count);
    TRY(arena_check(&scratch, error));
    for (size_t i = 0; i < options->image_count; i++)
        TRY(load_image(work, i, &decoding, &pixels[i], error));
    return unpacked_forward(&work->weights, pixels, options->image_count, work->gain, runtime,
                            work->logits, error);
}

heed_status heed_classify(const heed_classify_options *options, float *probabilities,
                          const heed_runtime *runtime, heed_error *error) {
    const size_t count = options->image_count;
    if (count == 0)
        return FAIL(error, HEED_BAD_ARGUMENT, "no images were given");
    TRY(runtime_check(runtime, error));
    TRY(resize_check(options->resize, error));
    for (size_t i = 0; i < count; i++) /* before any download, as is the place below */
        if (!path_exists(options->images[i]))
            return FAIL_ERRNO(error, options->images[i], "open");
    if (options->gain && !path_exists(options->gain))
        return FAIL_ERRNO(error, options->gain, "open");
    SCOPED_ARENA(scratch);
    classifier work = {.options = options, .logits = probabilities};
    network_place place;
    TRY(weights_find_place(options->model, options->place, &place, error));
    TRY(weights_open_at(&scratch, options->model, options->gain ? options->place : NULL, runtime,
                        &work.weights, error));
    if (options->gain) {
        work.gain = ARENA_NEW(&scratch, float, shape_count(place.shape));
        TRY(arena_check(&scratch, error));
        TRY(gain_read_for(options->gain, &work.weights, work.gain, error));
    }
    TRY((unpacked_forward_suits(&work.weights, count) ? classify_few
                                                      : classify_many)(&work, runtime, error));
    for (size_t i = 0; i < count; i++)
        if (!isfinite(softmax(probabilities + i * HEED_CLASS_COUNT)))
            return FAIL(error, HEED_BAD_INPUT, "%s: its values are too large: they overflow on %s",
                        options->gain ? options->gain : work.weights.path, options->images[i]);
    return HEED_OK;
}
