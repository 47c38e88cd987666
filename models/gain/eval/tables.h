/* From scores by class to a run's tables: results.csv and class-results.csv. */
#ifndef HEED_MODELS_GAIN_EVAL_TABLES_H
#define HEED_MODELS_GAIN_EVAL_TABLES_H

#include "models/gain/eval/trained.h"

typedef struct {
    class_scores *networks[HEED_NETWORK_COUNT]; /* NULL for a network that the set lacks */
} set_scores;

/* Writes both files into `folder`. Classes that the cache lacks do not count. */
heed_status write_tables(const char *folder, const trained_run *trained, const set_scores *scores,
                         heed_error *error);

#endif
