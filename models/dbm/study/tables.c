/* A study's CSV files. */
#include "io/formats/table.h"
#include "models/dbm/study/study.h"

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
                fprintf(stream, "%zu,%s,%s,%zu", dbm_clutter_level(study->design->sets[0], level),
                        scores->model, scores->attention, scores->at[i].cycles);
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
        TRY(output_open(&scratch,
                        path_join(dbm_study_folder(study, replication).text, "scores.csv").text,
                        &output, error));
        heed_dbm_write_scores(output->stream, study->by_seed[replication], DBM_CONDITIONS);
        TRY(output_commit(output, error));
    }
    return HEED_OK;
}
