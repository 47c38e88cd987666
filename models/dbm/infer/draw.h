/* Random states for a word of units, from their inputs. */
#ifndef HEED_MODELS_DBM_INFER_DRAW_H
#define HEED_MODELS_DBM_INFER_DRAW_H

#include "models/dbm/model/model.h"

/* Names a draw of a whole layer. */
typedef struct {
    uint64_t seed;
    const char *purpose;
    uint64_t time; /* below 2⁴⁸ */
    size_t level, first_row;
} dbm_draw;

/* Turns inputs (rows, 64) into probabilities, and draws one word of `states` from them. */
void dbm_draw_units(const kernel_set *kernels, dbm_draw draw, float *inputs, size_t word,
                    const bit_matrix *states);

/* The same for the labels, which are the last word: a softmax, and one label for each row. */
void dbm_draw_labels(dbm_draw draw, float *inputs, size_t classes, const bit_matrix *states);

#endif
