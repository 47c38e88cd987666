/* log Z, by annealed importance sampling (Neal, 2001) from independent units to the machine. */
#ifndef HEED_MODELS_DBM_ANNEALING_H
#define HEED_MODELS_DBM_ANNEALING_H

#include "engine/graded.h"
#include "models/dbm/network.h"

/* Sets log_z and effective_runs. rates (levels) have one row: how often each unit is on at the
 * start, above 0 and below 1. Any are valid, and those near the machine's own need fewest steps. */
heed_status dbm_estimate_log_z(const dbm_network *network, const graded_matrix *rates,
                               const heed_dbm_annealing *options, const heed_runtime *runtime,
                               heed_dbm_likelihood *found, heed_error *error);

#endif
