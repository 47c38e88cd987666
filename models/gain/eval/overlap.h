/* Keeping validation images apart from training images. */
#ifndef HEED_MODELS_GAIN_EVAL_OVERLAP_H
#define HEED_MODELS_GAIN_EVAL_OVERLAP_H

#include "io/cache/cache.h"
#include "io/store/folder.h"

/* Fails if the validation cache is the training cache, given by its checksum. */
heed_status check_kept_apart(const feature_cache *val, const char *training_checksum,
                             heed_error *error);

/* Gives a notice if the caches share image files. */
heed_status report_overlap(const feature_cache *train, const feature_cache *val,
                           const heed_runtime *runtime, heed_error *error);

/* Keeps the checksums of the training images in the run, since evaluation sees no training cache.
 */
heed_status remember_images(output_folder *run, const feature_cache *train, heed_error *error);

/* report_overlap, if the run remembers the training cache that has this checksum. */
heed_status report_remembered_overlap(const char *run, const char *training_checksum,
                                      const feature_cache *val, const heed_runtime *runtime,
                                      heed_error *error);

#endif
