/* Packing the head's weights, and allocating what a batch needs. */
#include "models/backbone/head.h"

#include "engine/core/trace.h"
#include "engine/sched/jobs.h"
#include "engine/sched/replicas.h"

#include <string.h>

/* heed orders inputs by position and then channel. Reading the file in its own order, and placing
 * each row, keeps the reads sequential. */
static void find_row_order(const layer_spec *spec, const filter_bank *filters, uint32_t *order) {
    const size_t channels = spec->shape.inputs;
    const size_t step = min_size(filters->input_stride, filters->tap_stride);
    for (size_t row = 0; row < layer_fan_in(spec); row++)
        order[(row / channels * filters->tap_stride + row % channels * filters->input_stride) /
              step] = (uint32_t)row;
}

static heed_status load_forward(arena *owner, const weights_file *weights, size_t layer,
                                network_head *head, heed_error *error) {
    SCOPED_ARENA(scratch);
    const size_t index = weights->table.stage_start[STAGE_COUNT] + layer;
    const layer_spec *spec = &weights->table.layers[index];
    filter_bank filters;
    TRY(weights_read(&scratch, weights, index, team_size(head->runtime), &filters, error));
    uint32_t *order = ARENA_NEW(&scratch, uint32_t, layer_fan_in(spec));
    panel_matrix *forward = &head->layers[layer].forward;
    *forward = panels_create(owner, layer_fan_in(spec), spec->shape.outputs,
                             head->kernels.vector->sparse_width);
    head->layers[layer].bias = ARENA_NEW(owner, float, spec->shape.outputs);
    TRY(arena_check(&scratch, error));
    TRY(arena_check(owner, error));

    memcpy(head->layers[layer].bias, filters.bias, spec->shape.outputs * sizeof(float));
    find_row_order(spec, &filters, order);
    const strided_matrix source = {
        filters.weights, min_size(filters.input_stride, filters.tap_stride), filters.output_stride};
#pragma omp parallel for num_threads(team_size(head->runtime))
    for (size_t panel = 0; panel < panels_count(forward); panel++) {
        SCOPED_SPAN(head->runtime, "pack weights");
        panels_fill(forward, panel, source, order);
    }
    return panels_replicate(owner, head->stack.topology, forward, error);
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
    return panels_replicate(owner, head->stack.topology, backward, error);
}

heed_status head_load(arena *owner, const weights_file *weights, head_use use,
                      const heed_runtime *runtime, network_head *head, heed_error *error) {
    const network_table *table = &weights->table;
    *head = (network_head){.runtime = runtime,
                           .model = arena_printf(owner, "%s", weights->model),
                           .use = use,
                           .shape = weights->place.shape,
                           .reads_z = weights->place.last && !table->design->family->residual,
                           .layer_count = table->layer_count - table->stage_start[STAGE_COUNT]};
    const stage_range stages = {weights->place.stages, STAGE_COUNT, use == HEAD_TRAINABLE};
    TRY(stack_load(owner, weights, stages, runtime, &head->stack, error));
    head->kernels = head->stack.kernels;
    for (size_t layer = 0; layer < head->layer_count; layer++) {
        TRY(load_forward(owner, weights, layer, head, error));
        if (use == HEAD_TRAINABLE && (layer > 0 || !head->reads_z))
            TRY(load_backward(owner, layer, head, error));
    }
    return HEED_OK;
}

static void allocate_backward(arena *owner, const network_head *head, head_pass *pass) {
    const size_t count = shape_count(head->shape), groups = divide_up(HEAD_BATCH, STACK_BATCH);
    for (size_t layer = head->reads_z ? 1 : 0; layer < head->layer_count; layer++)
        pass->gradients[layer] = sparse_create(owner, head->layers[layer].forward.columns);
    if (head->reads_z) {
        const panel_matrix *fc6 = &head->layers[0].forward;
        pass->fc6_gradients = panels_create(owner, HEAD_BATCH, fc6->columns, fc6->width);
    } else {
        pass->relu_mask =
            ARENA_NEW(owner, uint64_t, groups * STACK_BATCH * head->stack.relu_mask_words);
        pass->group_gradients = arena_allocate(owner, groups, count * sizeof(float));
    }
}

heed_status head_passes(arena *owner, const network_head *head, size_t count, head_pass **passes,
                        heed_error *error) {
    const size_t threads = head->reads_z ? 0 : (size_t)team_size(head->runtime);
    stack_workspace *workspaces = ARENA_NEW(owner, stack_workspace, threads);
    *passes = ARENA_NEW(owner, head_pass, count);
    TRY(arena_check(owner, error));
    for (size_t thread = 0; thread < threads; thread++)
        workspaces[thread] = stack_workspace_create(owner, &head->stack);
    for (head_pass *pass = *passes; pass < *passes + count; pass++) {
        pass->workspaces = workspaces;
        pass->logits = arena_allocate(owner, HEAD_BATCH, sizeof *pass->logits);
        for (size_t layer = 0; layer < head->layer_count; layer++)
            pass->inputs[layer] = sparse_create(owner, head->layers[layer].forward.rows);
        if (!head->reads_z)
            pass->top = ARENA_NEW(owner, float, HEAD_BATCH * head->layers[0].forward.rows);
        if (head->use == HEAD_TRAINABLE)
            allocate_backward(owner, head, pass);
    }
    return arena_check(owner, error);
}
