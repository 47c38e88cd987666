/* The bytes that a step moves to and from memory, counted for a busy server, where each core has
 * only a few megabytes of cache and shares nothing. A line that is written is first read. */
#ifndef HEED_MODELS_GAIN_STUDY_TRAFFIC_H
#define HEED_MODELS_GAIN_STUDY_TRAFFIC_H

#include "models/backbone/head.h"

/* For STACK_BATCH images. */
double stack_traffic(const stage_stack *stack);

/* For HEAD_BATCH rows, forward. */
double head_traffic(const network_head *head);

#endif
