/* The paper's experiments and claims, as tables. */
#ifndef HEED_MODELS_DBM_STUDY_DESIGN_H
#define HEED_MODELS_DBM_STUDY_DESIGN_H

#include "models/dbm/score/estimate.h"

/* The models that a study trains, slowest first, so that threads finish together. */
typedef enum {
    DBM_ZERO_BIAS,
    DBM_RRF,
    DBM_NO_LASSO,
    DBM_PLAIN_2,
    DBM_PLAIN,
    DBM_VARIANTS
} dbm_variant;

typedef enum { DBM_NO_ATTENTION, DBM_SUPPRESSION, DBM_SPOTLIGHT } dbm_mechanism;

typedef enum { DBM_SWEEP, DBM_EARLY, DBM_SETTLED, DBM_CHECKPOINTS } dbm_checkpoint;

typedef enum {
    CLEAN_PLAIN,
    CLEAN_RRF,
    MULTI_PLAIN,
    MULTI_PLAIN_2,
    MULTI_RRF,
    MULTI_SUPPRESSED,
    MULTI_SPOTLIT,
    CLUTTER_PLAIN,
    CLUTTER_RRF,
    CLUTTER_SUPPRESSED,
    DBM_MAIN_CONDITIONS, /* these go in scores.csv, and the rest in side.csv */
    FROM_LAYER_1 = DBM_MAIN_CONDITIONS,
    FROM_LAYER_2,
    WITHOUT_TOP,
    NO_LASSO_MULTI,
    NO_LASSO_CLUTTER,
    BLANK_RRF,
    ZERO_BIAS_BLANK,
    ZERO_BIAS_CLEAN,
    ZERO_BIAS_CROWDED,
    ZERO_BIAS_SUPPRESSED,
    DBM_CONDITIONS,
} dbm_condition_id;

typedef struct {
    const char *data; /* NULL if this study lacks the condition */
    dbm_variant variant;
    dbm_mechanism mechanism;
    const char *model; /* its name in the tables, if not the variant's */
    size_t removed;    /* layers taken off the top */
    size_t level;      /* whose projection is scored; 0 for the top */
    bool blank;        /* whether every pixel is turned off */
} dbm_condition;

typedef struct {
    dbm_condition_id condition;
    dbm_checkpoint checkpoint;
} dbm_result_id;

typedef enum {
    DBM_BELOW,        /* the first result is below the second */
    DBM_BARELY_BELOW, /* it is within a tenth of the second, or above it */
    DBM_AT_MOST,      /* it is at most the bound */
} dbm_relation;

typedef struct {
    const char *text, *paper;
    dbm_measure measure;
    dbm_relation relation;
    dbm_result_id first, second;
    double bound;
} dbm_claim;

typedef struct {
    const char *title, *credit;
    const char *sets[3]; /* the training set comes first */
    size_t set_count;
    double chance;
    dbm_condition conditions[DBM_CONDITIONS];
    const dbm_claim *claims; /* ends with one that has no text */
} dbm_design;

extern const dbm_design DBM_DESIGNS[];
extern const char *const DBM_VARIANT_NAMES[DBM_VARIANTS];

#endif
