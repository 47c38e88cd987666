/* The head: gain ⊙ z → logits, through the stages after the gain's place and the dense layers; and
 * the loss's gradient with respect to the gain. The weights are frozen and need no gradients.
 *
 * In a VGG about four fifths of each dense layer's input is zero, and so are its gradients, so
 * those products are sparse × dense. Called within a job, each pass spreads over any idle threads,
 * and its results do not depend on them. */
#ifndef HEED_MODELS_BACKBONE_HEAD_H
#define HEED_MODELS_BACKBONE_HEAD_H

#include "engine/ops/sparse.h"
#include "models/backbone/stack.h"

enum { HEAD_BATCH = SPARSE_MAX_ROWS, LOGIT_STRIDE = 1024 };

typedef enum { HEAD_FORWARD_ONLY, HEAD_TRAINABLE } head_use;

/* Read-only once loaded, and shared by all threads. */
typedef struct {
    const heed_runtime *runtime;
    const char *model; /* with which weights_open_for finds the same weights */
    kernel_set kernels;
    head_use use;
    array_shape shape; /* of z */
    stage_stack stack;
    bool reads_z; /* z goes straight to fc6, and stays sparse */
    size_t layer_count;
    struct {
        panel_matrix forward;  /* (inputs, outputs) */
        panel_matrix backward; /* (outputs, inputs); a layer that reads z needs none */
        float *bias;
    } layers[MAX_DENSE_LAYERS];
} network_head;

/* One batch on its way through. */
typedef struct {
    float (*logits)[LOGIT_STRIDE];             /* (HEAD_BATCH, 1000), then zeros */
    sparse_matrix inputs[MAX_DENSE_LAYERS];    /* of each dense layer */
    sparse_matrix gradients[MAX_DENSE_LAYERS]; /* of the loss, by their sums */

    /* If fc6 reads z. The backward pass then puts z itself in inputs[0]. */
    panel_matrix fc6_gradients; /* in place of gradients[0] */

    /* Otherwise */
    const stack_workspace *workspaces; /* (threads), shared with the other passes */
    float *top;                        /* (HEAD_BATCH, inputs): inputs[0], and then its gradients */
    uint64_t *relu_mask;               /* (groups, STACK_BATCH · relu_mask_words) */
    float *group_gradients;            /* (groups, z's shape) */
} head_pass;

static inline bool head_has_stages(const network_head *head) {
    return head->stack.stages.first < head->stack.stages.end;
}

/* The head keeps `runtime`, to report its spans. */
heed_status head_load(arena *owner, const weights_file *weights, head_use use,
                      const heed_runtime *runtime, network_head *head, heed_error *error);

/* The passes serve teams no larger than that of the head's runtime. */
heed_status head_passes(arena *owner, const network_head *head, size_t count, head_pass **passes,
                        heed_error *error);

/* The examples under one gain of z's shape, or each under two, which share its loads of weights. A
 * NULL gain is all ones. Examples times gains is at most HEAD_BATCH. */
typedef struct {
    const sparse_vector *features;
    size_t count;
    const float *gains[2];
    bool two_gains;
} head_batch;

/* Fills pass->logits, with a row for each example and gain, in that order. No row depends on
 * the rest of the batch. */
void head_forward(const network_head *head, head_pass *pass, head_batch batch);

/* After head_forward with one gain, and with the logits replaced by the loss's gradient for each of
 * them: adds the loss's gradient to `gradient`, of z's shape. */
void head_backward(const network_head *head, head_pass *pass, const sparse_vector *features,
                   float *gradient);

/* head_backward's last step if fc6 reads z: from its gradients and z to the gain. */
void head_gain_gradient(const network_head *head, const head_pass *pass, float *gradient);

/* The size of what the last layer reads: fc7's output, or a ResNet's pooled vector. */
size_t head_representation_size(const network_head *head);

/* After head_forward: adds each row's representation to sums[row], in the order of the rows. */
void head_add_representations(const network_head *head, const head_pass *pass, double *const *sums);

/* Takes the outputs that are not among `answers` (classes) out of the competition. NULL is all. */
void restrict_answers(float *logits, const bool *answers);

/* The label of the largest logit; of equal ones, the first. */
size_t top_label(const float *logits);

/* Replaces 1,000 logits with their probabilities, and returns the log of the sum of their
 * exponentials. */
double softmax(float *logits);

#endif
