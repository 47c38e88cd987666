/* Keeping validation images apart from training images. An image is known by its file's bytes. */
#ifndef HEED_MODELS_GAIN_EVAL_OVERLAP_H
#define HEED_MODELS_GAIN_EVAL_OVERLAP_H

#include "io/cache/cache.h"
#include "io/store/folder.h"
#include "models/gain/sets/task_sets.h"

/* Past this share of the validation images, the overlap is a mistake rather than a few copies. */
static const double MOST_OVERLAP = 0.05;

/* The validation images that count. */
typedef struct {
    const feature_cache *cache;
    bool *left_out; /* (images) */
    size_t left_out_count;
    size_t class_size[HEED_CLASS_COUNT]; /* without those */
} scored_images;

/* Starts with all of the cache. */
heed_status scored_images_open(arena *owner, const feature_cache *val, scored_images *scored,
                               heed_error *error);

/* Fails if the validation cache is the training cache, given by its checksum. */
heed_status check_kept_apart(const feature_cache *val, const char *training_checksum,
                             heed_error *error);

/* Leaves out the training cache's images, and fails if that makes too many. */
heed_status leave_out_cache(scored_images *scored, const feature_cache *train, heed_error *error);

/* The same for a training cache that the run may remember. */
heed_status leave_out_remembered(scored_images *scored, const char *run,
                                 const char *training_checksum, heed_error *error);

/* Gives a notice if any are left out. */
void report_left_out(const scored_images *scored, const heed_runtime *runtime);

/* Keeps the training cache's images and classes in the run, since evaluation does not see it. */
heed_status remember_training(output_folder *run, const feature_cache *train, heed_error *error);

/* Adds those classes to `classes`. */
heed_status recall_classes(const char *run, const char *training_checksum, task_set *classes,
                           heed_error *error);

#endif
