/* Scores for a model's file, and their table. */
#include "io/table.h"
#include "models/dbm/machine.h"
#include "models/dbm/score.h"

heed_status heed_dbm_evaluate(const heed_dbm_trial *trial, heed_dbm_scores *scores,
                              const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    dbm_machine *machine;
    dbm_data data;
    TRY(dbm_trial_open(&scratch, trial, runtime, &machine, &data, error));
    return dbm_score(&machine->decoder, &data, trial, machine->model.depth, runtime, scores, error);
}

static void write_score(FILE *stream, const heed_dbm_scores *scores, const heed_dbm_score *score) {
    const double numbers[] = {
        score->class_error.mean, score->reconstruction_error.mean, score->class_error.low,
        score->class_error.high, score->reconstruction_error.low,  score->reconstruction_error.high,
        score->activity.mean};
    table_write_text(stream, scores->data);
    fprintf(stream, ",%s,%s,%zu", scores->model, scores->attention, score->cycles);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        table_write_number(stream, numbers[i]);
    fprintf(stream, ",%zu\n", score->images);
}

void heed_dbm_write_scores(FILE *stream, const heed_dbm_scores *scores, size_t count) {
    fputs("data,model,attention,cycles,class_error,reconstruction_error,class_low,class_high,"
          "reconstruction_low,reconstruction_high,activity,images\n",
          stream);
    for (; count > 0; count--, scores++)
        for (size_t i = 0; i < scores->count; i++)
            write_score(stream, scores, &scores->at[i]);
}
