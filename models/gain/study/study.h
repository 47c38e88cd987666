/* Going through a study's stages in order, to do them or to see what is left. */
#ifndef HEED_MODELS_GAIN_STUDY_STUDY_H
#define HEED_MODELS_GAIN_STUDY_STUDY_H

#include "models/gain/study/settings.h"

typedef struct {
    bool sets, gains, scores, report;
    pending_work training, scoring;
} cell_state;

/* What was current on arrival. A preview does not look at a stage that depends on one that is not;
 * those fields stay zero. */
typedef struct {
    bool (*data)[DATA_ROLES]; /* (places) */
    bool design;
    cell_state *cells;
    bool report;
} study_state;

heed_status study_walk(arena *owner, const gain_study *study, folder_policy policy,
                       const heed_runtime *runtime, study_state *state, heed_error *error);

#endif
