/* results.csv. */
#ifndef HEED_MODELS_GAIN_RESULTS_H
#define HEED_MODELS_GAIN_RESULTS_H

#include "io/file.h"

#include <heed/gain.h>

/* "in" and "out". */
extern const char *const TEST_NAMES[HEED_TEST_COUNT];

typedef struct {
    heed_result *rows;
    size_t count;
} result_list;

heed_status results_read(arena *owner, const char *path, result_list *results, heed_error *error);

heed_status results_write(result_list results, const char *path, heed_error *error);

static inline double accuracy_change(const heed_result *result, heed_test test) {
    return result->accuracy[test] - result->base[test];
}

#endif
