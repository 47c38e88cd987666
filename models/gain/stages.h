/* The stages of a gain study, for callers that hold the run's folder themselves. They ignore their
 * options' `out`. Each tells how much was left to do, which is all that a preview finds out. */
#ifndef HEED_MODELS_GAIN_STAGES_H
#define HEED_MODELS_GAIN_STAGES_H

#include "io/folder.h"

#include <heed/gain.h>

#define RESULTS_FILE "results.csv"
#define CLASS_RESULTS_FILE "class-results.csv"
#define REPORT_PAGE "report.html"
#define RESULTS_RECORD "records/results.json"
#define DESIGN_RECORD "records/design.json"

typedef struct {
    size_t sets;
    size_t examples; /* in one epoch of those sets, or in their evaluation */
} pending_work;

heed_status design_into(output_folder *run, const heed_design_options *options,
                        heed_group_range ranges[HEED_GROUP_COUNT], bool *was_current,
                        heed_error *error);

heed_status protocol_check(const heed_protocol *protocol, heed_error *error);

heed_status train_into(output_folder *run, const heed_train_options *options, pending_work *pending,
                       heed_error *error);

heed_status evaluate_into(output_folder *out, const heed_evaluate_options *options,
                          pending_work *pending, heed_error *error);

heed_status report_into(output_folder *out, const char *results, uint64_t seed, bool *was_current,
                        heed_error *error);

#endif
