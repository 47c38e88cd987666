/* What a run holds beyond results.csv, for the report. Any of it may be absent. */
#ifndef HEED_MODELS_GAIN_REPORT_EVIDENCE_H
#define HEED_MODELS_GAIN_REPORT_EVIDENCE_H

#include "io/formats/document.h"
#include "models/gain/eval/results.h"
#include "models/gain/sets/task_sets.h"

typedef struct {
    task_set set;                     /* without classes, if they are not known */
    double changes[HEED_CLASS_COUNT]; /* in each class's accuracy; NaN if not scored */
} set_evidence;

typedef struct {
    file_path run;      /* the folder with gains/ and curves/ */
    set_evidence *sets; /* one for each result */
    bool has_changes;
    json_t *provenance; /* settings, checksums and versions, by heading */
} run_evidence;

heed_status evidence_read(arena *owner, const char *results_path, result_list results,
                          run_evidence *evidence, heed_error *error);

#endif
