#include "engine/core/progress.h"

#include <math.h>
#include <omp.h>
#include <stdarg.h>
#include <stdio.h>

static const double SECONDS_BETWEEN_REPORTS = 0.2;

progress_meter progress_start(const heed_runtime *runtime, const char *stage, const char *unit,
                              double work_total) {
    const double now = omp_get_wtime();
    return (progress_meter){.runtime = runtime,
                            .state = {.stage = stage, .unit = unit},
                            .work_total = work_total,
                            .started = now,
                            .reported = now};
}

static void report(progress_meter *meter) {
    heed_progress *state = &meter->state;
    state->seconds = meter->reported - meter->started;
    state->share = meter->work_total > 0 ? fmin(meter->work_done / meter->work_total, 1) : 0;
    if (state->finished)
        state->share = 1;
    if (meter->relay)
        meter->relay(meter->unrelayed);
    else if (meter->runtime->on_progress)
        meter->runtime->on_progress(state, meter->runtime->user);
    meter->unrelayed = (progress_step){0};
}

void progress_advance_in_callback(progress_meter *meter, progress_step step) {
    meter->state.done += step.units;
    meter->work_done += step.work;
    meter->work_total -= step.forgone;
    const progress_step before = meter->unrelayed;
    meter->unrelayed = (progress_step){before.units + step.units, before.work + step.work,
                                       before.forgone + step.forgone};
    const double now = omp_get_wtime();
    if (meter->state.finished || now - meter->reported >= SECONDS_BETWEEN_REPORTS) {
        meter->reported = now;
        report(meter);
    }
}

void progress_advance(progress_meter *meter, progress_step step) {
#pragma omp critical(heed_callback)
    progress_advance_in_callback(meter, step);
}

void progress_add(progress_meter *meter, size_t units, double work) {
    progress_advance(meter, (progress_step){units, work});
}

void progress_forgo(progress_meter *meter, double work) {
    progress_advance(meter, (progress_step){.forgone = work});
}

void progress_finish(progress_meter *meter) {
    meter->state.finished = true;
    progress_add(meter, 0, 0);
}

void notify(const heed_runtime *runtime, const char *format, ...) {
    if (!runtime->on_notice)
        return;
    heed_error line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.message, sizeof line.message, format, arguments);
    va_end(arguments);
    error_write(&line, "%s", line.message); /* makes it one printable line */
#pragma omp critical(heed_callback)
    runtime->on_notice(line.message, runtime->user);
}

heed_status cancel_check(const heed_runtime *runtime, heed_error *error) {
    if (!runtime->should_cancel)
        return HEED_OK;
    bool cancelled;
#pragma omp critical(heed_callback)
    cancelled = runtime->should_cancel(runtime->user);
    return cancelled ? FAIL(error, HEED_CANCELLED, "stopped on request; running it again resumes")
                     : HEED_OK;
}
