/* The report that compares a sweep's cells. */
#ifndef HEED_MODELS_GAIN_REPORT_SWEEP_H
#define HEED_MODELS_GAIN_REPORT_SWEEP_H

#include "io/formats/json.h"
#include "models/gain/eval/results.h"

#define SWEEP_FIGURE "sweep"

/* Writes cells.csv, the figure and the page into the folder. */
heed_status report_sweep(result_list results, json_t *provenance, const char *folder,
                         heed_error *error);

#endif
