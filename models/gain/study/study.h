/* Going through a study's stages in order, to do them or to see what is left. */
#ifndef HEED_MODELS_GAIN_STUDY_STUDY_H
#define HEED_MODELS_GAIN_STUDY_STUDY_H

#include "models/gain/stages.h"
#include "models/gain/study/settings.h"

/* What was current on arrival. A preview stops looking at the first stage that is not, since all
 * that follows depends on it; the later fields then stay zero. */
typedef struct {
    bool data[DATA_ROLES], design, gains, scores, report;
    pending_work training, scoring;
} study_state;

heed_status study_walk(const gain_study *study, folder_policy policy, const heed_runtime *runtime,
                       study_state *state, heed_error *error);

#endif
