#include "models/backbone/head.h"

#include "engine/jobs.h"
#include "engine/trace.h"

#include <math.h>
#include <string.h>

enum { LAST_LAYER = HEAD_LAYERS - 1 };

static void gather(const vgg_head *head, sparse_matrix *matrix, const sparse_vector *features,
                   size_t count, const float *gain) {
    SCOPED_SPAN(head->runtime, "gather");
    sparse_gather(matrix, features, count, gain);
}

/* Forward */

/* The sums become the next layer's input, or the logits. */
static void forward_strip(const vgg_head *head, head_pass *pass, size_t layer, size_t strip) {
    static const char *const NAMES[] = {"fc6 forward", "fc7 forward", "fc8 forward"};
    SCOPED_SPAN(head->runtime, NAMES[layer]);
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
    gather(head, &pass->inputs[0], features, count, gain);
    for (size_t layer = 0; layer < HEAD_LAYERS; layer++) {
        if (layer < LAST_LAYER)
            pass->inputs[layer + 1].rows = count;
        PARALLEL_FOR
        for (size_t strip = 0; strip < divide_up(head_outputs(layer), STRIP_COLUMNS); strip++)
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
    static const char *const NAMES[] = {"fc6 backward", "fc7 backward", "fc8 backward"};
    SCOPED_SPAN(head->runtime, NAMES[layer]);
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
    gather(head, &pass->features, features, count, NULL);
    for (size_t layer = 0; layer < HEAD_LAYERS; layer++)
        pass->slopes[layer].rows = count;
    PARALLEL_FOR
    for (size_t strip = 0; strip < LOGIT_STRIDE / STRIP_COLUMNS; strip++)
        take_logit_slopes(pass, strip);
    for (size_t layer = HEAD_LAYERS; layer-- > 0;) {
        PARALLEL_FOR
        for (size_t strip = 0; strip < head_inputs(layer) / STRIP_COLUMNS; strip++)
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
