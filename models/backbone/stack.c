#include "models/backbone/stack.h"

#include "engine/core/trace.h"
#include "engine/ops/pooling.h"
#include "engine/sched/jobs.h"
#include "engine/sched/replicas.h"

static size_t map_size(const stage_stack *stack, size_t stage) {
    return shape_count(network_map_shape(&stack->table, stage));
}

/* How many images collect at a stage's input. */
static size_t images_at(const stage_stack *stack, size_t stage) {
    return stage < stack->stages.end ? stack->table.design->family->stage_images[stage]
                                     : STACK_BATCH;
}

static size_t relu_mask_words_of(const layer_spec *spec) {
    return spec->shape.linear ? 0 : convolution_output_size(spec->shape) / WORD_BITS;
}

/* Loading */

heed_status stack_load(arena *owner, const weights_file *weights, stage_range stages,
                       const heed_runtime *runtime, stage_stack *stack, heed_error *error) {
    SCOPED_ARENA(scratch);
    *stack = (stage_stack){.table = weights->table, .stages = stages};
    TRY(kernels_open(owner, runtime->isa, &stack->kernels, error));
    TRY(topology_open(owner, runtime, &stack->topology, error));
    const size_t first = stack->table.stage_start[stages.first];
    const size_t end = stack->table.stage_start[stages.end];
    filter_bank filters[MAX_LAYERS];
    for (size_t layer = first; layer < end; layer++) {
        const layer_spec *spec = &stack->table.layers[layer];
        TRY(weights_read(&scratch, weights, layer, team_size(runtime), &filters[layer], error));
        stack->forward[layer] = convolution_create(owner, &stack->kernels, spec->shape);
        if (!stages.reversible)
            continue;
        stack->backward[layer] =
            convolution_create(owner, &stack->kernels, convolution_reverse(spec->shape));
        stack->relu_mask_start[layer] = stack->relu_mask_words;
        stack->relu_mask_words += relu_mask_words_of(spec);
    }
    TRY(arena_check(owner, error));

    /* The largest first; threads that run out of layers join those still being packed. */
#pragma omp parallel for num_threads(team_size(runtime)) schedule(dynamic)
    for (size_t turn = 0; turn < end - first; turn++) {
        SCOPED_SPAN(runtime, "pack weights");
        const size_t layer = end - 1 - turn;
        convolution_load(&stack->forward[layer], &filters[layer]);
        if (stages.reversible)
            convolution_load(&stack->backward[layer], &filters[layer]);
    }
    for (size_t layer = first; layer < end; layer++) {
        TRY(panels_replicate(owner, stack->topology, &stack->forward[layer].weights, error));
        if (stages.reversible)
            TRY(panels_replicate(owner, stack->topology, &stack->backward[layer].weights, error));
    }
    return HEED_OK;
}

static size_t scratch_size(const stage_stack *stack, size_t layer) {
    const layer_spec *spec = &stack->table.layers[layer];
    if (spec->paired)
        return convolution_pair_scratch_size(&stack->kernels, spec[0].shape, spec[1].shape);
    const convolution_shape other =
        stack->stages.reversible ? convolution_reverse(spec->shape) : spec->shape;
    return max_size(convolution_scratch_size(&stack->kernels, spec->shape),
                    convolution_scratch_size(&stack->kernels, other));
}

/* Where a layer's convolution leaves its result. It can pool 2×2 by itself, but keeps no ReLU mask.
 */
static map_slot first_output(const layer_spec *spec, bool marked) {
    return spec->pool_window > 2 || (spec->pool_window && marked) ? UNPOOLED : spec->out;
}

stack_workspace stack_workspace_create(arena *owner, const stage_stack *stack) {
    stack_workspace workspace = {0};
    size_t sizes[MAP_COUNT] = {0}, scratch = 0;
    for (size_t stage = stack->stages.first; stage <= stack->stages.end; stage++)
        workspace.stages[stage] =
            ARENA_NEW(owner, float, images_at(stack, stage) * map_size(stack, stage));
    for (size_t stage = stack->stages.first; stage < stack->stages.end; stage++)
        for (size_t layer = stack->table.stage_start[stage];
             layer < stack->table.stage_start[stage + 1]; layer++) {
            const layer_spec *spec = &stack->table.layers[layer];
            size_t *size =
                &sizes[spec->paired ? NO_MAP : first_output(spec, stack->stages.reversible)];
            *size = max_size(*size, images_at(stack, stage) * convolution_output_size(spec->shape));
            scratch = max_size(scratch, scratch_size(stack, layer));
        }
    for (map_slot slot = INNER_A; slot < MAP_COUNT; slot++)
        workspace.maps[slot] = ARENA_NEW(owner, float, sizes[slot]);
    workspace.scratch = ARENA_NEW(owner, float, scratch);
    return workspace;
}

/* Layers */

