#include "engine/core/trace.h"

#include <omp.h>

open_span span_open(const heed_runtime *runtime, const char *name) {
    return (open_span){runtime, name, runtime->on_span ? omp_get_wtime() : 0};
}

void span_close(const open_span *span) {
    const heed_runtime *runtime = span->runtime;
    if (!runtime->on_span)
        return;
    /* A job may open a team of one, in which every thread is number 0. */
    const int thread = omp_get_ancestor_thread_num(omp_get_level() > 0 ? 1 : 0);
    const heed_span closed = {span->name, thread, span->start, omp_get_wtime()};
#pragma omp critical(heed_callback)
    runtime->on_span(&closed, runtime->user);
}
