/* results.csv, and a sweep's sweep.csv, which has the settings of each row's cell too. */
#ifndef HEED_MODELS_GAIN_EVAL_RESULTS_H
#define HEED_MODELS_GAIN_EVAL_RESULTS_H

#include "io/fs/file.h"

#include <heed/gain.h>

#include <math.h>

#define COVARYING_GROUP "covarying"

/* "in" and "out". */
extern const char *const TEST_NAMES[HEED_TEST_COUNT];

/* As columns are named. */
extern const char *const MEASURE_NAMES[HEED_MEASURE_COUNT], *const AXIS_NAMES[HEED_AXIS_COUNT];

typedef struct {
    heed_result *rows;
    size_t count;
} result_list;

heed_status results_read(arena *owner, const char *path, result_list *results, heed_error *error);

heed_status results_write(result_list results, const char *path, heed_error *error);

bool results_are_a_sweep(result_list results);

/* The mean over the rows that have the measure; NaN if none has. */
double mean_measure(result_list results, heed_network network, heed_measure measure);

static inline bool has_network(result_list results, heed_network network) {
    return !isnan(mean_measure(results, network, HEED_ACCURACY_IN));
}

static inline double accuracy_change(const heed_result *result, heed_test test) {
    return result->accuracy[test] - result->base[test];
}

#endif
