/* Gains as NPY files, and where a run keeps what belongs to a set. */
#ifndef HEED_MODELS_GAIN_GAIN_FILE_H
#define HEED_MODELS_GAIN_GAIN_FILE_H

#include "io/shape.h"
#include "models/gain/task_sets.h"

#define RECORDS_FOLDER "records"

/* Relative to the run. */
typedef struct {
    file_path gain, curve, training_record, score_record, checkpoint;
} set_paths;

set_paths paths_of_set(const char *name);

/* Reads a gain of any shape that fits z, with any axes of size 1, and expands it to z's. Refuses a
 * negative or non-finite gain. */
heed_status gain_read(const char *path, array_shape z, float *full, heed_error *error);

/* The same where z is not known: gives the gain as it is stored, with three axes. */
heed_status gain_read_stored(arena *owner, const char *path, array_shape *shape, float **gain,
                             heed_error *error);

#endif
