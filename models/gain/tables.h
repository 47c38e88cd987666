/* From scores by class to a run's tables: results.csv and class-results.csv. */
#ifndef HEED_MODELS_GAIN_TABLES_H
#define HEED_MODELS_GAIN_TABLES_H

#include "models/gain/scoring.h"
#include "models/gain/task_sets.h"

typedef struct {
    const task_set *set;
    double similarity, epochs; /* from training; NaN for a gain that came from elsewhere */
    class_scores scores;
} scored_set;

/* Writes both files into `folder`. Classes that the cache lacks do not count. */
heed_status write_tables(const char *folder, const feature_cache *val, const class_scores *base,
                         const scored_set *sets, size_t count, heed_error *error);

#endif
