/* The stages that ranks share. The lead begins one, and each other rank calls its function, which
 * takes its inputs from the lead (engine/mpi/ranks.h). */
#ifndef HEED_MODELS_ASSIST_H
#define HEED_MODELS_ASSIST_H

#include "engine/mpi/ranks.h"

enum {
    SHARE_EXTRACTION = NO_MORE_STAGES + 1,
    SHARE_TRAINING,
    SHARE_SCORING,
    SHARE_DBM_MODELS,
    SHARED_STAGE_COUNT
};

typedef heed_status assist_function(const heed_runtime *runtime, heed_error *error);

assist_function assist_extraction, assist_training, assist_scoring, assist_dbm_models;

#endif
