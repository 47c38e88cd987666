/* What a run holds beyond results.csv, for the report. Any of it may be absent. */
#ifndef HEED_MODELS_GAIN_REPORT_EVIDENCE_H
#define HEED_MODELS_GAIN_REPORT_EVIDENCE_H

#include "io/formats/json.h"
#include "io/fs/checksum.h"
#include "models/gain/eval/results.h"

#include <heed/classes.h>

typedef struct {
    file_path run;      /* the folder with gains/ and curves/ */
    json_t *provenance; /* settings, checksums and versions, by heading */
    file_path classes;  /* class-results.csv, or else sets.csv; empty if there is neither */
    checksum_text of_classes;
} run_evidence;

/* Reads no more than it takes to know whether a report is current. */
heed_status evidence_find(arena *owner, const char *results_path, run_evidence *evidence,
                          heed_error *error);

typedef struct {
    size_t label;
    double change; /* in the class's accuracy; 0 marks the end of a ranking */
} class_change;

typedef enum { MOST_HELPED, MOST_HURT, RANKINGS } class_ranking;
enum { RANKED_OVERALL = 10, RANKED_IN_A_SET = 3 };

typedef struct {
    bool has[HEED_CLASS_COUNT]; /* none, if its classes are not known */
    class_change ranked[RANKINGS][RANKED_IN_A_SET];
} set_classes;

typedef struct {
    set_classes *sets; /* one for each result */
    bool has_changes;
    /* By the mean change over the sets that have the class, or for the most hurt, that do not. */
    class_change ranked[RANKINGS][RANKED_OVERALL];
} class_evidence;

heed_status evidence_read_classes(arena *owner, const run_evidence *evidence, result_list results,
                                  class_evidence *classes, heed_error *error);

#endif
