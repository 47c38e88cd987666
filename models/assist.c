#include "models/assist.h"

#include "engine/core/arguments.h"

heed_status heed_ranks_assist(const heed_runtime *runtime, heed_error *error) {
    static assist_function *const FUNCTIONS[SHARED_STAGE_COUNT] = {
        [SHARE_EXTRACTION] = assist_extraction,
        [SHARE_TRAINING] = assist_training,
        [SHARE_SCORING] = assist_scoring,
        [SHARE_DBM_MODELS] = assist_dbm_models,
    };
    TRY(runtime_check(runtime, error));
    if (rank_leads(runtime))
        return FAIL(error, HEED_BAD_ARGUMENT, "the first rank leads, and does not assist");
    for (;;) {
        shared_stage stage = NO_MORE_STAGES;
        TRY(ranks_await_stage(runtime, &stage, error));
        if (stage == NO_MORE_STAGES)
            return HEED_OK;
        TRY(FUNCTIONS[stage](runtime, error));
    }
}
