/* Short measurements of this machine at a study's work, for a dry run. */
#ifndef HEED_MODELS_GAIN_STUDY_PROBE_H
#define HEED_MODELS_GAIN_STUDY_PROBE_H

#include "engine/core/arena.h"
#include "engine/sched/forecast.h"

#include <heed/cache.h>

typedef struct {
    double fixed, per_thread; /* in bytes */
} memory_use;

/* TRUNK_BATCH images extracted; or HEAD_BATCH rows forward, under two gains, or trained on. */
typedef enum { EXTRACTING, FORWARD, SCORING, TRAINING, STEP_KINDS } step_kind;

typedef struct {
    step_profile steps[STEP_KINDS];     /* on one core, with the others idle */
    double crowding[STEP_KINDS];        /* how many times longer each takes with all of them busy */
    double trunk_seconds, head_seconds; /* to load the weights */
    double bytes_per_image;             /* in a cache */
    memory_use extracting, training;    /* scoring takes less than the second */
} machine_rates;

/* Runs the first few images through the real trunk and head, and keeps the middle of `rounds`. */
heed_status probe_rates(const heed_extract_options *data, size_t rounds,
                        const heed_runtime *runtime, machine_rates *rates, heed_error *error);

#endif
