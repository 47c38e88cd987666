/* log Z, by annealed importance sampling (Neal, 2001) from the uniform distribution.
 *
 * Starting from the data's own rates looks cheaper, but is not safe. On that path a sparse machine
 * falls silent, finds its objects too late, and gives a log Z that is several nats too low. */
#ifndef HEED_MODELS_DBM_INFER_ANNEALING_H
#define HEED_MODELS_DBM_INFER_ANNEALING_H

#include "models/dbm/model/network.h"

/* Sets log_z and effective_runs. */
heed_status dbm_estimate_log_z(const dbm_network *network, const heed_dbm_annealing *options,
                               const heed_runtime *runtime, heed_dbm_likelihood *found,
                               heed_error *error);

#endif
