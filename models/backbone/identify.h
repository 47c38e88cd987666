/* Telling what a file of weights holds: a network that heed runs, or which other thing. */
#ifndef HEED_MODELS_BACKBONE_IDENTIFY_H
#define HEED_MODELS_BACKBONE_IDENTIFY_H

#include "models/backbone/weights.h"

/* Opens the file at weights->path, and sets its naming. A file in another format is refused with
 * the way to convert it. */
heed_status identify_format(arena *owner, weights_file *weights, heed_error *error);

/* Lays out the table of the network that the tensors belong to, and checks that they are its own,
 * no fewer and no more. */
heed_status identify_network(weights_file *weights, heed_error *error);

#endif
