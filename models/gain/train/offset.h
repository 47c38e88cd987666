/* The baseline that shifts the prior alone: no gain, and one number added to the set's logits. */
#ifndef HEED_MODELS_GAIN_TRAIN_OFFSET_H
#define HEED_MODELS_GAIN_TRAIN_OFFSET_H

#include "models/gain/train/fit.h"

/* Minimises the plan's loss on its training examples, by Newton's method. Of the protocol, only
 * the hold-out, the intensity and the answers count. */
heed_status fit_offset(const fit_plan *plan, head_pass *pass, float *offset, heed_error *error);

#endif
