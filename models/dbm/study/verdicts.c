/* A study's verdicts on the paper's claims. */
#include "models/dbm/study/study.h"

#include <math.h>

static heed_dbm_estimate look_up(const heed_dbm_scores *scores, dbm_result_id result,
                                 dbm_measure measure) {
    return dbm_estimate_of(&scores[result.condition].at[result.checkpoint], measure);
}

/* Both results of a replication come from one seed, so their differences get a paired t-test. */
static bool differs_clearly(const dbm_study *study, const dbm_claim *claim) {
    const size_t seeds = study->options->seeds;
    double gaps[HEED_DBM_MAX_SEEDS];
    for (size_t i = 0; i < seeds; i++)
        gaps[i] = look_up(study->by_seed[i], claim->first, claim->measure).mean -
                  look_up(study->by_seed[i], claim->second, claim->measure).mean;
    return dbm_is_clearly_not_zero(gaps, seeds);
}

static const char *verdict_on(const dbm_study *study, const dbm_claim *claim,
                              heed_dbm_estimate first, heed_dbm_estimate second) {
    static const char HOLDS[] = "holds", FAILS[] = "does not hold";
    if (claim->relation == DBM_AT_MOST)
        return first.mean <= claim->bound ? HOLDS : FAILS;
    if (claim->relation == DBM_BARELY_BELOW)
        return first.mean >= 0.9 * second.mean ? HOLDS : FAILS;
    if (first.high < second.low || second.high < first.low || differs_clearly(study, claim))
        return first.mean < second.mean ? HOLDS : FAILS;
    return "unclear";
}

dbm_finding dbm_study_judge(const dbm_study *study, const dbm_claim *claim) {
    const bool compares = claim->relation != DBM_AT_MOST;
    dbm_finding finding = {
        NULL, look_up(study->scores, claim->first, claim->measure), {claim->bound, NAN, NAN}};
    if (compares)
        finding.second = look_up(study->scores, claim->second, claim->measure);
    if (dbm_study_runs(study, claim->first.condition) &&
        (!compares || dbm_study_runs(study, claim->second.condition)))
        finding.verdict = verdict_on(study, claim, finding.first, finding.second);
    return finding;
}
