#include "models/gain/study/traffic.h"

/* With this many channels, a block of Winograd's points is too large to stay in the cache. */
enum { WIDE = 256, WRITTEN_AND_READ = 3 };

static double floats_of(const panel_matrix *weights) {
    return (double)(weights->rows * weights->columns);
}

static double floats_an_image(const convolution *layer, size_t images_together) {
    const convolution_shape shape = layer->shape;
    const bool spills = shape.filter_side == 3 && shape.stride == 1 && shape.outputs >= WIDE;
    const size_t tiles = shape.side / TILE_SIDE * (shape.side / TILE_SIDE);
    const size_t points = spills ? tiles * PATCH_POINTS * (shape.inputs + shape.outputs) : 0;
    return floats_of(&layer->weights) / (double)images_together +
           WRITTEN_AND_READ * (double)(points + convolution_output_size(shape));
}

double stack_traffic(const stage_stack *stack) {
    const network_table *table = &stack->table;
    double floats = 0;
    for (size_t stage = stack->stages.first; stage < stack->stages.end; stage++)
        for (size_t i = table->stage_start[stage]; i < table->stage_start[stage + 1]; i++)
            if (!table->layers[i].paired)
                floats +=
                    floats_an_image(&stack->forward[i], table->design->family->stage_images[stage]);
    return STACK_BATCH * floats * sizeof(float);
}

double head_traffic(const network_head *head) {
    double bytes = stack_traffic(&head->stack) * HEAD_BATCH / STACK_BATCH;
    for (size_t layer = 0; layer < head->layer_count; layer++)
        bytes += floats_of(&head->layers[layer].forward) * sizeof(float);
    return bytes;
}
