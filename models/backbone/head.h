/* VGG2: logits = fc8(relu(fc7(relu(fc6(gain ⊙ z))))), and its gradient with respect to the gain.
 *
 * About four fifths of z and of both hidden layers are zero, and so are their gradients, so every
 * product is sparse × dense. The weights are frozen and need no gradients. Called within a job,
 * each pass spreads over any idle threads, and its results do not depend on them. */
#ifndef HEED_MODELS_BACKBONE_HEAD_H
#define HEED_MODELS_BACKBONE_HEAD_H

#include "engine/sparse.h"
#include "models/backbone/weights.h"

enum { HEAD_BATCH = SPARSE_MAX_ROWS, LOGIT_STRIDE = 1024 };

typedef enum { HEAD_FORWARD_ONLY, HEAD_TRAINABLE } head_use;

/* Read-only once loaded, and shared by all threads: 0.46 GiB, or 0.54 if trainable. */
typedef struct {
    const heed_runtime *runtime;
    kernel_set kernels;
    head_use use;
    struct {
        panel_matrix forward;  /* (inputs, outputs) */
        panel_matrix backward; /* (outputs, inputs); fc6 needs none */
        float *bias;
    } layers[HEAD_LAYERS];
} network_head;

/* One batch on its way through. */
typedef struct {
    sparse_matrix inputs[HEAD_LAYERS]; /* of each layer: gain ⊙ z, then fc6's and fc7's outputs */
    sparse_matrix slopes[HEAD_LAYERS]; /* of the loss, by fc7's and fc8's sums */
    panel_matrix fc6_slopes;           /* the same by fc6's, but dense */
    sparse_matrix features;            /* z */
    float (*logits)[LOGIT_STRIDE];     /* (HEAD_BATCH, 1000), then zeros */
} head_pass;

static inline size_t head_inputs(size_t layer) {
    return layer_fan_in(TRUNK_LAYERS + layer);
}

static inline size_t head_outputs(size_t layer) {
    return VGG16[TRUNK_LAYERS + layer].shape.outputs;
}

/* The head keeps `runtime`, to report its spans. */
heed_status head_load(arena *owner, const weights_file *weights, head_use use,
                      const heed_runtime *runtime, network_head *head, heed_error *error);

heed_status head_passes(arena *owner, const network_head *head, size_t count, head_pass **passes,
                        heed_error *error);

/* The examples under one gain (7, 7, 512), or each under two, which share its loads of weights. A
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

/* After head_forward with one gain, and with the logits replaced by the loss's slope for each of
 * them: adds the loss's gradient to `gradient` (7, 7, 512). */
void head_backward(const network_head *head, head_pass *pass, const sparse_vector *features,
                   float *gradient);

/* head_backward's last step, from fc6's slopes to the gain. */
void head_gain_gradient(const network_head *head, const head_pass *pass, float *gradient);

/* The size of what the last layer reads: fc7's output, or a ResNet's pooled vector. */
size_t head_representation_size(const network_head *head);

/* After head_forward: adds each row's representation to sums[row], in the order of the rows. */
void head_add_representations(const network_head *head, const head_pass *pass, double *const *sums);

/* The label of the largest logit; of equal ones, the first. */
size_t top_label(const float *logits);

/* Replaces 1,000 logits with their probabilities, and returns the log of the sum of their
 * exponentials. */
double softmax(float *logits);

#endif
