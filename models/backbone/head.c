#include "models/backbone/head.h"

#include "engine/jobs.h"
#include "engine/numbers.h"

#include <math.h>
#include <string.h>

enum { LAST_LAYER = HEAD_LAYERS - 1 };

/* Loading */

static size_t input_count(size_t layer) {
    const layer_spec *spec = &VGG16[TRUNK_LAYERS + layer];
    return spec->filter_side * spec->filter_side * spec->shape.inputs;
}

static size_t output_count(size_t layer) {
    return VGG16[TRUNK_LAYERS + layer].shape.outputs;
}

/* heed orders inputs by position and then channel. Reading the file in its own order, and placing
 * each row, keeps the reads sequential. */
static void find_row_order(size_t layer, const filter_bank *filters, uint32_t *order) {
    const size_t channels = VGG16[TRUNK_LAYERS + layer].shape.inputs;
    const size_t step = min_size(filters->input_stride, filters->tap_stride);
    for (size_t row = 0; row < input_count(layer); row++)
        order[(row / channels * filters->tap_stride + row % channels * filters->input_stride) /
              step] = (uint32_t)row;
}

static heed_status load_forward(arena *owner, const weights_file *weights, size_t layer,
                                int threads, vgg_head *head, heed_error *error) {
    SCOPED_ARENA(scratch);
    filter_bank filters;
    TRY(weights_read(&scratch, weights, TRUNK_LAYERS + layer, threads, &filters, error));
    uint32_t *order = ARENA_NEW(&scratch, uint32_t, input_count(layer));
    panel_matrix *forward = &head->layers[layer].forward;
    *forward = panels_create(owner, input_count(layer), output_count(layer),
                             head->kernels.vector->sparse_width);
    head->layers[layer].bias = ARENA_NEW(owner, float, output_count(layer));
    TRY(arena_check(&scratch, error));
    TRY(arena_check(owner, error));

    memcpy(head->layers[layer].bias, filters.bias, output_count(layer) * sizeof(float));
    find_row_order(layer, &filters, order);
    const strided_matrix source = {
        filters.weights, min_size(filters.input_stride, filters.tap_stride), filters.output_stride};
#pragma omp parallel for num_threads(threads)
    for (size_t panel = 0; panel < panels_count(forward); panel++)
        panels_fill(forward, panel, source, order);
    return HEED_OK;
}

static heed_status load_backward(arena *owner, size_t layer, int threads, vgg_head *head,
                                 heed_error *error) {
    const panel_matrix *forward = &head->layers[layer].forward;
    panel_matrix *backward = &head->layers[layer].backward;
    *backward = panels_create(owner, forward->columns, forward->rows, forward->width);
    TRY(arena_check(owner, error));
#pragma omp parallel for num_threads(threads)
    for (size_t panel = 0; panel < panels_count(backward); panel++)
        panels_fill_transposed(backward, panel, forward);
    return HEED_OK;
}

heed_status head_load(arena *owner, const weights_file *weights, head_use use,
                      const heed_runtime *runtime, vgg_head *head, heed_error *error) {
    *head = (vgg_head){.use = use};
    TRY(kernels_open(owner, runtime->isa, &head->kernels, error));
    for (size_t layer = 0; layer < HEAD_LAYERS; layer++) {
        TRY(load_forward(owner, weights, layer, team_size(runtime), head, error));
        if (use == HEAD_TRAINABLE)
            TRY(load_backward(owner, layer, team_size(runtime), head, error));
    }
    return HEED_OK;
}

heed_status head_passes(arena *owner, const vgg_head *head, size_t count, head_pass **passes,
                        heed_error *error) {
    *passes = ARENA_NEW(owner, head_pass, count);
    TRY(arena_check(owner, error));
    for (head_pass *pass = *passes; pass < *passes + count; pass++) {
        pass->logits = arena_allocate(owner, HEAD_BATCH, sizeof *pass->logits);
        for (size_t layer = 0; layer < HEAD_LAYERS; layer++)
            pass->inputs[layer] = sparse_create(owner, input_count(layer));
        if (head->use != HEAD_TRAINABLE)
            continue;
        pass->features = sparse_create(owner, FEATURE_COUNT);
        for (size_t layer = 0; layer < HEAD_LAYERS; layer++)
            pass->slopes[layer] = sparse_create(owner, output_count(layer));
    }
    return arena_check(owner, error);
}

/* Forward */

