/* Gains as NPY files, and where a run keeps what belongs to a set. */
#ifndef HEED_MODELS_GAIN_GAIN_FILE_H
#define HEED_MODELS_GAIN_GAIN_FILE_H

#include "models/backbone/vgg16.h"
#include "models/gain/task_sets.h"

#define RECORDS_FOLDER "records"

/* Relative to the run. */
typedef struct {
    file_path gain, curve, training_record, score_record, checkpoint;
} set_paths;

set_paths paths_of_set(const char *name);

/* Reads (7, 7, 512), with any axes of size 1, and refuses a negative or non-finite gain. */
heed_status gain_read(const char *path, float gain[FEATURE_COUNT], heed_error *error);

#endif
