#include "models/backbone/head.h"

#include "engine/diagonal.h"
#include "engine/jobs.h"
#include "engine/trace.h"

#include <math.h>
#include <string.h>

enum { LAST_LAYER = HEAD_LAYERS - 1 };

static void gather(const network_head *head, sparse_matrix *matrix, head_batch batch) {
    SCOPED_SPAN(head->runtime, "gather");
    sparse_gather(matrix, batch.features, batch.count, batch.gains, batch.two_gains);
}

/* Forward */

/* The sums become the next layer's input, or the logits. */
static void forward_strip(const network_head *head, head_pass *pass, size_t layer, size_t strip) {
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
    head->kernels.vector->bias_relu(sums.at[0], rows, STRIP_COLUMNS, NO_BIAS, sums.at[0]);
    sparse_set_strip(&pass->inputs[layer + 1], strip, &sums);
}

void head_forward(const network_head *head, head_pass *pass, head_batch batch) {
    gather(head, &pass->inputs[0], batch);
    for (size_t layer = 0; layer < HEAD_LAYERS; layer++)
        pass->inputs[layer].rows = pass->slopes[layer].rows = pass->inputs[0].rows;
    for (size_t layer = 0; layer < HEAD_LAYERS; layer++) {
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

/* The slopes by a layer's input pass through the ReLU below, where it was on. */
static void backward_strip(const network_head *head, head_pass *pass, size_t layer, size_t strip) {
    SCOPED_SPAN(head->runtime, layer == LAST_LAYER ? "fc8 backward" : "fc7 backward");
    dense_strip slopes;
    sparse_multiply(&head->kernels, &pass->slopes[layer], &head->layers[layer].backward, NULL,
                    strip, &slopes);
    if (layer == LAST_LAYER) {
        sparse_set_strip_within(&pass->slopes[layer - 1], strip, &slopes, &pass->inputs[layer]);
        return;
    }
    sparse_mask_strip(&pass->inputs[layer], strip, &slopes);
    const size_t width = pass->fc6_slopes.width;
    for (size_t column = 0; column < STRIP_COLUMNS; column += width)
        for (size_t row = 0; row < pass->inputs[layer].rows; row++)
            memcpy(panels_at(&pass->fc6_slopes, row, strip * STRIP_COLUMNS + column),
                   slopes.at[row] + column, width * sizeof(float));
}

/* A channel tends to be on at neighbouring positions, so its runs go together. The last position,
 * which has no neighbour left, goes with itself. */
static column_runs runs_of_task(size_t task) {
    enum { RUNS = FEATURE_CHANNELS / RUN_COLUMNS };
    const size_t position = task / RUNS * 2,
                 start = position * FEATURE_CHANNELS + task % RUNS * RUN_COLUMNS;
    const bool last = position + 1 == FEATURE_POSITIONS;
    return (column_runs){{start, start + (last ? FEATURE_CHANNELS / 2 : FEATURE_CHANNELS)}};
}

void head_gain_gradient(const network_head *head, const head_pass *pass, float *gradient) {
    PARALLEL_FOR
    for (size_t task = 0; task < FEATURE_COUNT / (2 * RUN_COLUMNS); task++) {
        SCOPED_SPAN(head->runtime, "fc6 backward");
        add_scale_gradient(&head->kernels, &pass->features, &pass->fc6_slopes,
                           &head->layers[0].forward, runs_of_task(task), gradient);
    }
}

void head_backward(const network_head *head, head_pass *pass, const sparse_vector *features,
                   float *gradient) {
    gather(head, &pass->features, (head_batch){features, pass->inputs[0].rows});
    PARALLEL_FOR
    for (size_t strip = 0; strip < LOGIT_STRIDE / STRIP_COLUMNS; strip++)
        take_logit_slopes(pass, strip);
    for (size_t layer = LAST_LAYER; layer > 0; layer--) {
        PARALLEL_FOR
        for (size_t strip = 0; strip < HIDDEN_UNITS / STRIP_COLUMNS; strip++)
            backward_strip(head, pass, layer, strip);
    }
    head_gain_gradient(head, pass, gradient);
}

/* Outputs */

size_t head_representation_size(const network_head *head) {
    return head->layers[LAST_LAYER].forward.rows;
}

void head_add_representations(const network_head *head, const head_pass *pass,
                              double *const *sums) {
    for (size_t first = 0; first < head_representation_size(head); first += WORD_BITS) {
        sparse_word word = sparse_word_at(&pass->inputs[LAST_LAYER], first / WORD_BITS);
        for (size_t row = 0; row < word.rows; row++)
            for (uint64_t mask = word.masks[row]; mask; mask &= mask - 1)
                sums[row][first + (size_t)__builtin_ctzll(mask)] += *word.values++;
    }
}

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
