/* A closed range of real numbers: a confidence interval, or the span of an axis. */
#ifndef HEED_ENGINE_CORE_INTERVAL_H
#define HEED_ENGINE_CORE_INTERVAL_H

typedef struct {
    double low, high;
} interval;

#endif
