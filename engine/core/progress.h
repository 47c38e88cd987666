/* The caller's callbacks: progress, notices and cancelling. Any thread may call these. */
#ifndef HEED_ENGINE_CORE_PROGRESS_H
#define HEED_ENGINE_CORE_PROGRESS_H

#include "engine/core/error.h"

#include <heed/runtime.h>

typedef struct {
    size_t units;
    double work, forgone;
} progress_step;

typedef struct {
    const heed_runtime *runtime;
    heed_progress state;
    double work_done, work_total;
    double started, reported; /* wall-clock seconds */
    /* If set, progress goes here from time to time, for another rank's meter. */
    void (*relay)(progress_step step);
    progress_step unrelayed;
} progress_meter;

/* `work_total` is in any measure that tracks time, such as bytes of input. */
progress_meter progress_start(const heed_runtime *runtime, const char *stage, const char *unit,
                              double work_total);

/* Counts `units` for the rate, and `work` towards the total. */
void progress_add(progress_meter *meter, size_t units, double work);

/* Takes work that turned out not to be needed off the total. */
void progress_forgo(progress_meter *meter, double work);

/* Both at once. */
void progress_advance(progress_meter *meter, progress_step step);

/* The same from within a callback, where the lock on callbacks is held already. */
void progress_advance_in_callback(progress_meter *meter, progress_step step);

void progress_finish(progress_meter *meter);

PRINTF_LIKE(2) void notify(const heed_runtime *runtime, const char *format, ...);

/* Fails with HEED_CANCELLED if the caller wants to stop. */
heed_status cancel_check(const heed_runtime *runtime, heed_error *error);

#endif
