#include "engine/progress.h"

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
    const double now = omp_get_wtime();
    heed_progress *state = &meter->state;
    if (!meter->runtime->on_progress ||
        (!state->finished && now - meter->reported < SECONDS_BETWEEN_REPORTS))
        return;
    meter->reported = now;
    state->seconds = now - meter->started;
    state->share = meter->work_total > 0 ? fmin(meter->work_done / meter->work_total, 1) : 0;
    if (state->finished)
        state->share = 1;
    meter->runtime->on_progress(state, meter->runtime->user);
}

void progress_add(progress_meter *meter, size_t units, double work) {
#pragma omp critical(heed_callback)
    {
        meter->state.done += units;
        meter->work_done += work;
        report(meter);
    }
}

void progress_forgo(progress_meter *meter, double work) {
#pragma omp critical(heed_callback)
    meter->work_total -= work;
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
