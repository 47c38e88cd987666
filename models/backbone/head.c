#include "models/backbone/head.h"

#include "engine/core/trace.h"
#include "engine/ops/scale_gradient.h"
#include "engine/sched/jobs.h"
#include "engine/sched/replicas.h"
#include "models/backbone/head_stages.h"

#include <math.h>
#include <string.h>

static size_t last_layer(const network_head *head) {
    return head->layer_count - 1;
}

static weight_sweep sweep_of_strips(const panel_matrix *weights) {
    return (weight_sweep){weights, divide_up(weights->columns, STRIP_COLUMNS)};
}

/* Sets one strip of the matrix from dense rows, `stride` apart. */
static void take_strip(sparse_matrix *matrix, size_t strip, const float *rows, size_t stride) {
    dense_strip values;
    for (size_t row = 0; row < matrix->rows; row++)
        memcpy(values.at[row], rows + row * stride + strip * STRIP_COLUMNS, sizeof values.at[row]);
    sparse_set_strip(matrix, strip, &values);
}

static void take_rows(const network_head *head, sparse_matrix *matrix, const float *rows,
                      size_t stride) {
    PARALLEL_FOR
    for (size_t strip = 0; strip < stride / STRIP_COLUMNS; strip++) {
        SCOPED_SPAN(head->runtime, "pack rows");
        take_strip(matrix, strip, rows, stride);
    }
}

static void give_strip(const dense_strip *values, size_t strip, size_t count, float *rows,
                       size_t stride) {
    for (size_t row = 0; row < count; row++)
        memcpy(rows + row * stride + strip * STRIP_COLUMNS, values->at[row],
               sizeof values->at[row]);
}

static void gather(const network_head *head, sparse_matrix *matrix, head_batch batch) {
    sparse_gather(matrix, batch.features, batch.count, batch.gains, batch.two_gains, head->runtime);
}

/* Forward */

/* The sums become the next layer's input, or the logits. */
static void forward_strip(const network_head *head, head_pass *pass, size_t layer, size_t strip) {
    static const char *const NAMES[] = {"fc6 forward", "fc7 forward", "fc8 forward"};
    SCOPED_SPAN(head->runtime, last_layer(head) > 0 ? NAMES[layer] : "fc forward");
    const size_t rows = pass->inputs[layer].rows;
    dense_strip sums;
    sparse_multiply(&head->kernels, &pass->inputs[layer], &head->layers[layer].forward,
                    head->layers[layer].bias, strip, &sums);
    if (layer == last_layer(head)) {
        give_strip(&sums, strip, rows, (float *)pass->logits, LOGIT_STRIDE);
        return;
    }
    static const _Alignas(CACHE_LINE) float NO_BIAS[STRIP_COLUMNS];
    head->kernels.vector->bias_relu(sums.at[0], rows, STRIP_COLUMNS, NO_BIAS, sums.at[0]);
    sparse_set_strip(&pass->inputs[layer + 1], strip, &sums);
}

void head_forward(const network_head *head, head_pass *pass, head_batch batch) {
    const size_t rows = batch.two_gains ? 2 * batch.count : batch.count;
    for (size_t layer = 0; layer < head->layer_count; layer++)
        pass->inputs[layer].rows = pass->gradients[layer].rows = rows;
    if (head->reads_z) {
        gather(head, &pass->inputs[0], batch);
    } else {
        head_stages_forward(head, pass, batch, rows);
        take_rows(head, &pass->inputs[0], pass->top, head->layers[0].forward.rows);
    }
    for (size_t layer = 0; layer < head->layer_count; layer++) {
        weight_sweep sweep = sweep_of_strips(&head->layers[layer].forward);
        PARALLEL_FOR
        for (size_t task = 0; task < sweep.parts; task++)
            forward_strip(head, pass, layer, sweep_take(&sweep));
    }
}

/* Backward */

static void keep_fc6_gradients(const network_head *head, head_pass *pass, size_t strip,
                               dense_strip *gradients) {
    sparse_mask_strip(&head->kernels, &pass->inputs[1], strip, gradients);
    const size_t width = pass->fc6_gradients.width;
    for (size_t column = 0; column < STRIP_COLUMNS; column += width)
        for (size_t row = 0; row < pass->inputs[1].rows; row++)
            memcpy(panels_at(&pass->fc6_gradients, row, strip * STRIP_COLUMNS + column),
                   gradients->at[row] + column, width * sizeof(float));
}

