/* Gains as NPY files, and where a run keeps what belongs to a set. */
#ifndef HEED_MODELS_GAIN_GAIN_FILE_H
#define HEED_MODELS_GAIN_GAIN_FILE_H

#include "io/formats/json.h"
#include "io/fs/checksum.h"
#include "models/backbone/weights.h"
#include "models/gain/sets/task_sets.h"

#define RECORDS_FOLDER "records"

/* "base", "attended", "all-classes" and "offset". */
extern const char *const NETWORK_NAMES[HEED_NETWORK_COUNT];

/* Relative to the run. */
typedef struct {
    file_path gain, curve, training_record, score_record, checkpoint;
} set_paths;

set_paths paths_of_set(const char *name);

/* The same for any of a set's networks. All sets share the gain for all classes, but not its
 * scores. */
set_paths paths_of_network(heed_network network, const char *name);

/* Of a gain that is expanded to z's shape. */
checksum_text gain_checksum(const float *full, array_shape z);

/* Fails unless `sum` is the checksum in the result of the training record at `record`. */
heed_status gain_check_unchanged(const char *path, checksum_text sum, const char *record,
                                 json_t *result, heed_error *error);

/* What made the features that a gain was trained on, from that same result, which keeps the texts.
 */
heed_status gain_origin(json_t *result, const char *record, feature_origin *origin,
                        heed_error *error);

/* Reads a gain of any shape that fits z, with any axes of size 1 and the channels last or first,
 * and expands it to z's. Refuses a negative or non-finite gain. */
heed_status gain_read(const char *path, array_shape z, float *full, heed_error *error);

/* The same for a gain that is used on its own, at the weights' place. If it lies in a run, checks
 * that it was trained there, with these weights, and has not changed. */
heed_status gain_read_for(const char *path, const weights_file *weights, float *full,
                          heed_error *error);

/* gain_read where z is not known: gives the gain as it is stored, with three axes. */
heed_status gain_read_stored(arena *owner, const char *path, array_shape *shape, float **gain,
                             heed_error *error);

#endif
