/* Every layer of VGG16 on one thread, as the pipeline and the trainer run it. Arithmetic counts
 * what is really done: Winograd's products, and only the non-zero terms of a sparse one. Traffic
 * counts each weight and each activation once. */
#include "perf/bench.h"

#include "models/backbone/trunk.h"
#include "models/gain/loss.h"

typedef struct {
    const network_trunk *trunk;
    const convolution *layer;
    size_t images;
    float *in, *out, *scratch;
} convolution_case;

static heed_status run_convolution(void *state, heed_error *error) {
    (void)error;
    const convolution_case *test = state;
    convolution_run(&test->trunk->kernels, test->layer, test->in, test->images, test->out,
                    test->scratch);
    return HEED_OK;
}

static heed_status measure_trunk(bench *suite, const weights_file *weights, heed_error *error) {
    SCOPED_ARENA(scratch);
    network_trunk trunk;
    trunk_workspace *workspace;
    float *in = bench_floats(&scratch, convolution_output_size(VGG16[0].shape), 0.5);
    TRY(trunk_load(&scratch, weights, &suite->runtime, &trunk, error));
    TRY(trunk_workspaces(&scratch, &trunk, 1, &workspace, error));
    for (size_t index = 0, stage = 0; index < TRUNK_LAYERS; stage += VGG16[index++].shape.pooled) {
        const convolution *layer = &trunk.layers[index];
        const convolution_shape shape = layer->shape;
        convolution_case test = {
            &trunk, layer, STAGE_IMAGES[stage], in, workspace->between[0], workspace->scratch};
        const double pixels = (double)(test.images * shape.side * shape.side);
        const double weight_count = (double)(layer->weights.rows * layer->weights.columns);
        const double activations =
            pixels * (double)shape.inputs + (double)(test.images * convolution_output_size(shape));
        const double products = index == 0 ? pixels * (double)(layer_fan_in(0) * shape.outputs)
                                           : pixels / (TILE_SIDE * TILE_SIDE) * weight_count;
        TRY(bench_run(suite,
                      (bench_case){"layer", VGG16[index].names[KERAS], run_convolution, &test,
                                   (double)test.images, "images", 2 * products,
                                   (weight_count + activations) * sizeof(float)},
                      error));
    }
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
    gain_loss(&head, pass, &cache, (example_list){examples, HEAD_BATCH}, NULL, gradient);
    for (size_t layer = 0; layer < HEAD_LAYERS; layer++) {
        const product_case forward = {&head, &pass->inputs[layer], &head.layers[layer].forward};
        const product_case backward = {&head, &pass->slopes[layer], &head.layers[layer].backward};
        const product_case to_gain = {&head, &pass->features, forward.weights, pass};
        TRY(measure_product(suite, layer, "forward", forward, error));
        TRY(measure_product(suite, layer, "backward", layer > 0 ? backward : to_gain, error));
    }
    return HEED_OK;
}

heed_status measure_layers(bench *suite, heed_error *error) {
    SCOPED_ARENA(scratch);
    weights_file weights;
    TRY(weights_open(&scratch, NULL, &suite->runtime, &weights, error));
    TRY(measure_trunk(suite, &weights, error));
    return measure_head(suite, &weights, error);
}
