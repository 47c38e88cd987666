/* The layers of VGG16 and ResNet-50 on one thread, as the pipeline and the trainer run it.
 * Arithmetic counts what is really done: Winograd's products, and only the non-zero terms of a
 * sparse one. Traffic counts each weight and each activation once. */
#include "perf/bench/bench.h"

#include "models/backbone/trunk.h"
#include "models/gain/train/loss.h"

#include <string.h>

typedef struct {
    const kernel_set *kernels;
    convolution layer;
    convolution_maps maps;
    float *scratch;
} convolution_case;

static heed_status run_convolution(void *state, heed_error *error) {
    (void)error;
    const convolution_case *test = state;
    convolution_run(test->kernels, &test->layer, test->maps, test->scratch);
    return HEED_OK;
}

static heed_status measure_convolution(bench *suite, const stage_stack *stack, size_t index,
                                       size_t images, heed_error *error) {
    SCOPED_ARENA(scratch);
    const layer_spec *spec = &stack->table.layers[index];
    convolution_case test = {&stack->kernels, stack->forward[index]};
    test.layer.shape.pooled = spec->pool_window == 2;
    const convolution_shape shape = test.layer.shape;
    const size_t in = images * shape.side * shape.side * shape.inputs;
    const size_t out = images * convolution_output_size(shape);
    test.maps = (convolution_maps){images, bench_floats(&scratch, in, 0.5),
                                   ARENA_NEW(&scratch, float, out)};
    test.maps.addend = spec->addend ? test.maps.out : NULL;
    test.scratch = ARENA_NEW(&scratch, float, convolution_scratch_size(test.kernels, shape));
    TRY(arena_check(&scratch, error));

    const size_t weights = test.layer.weights.rows * test.layer.weights.columns;
    const bool direct = weights == layer_fan_in(spec) * shape.outputs;
    const size_t pixels = convolution_output_side(shape) * convolution_output_side(shape);
    const size_t products =
        direct ? pixels * weights
               : pixels / TILE_PIXELS * PATCH_POINTS * shape.inputs * shape.outputs;
    const char *name = spec->names[*spec->names[KERAS] ? KERAS : TIMM];
    return bench_run(suite,
                     (bench_case){"layer", name, run_convolution, &test, (double)images, "images",
                                  (double)(2 * images * products),
                                  (double)((weights + in + out) * sizeof(float))},
                     error);
}

/* A residual stage's later blocks repeat the shapes of its first two. */
static bool is_repeat(const network_table *table, size_t index) {
    const convolution_shape own = table->layers[index].shape;
    for (const layer_spec *other = table->layers; other < table->layers + index; other++)
        if (*other->norm && other->shape.linear == own.linear &&
            memcmp(&other->shape, &own, offsetof(convolution_shape, linear)) == 0)
            return true;
    return false;
}

static heed_status measure_trunk(bench *suite, const char *model, heed_error *error) {
    SCOPED_ARENA(scratch);
    weights_file weights;
    network_trunk trunk;
    TRY(weights_open(&scratch, model, &suite->runtime, &weights, error));
    TRY(trunk_load(&scratch, &weights, &suite->runtime, &trunk, error));
    const network_table *table = &weights.table;
    for (size_t stage = 0; stage < STAGE_COUNT; stage++)
        for (size_t index = table->stage_start[stage]; index < table->stage_start[stage + 1];
             index++)
            if (!is_repeat(table, index))
                TRY(measure_convolution(suite, &trunk.stack, index,
                                        table->design->family->stage_images[stage], error));
    return HEED_OK;
}

typedef struct {
    const network_head *head;
    const sparse_matrix *in;
    const panel_matrix *weights;
    const head_pass *pass; /* only for the gain's gradient */
} product_case;

static heed_status run_product(void *state, heed_error *error) {
    (void)error;
    const product_case *test = state;
    dense_strip out;
    for (size_t strip = 0; strip * STRIP_COLUMNS < test->weights->columns; strip++)
        sparse_multiply(&test->head->kernels, test->in, test->weights, NULL, strip, &out);
    return HEED_OK;
}

static heed_status run_gain_gradient(void *state, heed_error *error) {
    (void)error;
    const product_case *test = state;
    float gradient[FEATURE_COUNT] = {0};
    head_gain_gradient(test->head, test->pass, gradient);
    return HEED_OK;
}

static heed_status measure_product(bench *suite, size_t layer, const char *direction,
                                   product_case test, heed_error *error) {
    const double terms = (double)sparse_count(test.in->masks, test.in->words * HEAD_BATCH);
    const double rows = (double)test.weights->rows, columns = (double)test.weights->columns;
    const file_path name =
        path_format("fc%zu %s, density %.2f", 6 + layer, direction, terms / rows / HEAD_BATCH);
    return bench_run(suite,
                     (bench_case){"layer", name.text, test.pass ? run_gain_gradient : run_product,
                                  &test, HEAD_BATCH, "examples", 2 * terms * columns,
                                  (rows * columns + terms + HEAD_BATCH * columns) * sizeof(float)},
                     error);
}

/* One real training step leaves every layer's operands in the pass. */
static heed_status measure_head(bench *suite, const weights_file *weights, heed_error *error) {
    SCOPED_ARENA(scratch);
    network_head head;
    head_pass *pass;
    feature_cache cache;
    TRY(cache_open(&scratch, "photos", &cache, error));
    TRY(head_load(&scratch, weights, HEAD_TRAINABLE, &suite->runtime, &head, error));
    TRY(head_passes(&scratch, &head, 1, &pass, error));
    uint32_t examples[HEAD_BATCH];
    float gradient[FEATURE_COUNT];
    for (size_t row = 0; row < HEAD_BATCH; row++)
        examples[row] = (uint32_t)(row % cache.summary.images);
    gain_loss(&head, pass, &cache, NULL, (example_list){examples, HEAD_BATCH}, NULL, gradient);
    for (size_t layer = 0; layer < head.layer_count; layer++) {
        const product_case forward = {&head, &pass->inputs[layer], &head.layers[layer].forward};
        const product_case backward = {&head, &pass->gradients[layer],
                                       &head.layers[layer].backward};
        const product_case to_gain = {&head, forward.in, forward.weights, pass};
        TRY(measure_product(suite, layer, "forward", forward, error));
        TRY(measure_product(suite, layer, "backward", layer > 0 ? backward : to_gain, error));
    }
    return HEED_OK;
}

heed_status measure_layers(bench *suite, heed_error *error) {
    SCOPED_ARENA(scratch);
    weights_file weights;
    TRY(weights_open(&scratch, NULL, &suite->runtime, &weights, error));
    TRY(measure_trunk(suite, "vgg16", error));
    TRY(measure_trunk(suite, "resnet50", error));
    return measure_head(suite, &weights, error);
}
