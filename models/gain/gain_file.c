#include "models/gain/gain_file.h"

#include "io/npy.h"
#include "models/gain/gain_shape.h"

#include <math.h>

set_paths paths_of_set(const char *name) {
    return (set_paths){.gain = set_file("gains", name, "npy"),
                       .curve = set_file("curves", name, "csv"),
                       .training_record = set_file(RECORDS_FOLDER, name, "train.json"),
                       .score_record = set_file(RECORDS_FOLDER, name, "score.json"),
                       .checkpoint = set_file(RECORDS_FOLDER, name, "checkpoint")};
}

static heed_status read_values(arena *owner, const char *path, const npy_array *array, float **gain,
                               heed_error *error) {
    const size_t count = shape_count(array->shape);
    float *values = *gain = ARENA_NEW(owner, float, count);
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < count; i++) {
        values[i] = (float)npy_value(array, i);
        if (!isfinite(values[i]) || values[i] < 0)
            return FAIL(error, HEED_BAD_INPUT,
                        "%s: holds %g, but a gain is finite and not negative", path, values[i]);
    }
    return HEED_OK;
}

heed_status gain_read(const char *path, array_shape z, float *full, heed_error *error) {
    SCOPED_ARENA(scratch);
    npy_array array;
    float *parameters;
    TRY(npy_open(&scratch, path, &array, error));
    for (heed_gain_shape shape = 0; HEED_GAIN_SHAPE_NAMES[shape]; shape++)
        if (shapes_agree(array.shape, parameter_shape(shape, z))) {
            TRY(read_values(&scratch, path, &array, &parameters, error));
            gain_expand(shape, z, parameters, full);
            return HEED_OK;
        }
    return FAIL(error, HEED_BAD_INPUT, "%s: has shape %s, but a gain is %s, %s or %s", path,
                shape_format(array.shape).text, shape_format(z).text,
                shape_format(parameter_shape(HEED_GAIN_CHANNEL, z)).text,
                shape_format(parameter_shape(HEED_GAIN_POSITION, z)).text);
}

heed_status gain_read_stored(arena *owner, const char *path, array_shape *shape, float **gain,
                             heed_error *error) {
    SCOPED_ARENA(scratch);
    npy_array array;
    TRY(npy_open(&scratch, path, &array, error));
    size_t sizes[MAX_RANK] = {0}, rank = 0;
    for (size_t axis = 0; axis < array.shape.rank; axis++)
        if (array.shape.sizes[axis] != 1)
            sizes[rank++] = array.shape.sizes[axis];
    *shape =
        rank == 1 ? SHAPE(1, 1, sizes[0]) : SHAPE(sizes[0], sizes[1], rank == 2 ? 1 : sizes[2]);
    if (rank > 3 || shape_count(*shape) == 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: has shape %s, which no gain has", path,
                    shape_format(array.shape).text);
    return read_values(owner, path, &array, gain, error);
}
