/* The scaling model: how long work would take on other cores, from its tasks' times on one. */
#ifndef HEED_ENGINE_SCHED_FORECAST_H
#define HEED_ENGINE_SCHED_FORECAST_H

#include "engine/core/error.h"

#include <heed/runtime.h>

typedef struct {
    size_t nodes, cores; /* cores on each node, with a rank for each node */
    double bandwidth;    /* of each node's memory, in bytes a second; may be infinite */
} cluster_size;

/* Tasks that may run at once. The next phase waits for all of them. */
typedef struct {
    const char *name;
    size_t tasks;
    double seconds; /* of them all, on one core */
} step_phase;

enum { MAX_PHASES = 48 };

/* One step of a job, such as a batch of training. */
typedef struct {
    step_phase phases[MAX_PHASES];
    size_t count;
    double bytes; /* read from memory, if no cache is shared with other steps */
} step_profile;

/* An on_span callback, with a profile as its user: spans of one name become one phase. */
void profile_record(const heed_span *span, void *profile);

/* Counts the part of the step's `seconds` that no span covered as one more task, which runs alone.
 */
void profile_close(step_profile *profile, double seconds);

/* Adds `weight` times the other step to this one. */
void profile_add(step_profile *profile, const step_profile *other, double weight);

/* How long the step takes with this many threads to itself. */
double profile_seconds(const step_profile *profile, size_t threads);

/* Replays jobs_share on jobs of steps[job] steps each, in that order. */
heed_status forecast_jobs(const step_profile *step, const double *steps, size_t jobs,
                          cluster_size cluster, double *seconds, heed_error *error);

/* Steps that are each one thread's work, and so many that only whole rounds of them matter. */
double forecast_steps(const step_profile *step, double steps, cluster_size cluster);

#endif