static pooled_maps unpooled_maps(const layer_spec *spec, size_t images) {
    return (pooled_maps){images, convolution_output_side(spec->shape), spec->shape.outputs};
}

void layer_forward(const kernel_set *kernels, const layer_spec *spec, convolution layer,
                   const stack_workspace *buffers, size_t images, uint64_t *relu_mask) {
    float *const *maps = buffers->maps;
    const bool pools_after = first_output(spec, relu_mask != NULL) == UNPOOLED;
    float *out = maps[first_output(spec, relu_mask != NULL)];
    layer.shape.pooled = spec->pool_window && !pools_after;
    convolution_run(kernels, &layer,
                    (convolution_maps){images, maps[spec->in], out, maps[spec->addend]},
                    buffers->scratch);
    if (pools_after)
        max_pool(kernels, unpooled_maps(spec, images), spec->pool_window, out, maps[spec->out],
                 relu_mask);
    else if (relu_mask)
        kernels->vector->make_relu_mask(out, images * relu_mask_words_of(spec), relu_mask);
}

static void layer_backward(const kernel_set *kernels, const layer_spec *spec,
                           const convolution *reverse, const stack_workspace *buffers,
                           size_t images, const uint64_t *relu_mask) {
    float *const *maps = buffers->maps;
    float *gradients = maps[first_output(spec, true)];
    if (spec->pool_window)
        max_unpool(kernels, unpooled_maps(spec, images), maps[spec->out], relu_mask, gradients);
    else
        kernels->vector->apply_relu_mask(gradients, images * relu_mask_words_of(spec), relu_mask,
                                         gradients);
    convolution_run(
        kernels, reverse,
        (convolution_maps){images, gradients, maps[spec->in], maps[spec->gradient_addend]},
        buffers->scratch);
}

/* A VGG's first stage, which takes one image at a time, and is never in a head. */
static void run_pair(const stage_stack *stack, size_t layer, const stack_workspace *buffers) {
    convolution second = stack->forward[layer + 1];
    second.shape.pooled = true;
    convolution_run_pair(&stack->kernels, &stack->forward[layer], &second, buffers->maps[STAGE_IN],
                         buffers->maps[STAGE_OUT], buffers->scratch);
}

/* Stages */

/* Where an image of the batch waits for a stage. */
static float *place_at(stack_batch batch, size_t stage, size_t image) {
    return batch.workspace->stages[stage] +
           image % images_at(batch.stack, stage) * map_size(batch.stack, stage);
}

static uint64_t *relu_mask_at(stack_batch batch, size_t layer, size_t image) {
    if (!batch.relu_mask)
        return NULL;
    return batch.relu_mask + batch.stack->relu_mask_start[layer] * STACK_BATCH +
           image * relu_mask_words_of(&batch.stack->table.layers[layer]);
}

/* Runs a stage, either way, on the images that pass it together with `image`. */
static void run_stage(stack_batch batch, size_t stage, size_t image, bool backward) {
    const stage_stack *stack = batch.stack;
    const size_t first = image - image % images_at(stack, stage);
    const size_t images = min_size(images_at(stack, stage), batch.images - first);
    const size_t start = stack->table.stage_start[stage], end = stack->table.stage_start[stage + 1];
    stack_workspace buffers = *batch.workspace;
    buffers.maps[STAGE_IN] = place_at(batch, stage, first);
    buffers.maps[STAGE_OUT] = place_at(batch, stage + 1, first);
    if (stack->table.layers[start].paired) {
        run_pair(stack, start, &buffers);
        return;
    }
    for (size_t step = 0; step < end - start; step++) {
        const size_t layer = backward ? end - 1 - step : start + step;
        const layer_spec *spec = &stack->table.layers[layer];
        uint64_t *relu_mask = relu_mask_at(batch, layer, first);
        if (backward)
            layer_backward(&stack->kernels, spec, &stack->backward[layer], &buffers, images,
                           relu_mask);
        else
            layer_forward(&stack->kernels, spec, stack->forward[layer], &buffers, images,
                          relu_mask);
    }
}

float *stack_input(stack_batch batch, size_t image) {
    return place_at(batch, batch.stack->stages.first, image);
}

float *stack_output(stack_batch batch) {
    return place_at(batch, batch.stack->stages.end, 0);
}

/* The image goes on until it reaches a stage that is waiting for more. */
void stack_advance(stack_batch batch, size_t image) {
    for (size_t stage = batch.stack->stages.first; stage < batch.stack->stages.end; stage++)
        if ((image + 1) % images_at(batch.stack, stage) == 0 || image + 1 == batch.images)
            run_stage(batch, stage, image, false);
}

/* An earlier image may have taken this one part of the way. */
const float *stack_backward(stack_batch batch, size_t image) {
    for (size_t stage = batch.stack->stages.end; stage-- > batch.stack->stages.first;)
        if (image % images_at(batch.stack, stage) == 0)
            run_stage(batch, stage, image, true);
    return stack_input(batch, image);
}
