#include "models/gain/gain_file.h"

#include "io/npy.h"

#include <math.h>

set_paths paths_of_set(const char *name) {
    return (set_paths){.gain = set_file("gains", name, "npy"),
                       .curve = set_file("curves", name, "csv"),
                       .training_record = set_file(RECORDS_FOLDER, name, "train.json"),
                       .score_record = set_file(RECORDS_FOLDER, name, "score.json"),
                       .checkpoint = set_file(RECORDS_FOLDER, name, "checkpoint")};
}

heed_status gain_read(const char *path, float gain[FEATURE_COUNT], heed_error *error) {
    SCOPED_ARENA(scratch);
    npy_array array;
    TRY(npy_open(&scratch, path, &array, error));
    if (!shapes_agree(array.shape, FEATURE_SHAPE))
        return FAIL(error, HEED_BAD_INPUT, "%s: has shape %s, but a gain is %s", path,
                    shape_format(array.shape).text, shape_format(FEATURE_SHAPE).text);
    for (size_t i = 0; i < FEATURE_COUNT; i++) {
        gain[i] = (float)npy_value(&array, i);
        if (!isfinite(gain[i]) || gain[i] < 0)
            return FAIL(error, HEED_BAD_INPUT,
                        "%s: holds %g, but a gain is finite and not negative", path, gain[i]);
    }
    return HEED_OK;
}
