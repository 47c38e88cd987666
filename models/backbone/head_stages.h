/* The part of a head between z and its dense layers, unless fc6 reads z itself: the stages after
 * the gain's place, and a ResNet's average pooling. */
#ifndef HEED_MODELS_BACKBONE_HEAD_STAGES_H
#define HEED_MODELS_BACKBONE_HEAD_STAGES_H

#include "models/backbone/head.h"

/* Fills `rows` of pass->top. */
void head_stages_forward(const network_head *head, head_pass *pass, head_batch batch, size_t rows);

/* With those replaced by their gradients: adds the gain's gradient to `gradient`. */
void head_stages_backward(const network_head *head, head_pass *pass, const sparse_vector *features,
                          size_t rows, float *gradient);

#endif
