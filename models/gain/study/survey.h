/* A quick look at a study's images, for a dry run. */
#ifndef HEED_MODELS_GAIN_STUDY_SURVEY_H
#define HEED_MODELS_GAIN_STUDY_SURVEY_H

#include "engine/core/buffer.h"

#include <heed/cache.h>

typedef struct {
    double images, classes;
} data_size;

/* Counts the images, without decoding them. A gibibyte after the first one, it extrapolates by
 * size, and assumes all 1,000 classes. */
heed_status survey_size(const heed_extract_options *data, data_size *size, heed_error *error);

/* Appends one of the first images' files to each buffer, repeating one if there are too few. */
heed_status survey_first_files(const heed_extract_options *data, size_t count, buffer *files,
                               heed_error *error);

#endif
