/* A study's verdicts on the paper's claims, and its CSV files. */
#include "engine/numbers.h"
#include "io/table.h"
#include "models/dbm/estimate.h"
#include "models/dbm/study/study.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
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
    return seeds > 1 &&
           fabs(gsl_stats_mean(gaps, 1, seeds)) * sqrt((double)seeds) >
               gsl_cdf_tdist_Pinv(0.975, (double)seeds - 1) * gsl_stats_sd(gaps, 1, seeds);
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

static void write_claims(FILE *stream, const dbm_study *study) {
    static const char *const MEASURES[] = {"class_error", "reconstruction_error", "activity"};
    fputs("claim,paper,measure,verdict,value,low,high,against,against_low,against_high\n", stream);
    for (const dbm_claim *claim = study->design->claims; claim->text; claim++) {
        const dbm_finding finding = dbm_study_judge(study, claim);
        if (!finding.verdict)
            continue;
        table_write_text(stream, claim->text);
        fprintf(stream, ",%s,%s,%s", claim->paper, MEASURES[claim->measure], finding.verdict);
        dbm_write_estimate(stream, finding.first);
        dbm_write_estimate(stream, finding.second);
        fputc('\n', stream);
    }
}

static void write_tuning(FILE *stream, const dbm_study *study) {
    fputs("data,model,attention,zeta1,zeta2,strength,radius,class_error\n", stream);
    for (dbm_condition_id id = 0; id < DBM_CONDITIONS; id++)
        for (size_t i = 0; i < study->tunings[id].count; i++) {
            const heed_dbm_scores *scores = &study->scores[id];
            const heed_dbm_attention *tried = &study->tunings[id].candidates[i];
            fprintf(stream, "%s,%s,%s", scores->data, scores->model, scores->attention);
            if (tried->zeta_count)
                fprintf(stream, ",%g,%g,,", tried->zetas[0], tried->zetas[1]);
            else
                fprintf(stream, ",,,%g,%g", tried->spotlight_strength, tried->spotlight_radius);
            table_write_number(stream, study->tunings[id].errors[i]);
            fputc('\n', stream);
        }
}

static void write_clutter(FILE *stream, const dbm_study *study) {
    fputs("clutter,model,attention,cycles,class_error,class_low,class_high\n", stream);
    for (size_t curve = 0; curve < DBM_CLUTTER_CURVES; curve++)
        for (size_t level = 0; level < DBM_CLUTTER_LEVELS; level++) {
            const heed_dbm_scores *scores = &study->clutter[curve][level];
            for (size_t i = 0; i < scores->count; i++) {
                fprintf(stream, "%zu,%s,%s,%zu", level * study->design->clutter_step, scores->model,
                        scores->attention, scores->at[i].cycles);
                dbm_write_estimate(stream, scores->at[i].class_error);
                fputc('\n', stream);
            }
        }
}

static void write_main(FILE *stream, const dbm_study *study) {
    heed_dbm_write_scores(stream, study->scores, DBM_MAIN_CONDITIONS);
}

static void write_side(FILE *stream, const dbm_study *study) {
    heed_dbm_write_scores(stream, study->scores + DBM_MAIN_CONDITIONS,
                          DBM_CONDITIONS - DBM_MAIN_CONDITIONS);
}

heed_status dbm_study_write_tables(const dbm_study *study, heed_error *error) {
    static const struct {
        const char *name;
        void (*write)(FILE *stream, const dbm_study *study);
        bool side;
    } TABLES[] = {{"scores.csv", write_main},
                  {"claims.csv", write_claims},
                  {"tuning.csv", write_tuning},
                  {"side.csv", write_side, true},
                  {"clutter.csv", write_clutter, true}};
    SCOPED_ARENA(scratch);
    output_file *output;
    for (size_t i = 0; i < COUNT_OF(TABLES); i++) {
        if (TABLES[i].side && study->options->main_only)
            continue;
        TRY(output_open(&scratch, path_join(study->options->out, TABLES[i].name).text, &output,
                        error));
        TABLES[i].write(output->stream, study);
        TRY(output_commit(output, error));
    }
    for (size_t replication = 0; replication < study->options->seeds; replication++) {
        TRY(output_open(&scratch, dbm_study_path(study, replication, "scores", "csv").text, &output,
                        error));
        heed_dbm_write_scores(output->stream, study->by_seed[replication], DBM_CONDITIONS);
        TRY(output_commit(output, error));
    }
    return HEED_OK;
}
