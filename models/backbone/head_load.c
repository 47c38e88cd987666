/* Packing the head's weights, and allocating what a batch needs. */
#include "models/backbone/head.h"

#include "engine/jobs.h"
#include "engine/trace.h"

#include <string.h>

/* heed orders inputs by position and then channel. Reading the file in its own order, and placing
 * each row, keeps the reads sequential. */
static void find_row_order(size_t layer, const filter_bank *filters, uint32_t *order) {
    const size_t channels = VGG16[TRUNK_LAYERS + layer].shape.inputs;
    const size_t step = min_size(filters->input_stride, filters->tap_stride);
    for (size_t row = 0; row < head_inputs(layer); row++)
        order[(row / channels * filters->tap_stride + row % channels * filters->input_stride) /
              step] = (uint32_t)row;
}

static heed_status load_forward(arena *owner, const weights_file *weights, size_t layer,
                                network_head *head, heed_error *error) {
    SCOPED_ARENA(scratch);
    filter_bank filters;
    TRY(weights_read(&scratch, weights, TRUNK_LAYERS + layer, team_size(head->runtime), &filters,
                     error));
    uint32_t *order = ARENA_NEW(&scratch, uint32_t, head_inputs(layer));
    panel_matrix *forward = &head->layers[layer].forward;
    *forward = panels_create(owner, head_inputs(layer), head_outputs(layer),
                             head->kernels.vector->sparse_width);
    head->layers[layer].bias = ARENA_NEW(owner, float, head_outputs(layer));
    TRY(arena_check(&scratch, error));
    TRY(arena_check(owner, error));

    memcpy(head->layers[layer].bias, filters.bias, head_outputs(layer) * sizeof(float));
    find_row_order(layer, &filters, order);
    const strided_matrix source = {
        filters.weights, min_size(filters.input_stride, filters.tap_stride), filters.output_stride};
#pragma omp parallel for num_threads(team_size(head->runtime))
    for (size_t panel = 0; panel < panels_count(forward); panel++) {
        SCOPED_SPAN(head->runtime, "pack weights");
        panels_fill(forward, panel, source, order);
    }
    return HEED_OK;
}

static heed_status load_backward(arena *owner, size_t layer, network_head *head,
                                 heed_error *error) {
    const panel_matrix *forward = &head->layers[layer].forward;
    panel_matrix *backward = &head->layers[layer].backward;
    *backward = panels_create(owner, forward->columns, forward->rows, forward->width);
    TRY(arena_check(owner, error));
#pragma omp parallel for num_threads(team_size(head->runtime))
    for (size_t panel = 0; panel < panels_count(backward); panel++) {
        SCOPED_SPAN(head->runtime, "pack weights");
        panels_fill_transposed(backward, panel, forward);
    }
    return HEED_OK;
}

heed_status head_load(arena *owner, const weights_file *weights, head_use use,
                      const heed_runtime *runtime, network_head *head, heed_error *error) {
    *head = (network_head){.runtime = runtime, .use = use};
    TRY(kernels_open(owner, runtime->isa, &head->kernels, error));
    for (size_t layer = 0; layer < HEAD_LAYERS; layer++) {
        TRY(load_forward(owner, weights, layer, head, error));
        if (use == HEAD_TRAINABLE && layer > 0)
            TRY(load_backward(owner, layer, head, error));
    }
    return HEED_OK;
}

heed_status head_passes(arena *owner, const network_head *head, size_t count, head_pass **passes,
                        heed_error *error) {
    *passes = ARENA_NEW(owner, head_pass, count);
    TRY(arena_check(owner, error));
    for (head_pass *pass = *passes; pass < *passes + count; pass++) {
        pass->logits = arena_allocate(owner, HEAD_BATCH, sizeof *pass->logits);
        for (size_t layer = 0; layer < HEAD_LAYERS; layer++)
            pass->inputs[layer] = sparse_create(owner, head_inputs(layer));
        if (head->use != HEAD_TRAINABLE)
            continue;
        pass->features = sparse_create(owner, FEATURE_COUNT);
        pass->fc6_slopes =
            panels_create(owner, HEAD_BATCH, HIDDEN_UNITS, head->kernels.vector->sparse_width);
        for (size_t layer = 1; layer < HEAD_LAYERS; layer++)
            pass->slopes[layer] = sparse_create(owner, head_outputs(layer));
    }
    return arena_check(owner, error);
}
