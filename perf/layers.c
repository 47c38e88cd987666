/* Every layer of VGG16 on one thread, as the pipeline and the trainer run it. Arithmetic counts
 * what is really done: Winograd's products, and only the non-zero terms of a sparse one. Traffic
 * counts each weight and each activation once. */
#include "perf/bench.h"

#include "models/backbone/trunk.h"
#include "models/gain/loss.h"

typedef struct {
    const vgg_trunk *trunk;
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
    vgg_trunk trunk;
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
    const kernel_set *kernels;
    const sparse_matrix *in;
    const panel_matrix *weights;
} product_case;

static heed_status run_product(void *state, heed_error *error) {
    (void)error;
    const product_case *test = state;
    dense_strip out;
    for (size_t strip = 0; strip * STRIP_COLUMNS < test->weights->columns; strip++)
        sparse_multiply(test->kernels, test->in, test->weights, NULL, strip, &out);
    return HEED_OK;
}

static heed_status measure_product(bench *suite, const char *name, product_case test,
                                   heed_error *error) {
    const double terms = (double)sparse_count(test.in->masks, test.in->words * HEAD_BATCH);
    const double rows = (double)test.weights->rows, columns = (double)test.weights->columns;
    return bench_run(
        suite,
        (bench_case){"layer", path_format("%s, density %.2f", name, terms / rows / HEAD_BATCH).text,
                     run_product, &test, HEAD_BATCH, "examples", 2 * terms * columns,
                     (rows * columns + terms + HEAD_BATCH * columns) * sizeof(float)},
        error);
}

/* One real training step leaves every layer's operands in the pass. */
static heed_status measure_head(bench *suite, const weights_file *weights, heed_error *error) {
    SCOPED_ARENA(scratch);
    vgg_head head;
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
        TRY(measure_product(
            suite, path_format("fc%zu forward", 6 + layer).text,
            (product_case){&head.kernels, &pass->inputs[layer], &head.layers[layer].forward},
            error));
        TRY(measure_product(
            suite, path_format("fc%zu backward", 6 + layer).text,
            (product_case){&head.kernels, &pass->slopes[layer], &head.layers[layer].backward},
            error));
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
