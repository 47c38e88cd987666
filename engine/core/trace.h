/* Times pieces of work for the caller's on_span callback. Without one, a span costs a test. */
#ifndef HEED_ENGINE_CORE_TRACE_H
#define HEED_ENGINE_CORE_TRACE_H

#include <heed/runtime.h>

typedef struct {
    const heed_runtime *runtime;
    const char *name;
    double start;
} open_span;

/* A span from here to the end of the scope. Spans must not nest, so that their sum is the time
 * that threads were busy. */
#define SCOPED_SPAN(runtime, name)                                                                 \
    __attribute__((cleanup(span_close), unused)) const open_span span = span_open((runtime), (name))

open_span span_open(const heed_runtime *runtime, const char *name);

void span_close(const open_span *span);

#endif
