#include "models/backbone/trunk.h"

#include "engine/jobs.h"
#include "engine/numbers.h"
#include "engine/trace.h"

/* How many images collect at a stage's output. */
static size_t images_after(size_t stage) {
    return stage + 1 < TRUNK_STAGES ? STAGE_IMAGES[stage + 1] : TRUNK_BATCH;
}

heed_status trunk_load(arena *owner, const weights_file *weights, const heed_runtime *runtime,
                       network_trunk *trunk, heed_error *error) {
    TRY(kernels_open(owner, runtime->isa, &trunk->kernels, error));
    trunk->convention = convention_of(weights->naming);
    trunk->shape = FEATURE_SHAPE;
    SCOPED_ARENA(scratch);
    filter_bank filters[TRUNK_LAYERS];
    for (size_t layer = 0; layer < TRUNK_LAYERS; layer++) {
        TRY(weights_read(&scratch, weights, layer, team_size(runtime), &filters[layer], error));
        trunk->layers[layer] = convolution_create(owner, &trunk->kernels, VGG16[layer].shape);
    }
    TRY(arena_check(owner, error));

    /* The largest first; threads that run out of layers join those still being packed. */
#pragma omp parallel for num_threads(team_size(runtime)) schedule(dynamic)
    for (size_t rank = 1; rank <= TRUNK_LAYERS; rank++) {
        SCOPED_SPAN(runtime, "pack weights");
        convolution_load(&trunk->layers[TRUNK_LAYERS - rank], &filters[TRUNK_LAYERS - rank]);
    }
    return HEED_OK;
}

static void release_decoding(void *workspace) {
    image_scratch_release(&((trunk_workspace *)workspace)->decoding);
}

static void allocate_workspace(arena *owner, const network_trunk *trunk,
                               trunk_workspace *workspace) {
    size_t between[2] = {0}, scratch = 0;
    workspace->pixels = ARENA_NEW(owner, input_pixels, TRUNK_BATCH);
    workspace->stages[0] = ARENA_NEW(owner, float, sizeof(input_pixels));
    for (size_t layer = 0, stage = 0, step = 0; layer < TRUNK_LAYERS; layer++) {
        const convolution_shape shape = VGG16[layer].shape;
        const size_t size = convolution_output_size(shape);
        scratch = max_size(scratch, convolution_scratch_size(&trunk->kernels, shape));
        if (shape.pooled) {
            workspace->stages[stage + 1] = ARENA_NEW(owner, float, images_after(stage) * size);
            stage++;
            step = 0;
        } else {
            between[step % 2] = max_size(between[step % 2], STAGE_IMAGES[stage] * size);
            step++;
        }
    }
    workspace->between[0] = ARENA_NEW(owner, float, between[0]);
    workspace->between[1] = ARENA_NEW(owner, float, between[1]);
    workspace->scratch = ARENA_NEW(owner, float, scratch);
}

heed_status trunk_workspaces(arena *owner, const network_trunk *trunk, size_t count,
                             trunk_workspace **workspaces, heed_error *error) {
    *workspaces = ARENA_NEW(owner, trunk_workspace, count);
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < count; i++) {
        allocate_workspace(owner, trunk, &(*workspaces)[i]);
        TRY(arena_adopt(owner, &(*workspaces)[i], release_decoding, error));
    }
    return arena_check(owner, error);
}

heed_status trunk_prepare(const network_trunk *trunk, byte_span file, heed_resize resize,
                          image_scratch *scratch, input_pixels *pixels, heed_error *error) {
    (void)trunk;
    return image_prepare(file, resize, scratch, pixels, error);
}

/* Runs one stage on `count` images, of which the first is `first` in the batch, and leaves them in
 * their place in the next stage's input. Returns the next stage's first layer. */
static const convolution *run_stage(const network_trunk *trunk, trunk_workspace *workspace,
                                    size_t stage, const convolution *layer, size_t first,
                                    size_t count) {
    const float *in = workspace->stages[stage];
    for (size_t step = 0; !layer->shape.pooled; step++, layer++) {
        float *out = workspace->between[step % 2];
        convolution_run(&trunk->kernels, layer, in, count, out, workspace->scratch);
        in = out;
    }
    const size_t place = first % images_after(stage);
    float *out = workspace->stages[stage + 1] + place * convolution_output_size(layer->shape);
    convolution_run(&trunk->kernels, layer, in, count, out, workspace->scratch);
    return layer + 1;
}

/* Depth first: each image goes on until it reaches a stage that is waiting for more. */
const float *trunk_run(const network_trunk *trunk, trunk_workspace *workspace, size_t count) {
    for (size_t image = 0; image < count; image++) {
        normalise_pixels(&trunk->convention, &workspace->pixels[image], workspace->stages[0]);
        const convolution *layer = trunk->layers;
        for (size_t stage = 0; stage < TRUNK_STAGES; stage++) {
            const size_t waiting = image % STAGE_IMAGES[stage] + 1;
            if (waiting < STAGE_IMAGES[stage] && image + 1 < count)
                break;
            layer = run_stage(trunk, workspace, stage, layer, image + 1 - waiting, waiting);
        }
    }
    return workspace->stages[TRUNK_STAGES];
}
