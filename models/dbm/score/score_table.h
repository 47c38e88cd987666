/* Scores as CSV. */
#ifndef HEED_MODELS_DBM_SCORE_SCORE_TABLE_H
#define HEED_MODELS_DBM_SCORE_SCORE_TABLE_H

#include <heed/dbm.h>

/* The header, with its line's end. */
extern const char DBM_SCORE_COLUMNS[];

/* The row of one checkpoint. */
void dbm_write_score(FILE *stream, const heed_dbm_scores *scores, const heed_dbm_score *score);

#endif