/* The gradients by a layer's input pass through the ReLU below, where it was on. */
static void backward_strip(const network_head *head, head_pass *pass, size_t layer, size_t strip) {
    static const char *const NAMES[] = {"fc6 backward", "fc7 backward", "fc8 backward"};
    SCOPED_SPAN(head->runtime, last_layer(head) > 0 ? NAMES[layer] : "fc backward");
    const panel_matrix *weights = &head->layers[layer].backward;
    dense_strip gradients;
    sparse_multiply(&head->kernels, &pass->gradients[layer], weights, NULL, strip, &gradients);
    if (layer == 0)
        give_strip(&gradients, strip, pass->gradients[0].rows, pass->top, weights->columns);
    else if (layer == 1 && head->reads_z)
        keep_fc6_gradients(head, pass, strip, &gradients);
    else
        sparse_set_strip_within(&pass->gradients[layer - 1], strip, &gradients,
                                &pass->inputs[layer]);
}

/* A channel tends to be on at neighbouring positions, so its runs go together. The last position,
 * which has no neighbour left, goes with itself. */
static column_runs runs_of_task(array_shape z, size_t task) {
    const size_t channels = z.sizes[2], runs = channels / RUN_COLUMNS;
    const size_t position = task / runs * 2,
                 start = position * channels + task % runs * RUN_COLUMNS;
    const bool last = position + 1 == z.sizes[0] * z.sizes[1];
    return (column_runs){{start, start + (last ? channels / 2 : channels)}};
}

void head_gain_gradient(const network_head *head, const head_pass *pass, float *gradient) {
    weight_sweep sweep = {&head->layers[0].forward, shape_count(head->shape) / (2 * RUN_COLUMNS)};
    PARALLEL_FOR
    for (size_t task = 0; task < sweep.parts; task++) {
        SCOPED_SPAN(head->runtime, "fc6 backward");
        add_scale_gradient(&head->kernels, &pass->inputs[0], &pass->fc6_gradients, sweep.weights,
                           runs_of_task(head->shape, sweep_take(&sweep)), gradient);
    }
}

void head_backward(const network_head *head, head_pass *pass, const sparse_vector *features,
                   float *gradient) {
    const size_t rows = pass->inputs[0].rows, lowest = head->reads_z ? 1 : 0;
    take_rows(head, &pass->gradients[last_layer(head)], (float *)pass->logits, LOGIT_STRIDE);
    for (size_t layer = head->layer_count; layer-- > lowest;) {
        weight_sweep sweep = sweep_of_strips(&head->layers[layer].backward);
        PARALLEL_FOR
        for (size_t task = 0; task < sweep.parts; task++)
            backward_strip(head, pass, layer, sweep_take(&sweep));
    }
    if (head->reads_z) {
        gather(head, &pass->inputs[0], (head_batch){features, rows});
        head_gain_gradient(head, pass, gradient);
    } else {
        head_stages_backward(head, pass, features, rows, gradient);
    }
}

/* Outputs */

size_t head_representation_size(const network_head *head) {
    return head->layers[last_layer(head)].forward.rows;
}

void head_add_representations(const network_head *head, const head_pass *pass,
                              double *const *sums) {
    for (size_t first = 0; first < head_representation_size(head); first += WORD_BITS) {
        sparse_word word = sparse_word_at(&pass->inputs[last_layer(head)], first / WORD_BITS);
        for (size_t row = 0; row < word.rows; row++)
            for (uint64_t mask = word.masks[row]; mask; mask &= mask - 1)
                sums[row][first + (size_t)__builtin_ctzll(mask)] += *word.values++;
    }
}

void restrict_answers(float *logits, const bool *answers) {
    if (!answers)
        return;
    const uint8_t *flags = (const uint8_t *)answers; /* gcc does not vectorise loads of bool */
#pragma omp simd
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        logits[label] = flags[label] ? logits[label] : -INFINITY;
}

/* Two passes, since the first then vectorises and the second stops early. */
size_t top_label(const float *logits) {
    float largest = -INFINITY;
#pragma omp simd reduction(max : largest)
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        largest = logits[label] > largest ? logits[label] : largest;
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        if (logits[label] == largest)
            return label;
    return 0; /* they are all NaN */
}

double softmax(float *logits) {
    const float largest = logits[top_label(logits)];
    double total = 0;
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        total += logits[label] = expf(logits[label] - largest);
#pragma omp simd
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        logits[label] = (float)(logits[label] / total);
    return largest + log(total);
}
