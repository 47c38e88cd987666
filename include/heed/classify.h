/* Classifying image files, with or without a gain. */
#ifndef HEED_CLASSIFY_H
#define HEED_CLASSIFY_H

#include <heed/cache.h>
#include <heed/classes.h>

HEED_BEGIN_C

/* Zero gives each optional field its default. */
typedef struct {
    const char *const *images; /* (image_count): image files */
    size_t image_count;
    const char *model; /* as for heed_extract */
    const char *gain;  /* an NPY file that fits the features at `place` */
    heed_resize resize;
    const char *place; /* where the gain sits, as for heed_extract */
} heed_classify_options;

/* Fills the caller's `probabilities`, of shape (image_count, HEED_CLASS_COUNT); after a failure
 * they mean nothing. Keeps no pointer, and calls from different threads may run at once.
 *
 * Each call loads the model, so give it many images. Up to 12 take a quicker way, whose results
 * differ by rounding. More are held in memory as a cache would hold them on the disk. */
heed_status heed_classify(const heed_classify_options *options, float *probabilities,
                          const heed_runtime *runtime, heed_error *error);

HEED_END_C

#endif