/* The sums become the next layer's input, or the logits. */
static void forward_strip(const vgg_head *head, head_pass *pass, size_t layer, size_t strip) {
    const size_t rows = pass->inputs[layer].rows;
    dense_strip sums;
    sparse_multiply(&head->kernels, &pass->inputs[layer], &head->layers[layer].forward,
                    head->layers[layer].bias, strip, &sums);
    if (layer == LAST_LAYER) {
        for (size_t row = 0; row < rows; row++)
            memcpy(pass->logits[row] + strip * STRIP_COLUMNS, sums.at[row], sizeof sums.at[row]);
        return;
    }
    static const _Alignas(CACHE_LINE) float NO_BIAS[STRIP_COLUMNS];
    head->kernels.vector->bias_relu(sums.at[0], rows, STRIP_COLUMNS, NO_BIAS);
    sparse_set_strip(&pass->inputs[layer + 1], strip, &sums);
}

void head_forward(const vgg_head *head, head_pass *pass, const sparse_vector *features,
                  size_t count, const float *gain) {
    sparse_gather(&pass->inputs[0], features, count, gain);
    for (size_t layer = 0; layer < HEAD_LAYERS; layer++) {
        if (layer < LAST_LAYER)
            pass->inputs[layer + 1].rows = count;
        PARALLEL_FOR
        for (size_t strip = 0; strip < divide_up(output_count(layer), STRIP_COLUMNS); strip++)
            forward_strip(head, pass, layer, strip);
    }
}

/* Backward */

static void take_logit_slopes(head_pass *pass, size_t strip) {
    dense_strip slopes;
    for (size_t row = 0; row < pass->slopes[LAST_LAYER].rows; row++)
        memcpy(slopes.at[row], pass->logits[row] + strip * STRIP_COLUMNS, sizeof slopes.at[row]);
    sparse_set_strip(&pass->slopes[LAST_LAYER], strip, &slopes);
}

/* gradient[k] += Σ over rows of z[row, k] · slopes[row, k], for the strip's columns k. */
static void add_gain_gradient(const sparse_matrix *features, size_t strip,
                              const dense_strip *slopes, float *gradient) {
    for (size_t part = 0; part < STRIP_WORDS; part++) {
        const size_t index = strip * STRIP_WORDS + part;
        sparse_word word = sparse_word_at(features, index);
        float *sums = gradient + index * WORD_BITS;
        for (size_t row = 0; row < word.rows; row++)
            for (uint64_t mask = word.masks[row]; mask; mask &= mask - 1) {
                const size_t bit = (size_t)__builtin_ctzll(mask);
                sums[bit] += *word.values++ * slopes->at[row][part * WORD_BITS + bit];
            }
    }
}

/* The slopes by a layer's input pass through the ReLU below where it was on, or reach the gain. */
static void backward_strip(const vgg_head *head, head_pass *pass, size_t layer, size_t strip,
                           float *gradient) {
    dense_strip slopes;
    sparse_multiply(&head->kernels, &pass->slopes[layer], &head->layers[layer].backward, NULL,
                    strip, &slopes);
    if (layer > 0)
        sparse_set_strip_within(&pass->slopes[layer - 1], strip, &slopes, &pass->inputs[layer]);
    else
        add_gain_gradient(&pass->features, strip, &slopes, gradient);
}

void head_backward(const vgg_head *head, head_pass *pass, const sparse_vector *features,
                   float *gradient) {
    const size_t count = pass->inputs[0].rows;
    sparse_gather(&pass->features, features, count, NULL);
    for (size_t layer = 0; layer < HEAD_LAYERS; layer++)
        pass->slopes[layer].rows = count;
    PARALLEL_FOR
    for (size_t strip = 0; strip < LOGIT_STRIDE / STRIP_COLUMNS; strip++)
        take_logit_slopes(pass, strip);
    for (size_t layer = HEAD_LAYERS; layer-- > 0;) {
        PARALLEL_FOR
        for (size_t strip = 0; strip < input_count(layer) / STRIP_COLUMNS; strip++)
            backward_strip(head, pass, layer, strip, gradient);
    }
}

/* Outputs */

size_t top_label(const float *logits) {
    size_t top = 0;
    for (size_t label = 1; label < HEED_CLASS_COUNT; label++)
        top = logits[label] > logits[top] ? label : top;
    return top;
}

double softmax(float *logits) {
    const float largest = logits[top_label(logits)];
    double total = 0;
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        total += logits[label] = expf(logits[label] - largest);
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        logits[label] = (float)(logits[label] / total);
    return largest + log(total);
}
