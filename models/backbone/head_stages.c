/* Early maps are too large to hold for a whole batch, so its rows go through in groups, each a task
 * in its thread's workspace. A group's gradient is kept apart, and they are added in order. */
#include "models/backbone/head_stages.h"

#include "engine/core/trace.h"
#include "engine/sched/jobs.h"

#include <string.h>

enum { SUM_RUN = 4096 };

static bool is_averaged(const network_head *head) {
    return head->stack.table.design->family->residual;
}

static size_t top_size(const network_head *head) {
    return head->layers[0].forward.rows;
}

/* With no stages to run, z is averaged as it is unpacked, and its zeros cost nothing. */
static size_t unpacked_size(const network_head *head) {
    return head_has_stages(head) ? shape_count(head->shape) : top_size(head);
}

static size_t last_positions(const network_head *head) {
    const array_shape last = network_map_shape(&head->stack.table, STAGE_COUNT);
    return last.sizes[0] * last.sizes[1];
}

/* The size of what the last stage leaves for each row. */
static size_t output_size(const network_head *head) {
    return top_size(head) * (is_averaged(head) && head_has_stages(head) ? last_positions(head) : 1);
}

static stack_batch group_at(const network_head *head, const head_pass *pass, size_t first,
                            size_t rows) {
    return (stack_batch){
        &head->stack, &pass->workspaces[omp_get_thread_num()], min_size(STACK_BATCH, rows - first),
        pass->relu_mask ? pass->relu_mask + first * head->stack.relu_mask_words : NULL};
}

/* Forward */

/* out[i mod size] = Σ gain[i] · z[i]. */
static void unpack_attended(sparse_vector z, size_t count, const float *gain, float *out,
                            size_t size) {
    memset(out, 0, size * sizeof *out);
    for (size_t start = 0; start < count; start += size)
        for (size_t word = 0; word < size; word += WORD_BITS)
            for (uint64_t mask = *z.masks++; mask; mask &= mask - 1) {
                const size_t i = word + (size_t)__builtin_ctzll(mask);
                out[i] += *z.values++ * (gain ? gain[start + i] : 1);
            }
}

/* top[i] = scale · Σ output[i + k · size]. */
static void fold_output(const float *output, size_t count, float scale, float *top, size_t size) {
    memset(top, 0, size * sizeof *top);
    for (size_t start = 0; start < count; start += size) {
#pragma omp simd
        for (size_t i = 0; i < size; i++)
            top[i] += output[start + i];
    }
#pragma omp simd
    for (size_t i = 0; i < size; i++)
        top[i] *= scale;
}

static float top_scale(const network_head *head) {
    return is_averaged(head) ? 1 / (float)last_positions(head) : 1;
}

static void forward_group(const network_head *head, head_pass *pass, head_batch batch, size_t first,
                          size_t rows) {
    SCOPED_SPAN(head->runtime, "stages forward");
    const stack_batch group = group_at(head, pass, first, rows);
    const size_t gains = batch.two_gains ? 2 : 1, size = output_size(head);
    for (size_t image = 0; image < group.images; image++) {
        const size_t row = first + image;
        float *in =
            head_has_stages(head) ? stack_input(group, image) : stack_output(group) + image * size;
        unpack_attended(batch.features[row / gains], shape_count(head->shape),
                        batch.gains[row % gains], in, unpacked_size(head));
        stack_advance(group, image);
    }
    for (size_t image = 0; image < group.images; image++)
        fold_output(stack_output(group) + image * size, size, top_scale(head),
                    pass->top + (first + image) * top_size(head), top_size(head));
}

void head_stages_forward(const network_head *head, head_pass *pass, head_batch batch, size_t rows) {
    PARALLEL_FOR
    for (size_t first = 0; first < rows; first += STACK_BATCH)
        forward_group(head, pass, batch, first, rows);
}

/* Backward */

static void broadcast_gradients(const float *top, size_t size, float scale, float *output,
                                size_t count) {
    for (size_t start = 0; start < count; start += size)
#pragma omp simd
        for (size_t i = 0; i < size; i++)
            output[start + i] = scale * top[i];
}

/* gradient[i] += z[i] · gradients[i mod size]. */
static void add_gradient(sparse_vector z, size_t count, const float *gradients, size_t size,
                         float *gradient) {
    for (size_t start = 0; start < count; start += size)
        for (size_t word = 0; word < size; word += WORD_BITS)
            for (uint64_t mask = *z.masks++; mask; mask &= mask - 1) {
                const size_t i = word + (size_t)__builtin_ctzll(mask);
                gradient[start + i] += *z.values++ * gradients[i];
            }
}

static void backward_group(const network_head *head, head_pass *pass, const sparse_vector *features,
                           size_t first, size_t rows) {
    SCOPED_SPAN(head->runtime, "stages backward");
    const stack_batch group = group_at(head, pass, first, rows);
    const size_t count = shape_count(head->shape), size = output_size(head);
    float *gradient = pass->group_gradients + first / STACK_BATCH * count;
    memset(gradient, 0, count * sizeof *gradient);
    for (size_t image = 0; image < group.images; image++)
        broadcast_gradients(pass->top + (first + image) * top_size(head), top_size(head),
                            top_scale(head), stack_output(group) + image * size, size);
    for (size_t image = 0; image < group.images; image++) {
        const float *gradients = head_has_stages(head) ? stack_backward(group, image)
                                                       : stack_output(group) + image * size;
        add_gradient(features[first + image], count, gradients, unpacked_size(head), gradient);
    }
}

void head_stages_backward(const network_head *head, head_pass *pass, const sparse_vector *features,
                          size_t rows, float *gradient) {
    PARALLEL_FOR
    for (size_t first = 0; first < rows; first += STACK_BATCH)
        backward_group(head, pass, features, first, rows);

    const size_t count = shape_count(head->shape);
    PARALLEL_FOR
    for (size_t start = 0; start < count; start += SUM_RUN) {
        SCOPED_SPAN(head->runtime, "add gradients");
        const size_t end = min_size(start + SUM_RUN, count);
        for (size_t group = 0; group * STACK_BATCH < rows; group++)
#pragma omp simd
            for (size_t i = start; i < end; i++)
                gradient[i] += pass->group_gradients[group * count + i];
    }
}
