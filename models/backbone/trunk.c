#include "models/backbone/trunk.h"

#include "engine/jobs.h"
#include "engine/numbers.h"

/* How many images pass through each stage together. Early maps are large and their weights small,
 * so one image at a time stays in cache. Late maps have few tiles, and take more images to make a
 * pass over their weights worthwhile. Each count divides the next. */
static const size_t STAGE_IMAGES[TRUNK_STAGES] = {1, 1, 3, 6, TRUNK_BATCH};

/* How many images collect at a stage's output. */
static size_t images_after(size_t stage) {
    return stage + 1 < TRUNK_STAGES ? STAGE_IMAGES[stage + 1] : TRUNK_BATCH;
}

static void set_pixel_convention(vgg_trunk *trunk, weight_naming naming) {
    static const float TORCH_MEAN[] = {0.485f, 0.456f, 0.406f};
    static const float TORCH_DEVIATION[] = {0.229f, 0.224f, 0.225f};
    static const float KERAS_BGR_MEAN[] = {103.939f, 116.779f, 123.68f};
    for (size_t channel = 0; channel < RGB; channel++) {
        trunk->source_channel[channel] = naming == KERAS ? RGB - 1 - channel : channel;
        for (int level = 0; level <= UINT8_MAX; level++)
            trunk->levels[channel][level] =
                naming == KERAS
                    ? (float)level - KERAS_BGR_MEAN[channel]
                    : ((float)level / UINT8_MAX - TORCH_MEAN[channel]) / TORCH_DEVIATION[channel];
    }
}

heed_status trunk_load(arena *owner, const weights_file *weights, const heed_runtime *runtime,
                       vgg_trunk *trunk, heed_error *error) {
    TRY(kernels_open(owner, runtime->isa, &trunk->kernels, error));
    set_pixel_convention(trunk, weights->naming);
    SCOPED_ARENA(scratch);
    filter_bank filters[TRUNK_LAYERS];
    for (size_t layer = 0; layer < TRUNK_LAYERS; layer++) {
        TRY(weights_read(&scratch, weights, layer, team_size(runtime), &filters[layer], error));
        trunk->layers[layer] = convolution_create(owner, &trunk->kernels, VGG16[layer].shape);
    }
    TRY(arena_check(owner, error));

    /* The largest first; threads that run out of layers join those still being packed. */
#pragma omp parallel for num_threads(team_size(runtime)) schedule(dynamic)
    for (size_t rank = 1; rank <= TRUNK_LAYERS; rank++)
        convolution_load(&trunk->layers[TRUNK_LAYERS - rank], &filters[TRUNK_LAYERS - rank]);
    return HEED_OK;
}

static void release_decoding(void *workspace) {
    image_scratch_release(&((trunk_workspace *)workspace)->decoding);
}

static void allocate_workspace(arena *owner, const vgg_trunk *trunk, trunk_workspace *workspace) {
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

heed_status trunk_workspaces(arena *owner, const vgg_trunk *trunk, size_t count,
                             trunk_workspace **workspaces, heed_error *error) {
    *workspaces = ARENA_NEW(owner, trunk_workspace, count);
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < count; i++) {
        allocate_workspace(owner, trunk, &(*workspaces)[i]);
        TRY(arena_adopt(owner, &(*workspaces)[i], release_decoding, error));
    }
    return arena_check(owner, error);
}

static void normalise(const vgg_trunk *trunk, const input_pixels *pixels, float *out) {
    for (size_t y = 0; y < INPUT_SIDE; y++)
        for (size_t x = 0; x < INPUT_SIDE; x++)
            for (size_t channel = 0; channel < RGB; channel++)
                *out++ = trunk->levels[channel][pixels->at[y][x][trunk->source_channel[channel]]];
}

/* Runs one stage on `count` images, of which the first is `first` in the batch, and leaves them in
 * their place in the next stage's input. Returns the next stage's first layer. */
static const convolution *run_stage(const vgg_trunk *trunk, trunk_workspace *workspace,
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
const float *trunk_run(const vgg_trunk *trunk, trunk_workspace *workspace, size_t count) {
    for (size_t image = 0; image < count; image++) {
        normalise(trunk, &workspace->pixels[image], workspace->stages[0]);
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
