/* The stages of a gain study, for callers that hold the run's folder themselves. They ignore their
 * options' `out`. Each tells how much was left to do, which is all that a preview finds out. */
#ifndef HEED_MODELS_GAIN_STAGES_H
#define HEED_MODELS_GAIN_STAGES_H

#include "io/store/folder.h"
#include "models/gain/sets/similarity.h"

#include <heed/gain.h>

#define RESULTS_FILE "results.csv"
#define CLASS_RESULTS_FILE "class-results.csv"
#define SWEEP_FILE "sweep.csv"
#define REPORT_PAGE "report.html"
#define RESULTS_RECORD "records/results.json"
#define DESIGN_RECORD "records/design.json"

/* By network: fits to make, or sets to score. */
typedef struct {
    size_t count[HEED_NETWORK_COUNT];
    size_t examples[HEED_NETWORK_COUNT]; /* of the sets' own, in one epoch of those fits */
} pending_work;

static inline bool nothing_pending(const pending_work *pending) {
    return !(pending->count[HEED_BASE] || pending->count[HEED_ATTENDED] ||
             pending->count[HEED_ALL_CLASSES] || pending->count[HEED_OFFSET]);
}

/* Folders of the same study that hold what a run needs. Each may be NULL. */
typedef struct {
    const char *design;                      /* of its sets, from the same images at any place */
    const char *sources[HEED_NETWORK_COUNT]; /* an earlier cell that has the same network */
} run_relatives;

heed_status design_into(output_folder *run, const heed_design_options *options,
                        heed_group_range ranges[HEED_GROUP_COUNT], bool *was_current,
                        heed_error *error);

heed_status design_check(const heed_design_options *options, heed_error *error);

/* Takes what the folder's design measured, if that was on all the classes of this
 * training cache. A caller that knows the images to be the same says so. */
heed_status design_measures(const char *folder, const feature_cache *train, bool same_images,
                            class_measures *measures, bool *found, heed_error *error);

heed_status train_into(output_folder *run, const heed_train_options *options,
                       const run_relatives *relatives, pending_work *pending, heed_error *error);

heed_status evaluate_into(output_folder *out, const heed_evaluate_options *options,
                          const run_relatives *relatives, pending_work *pending, heed_error *error);

heed_status report_into(output_folder *out, const char *results, uint64_t seed, bool *was_current,
                        heed_error *error);

#endif
