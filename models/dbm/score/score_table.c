#include "models/dbm/score/score_table.h"

#include "engine/core/numbers.h"
#include "io/formats/table.h"

const char DBM_SCORE_COLUMNS[] =
    "data,model,attention,cycles,class_error,reconstruction_error,class_low,class_high,"
    "reconstruction_low,reconstruction_high,activity,images\n";

void dbm_write_score(FILE *stream, const heed_dbm_scores *scores, const heed_dbm_score *score) {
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
    fputs(DBM_SCORE_COLUMNS, stream);
    for (; count > 0; count--, scores++)
        for (size_t i = 0; i < scores->count; i++)
            dbm_write_score(stream, scores, &scores->at[i]);
}
