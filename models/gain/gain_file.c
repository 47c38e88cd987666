#include "models/gain/gain_file.h"

#include "io/formats/npy.h"
#include "io/store/folder.h"
#include "models/gain/gain_shape.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define GAINS_FOLDER "gains"
#define BASELINES_FOLDER "baselines"

const char *const NETWORK_NAMES[] = {"base", "attended", "all-classes", "offset"};

set_paths paths_of_set(const char *name) {
    return (set_paths){.gain = set_file(GAINS_FOLDER, name, "npy"),
                       .curve = set_file("curves", name, "csv"),
                       .training_record = set_file(RECORDS_FOLDER, name, "train.json"),
                       .score_record = set_file(RECORDS_FOLDER, name, "score.json"),
                       .checkpoint = set_file(RECORDS_FOLDER, name, "checkpoint")};
}

set_paths paths_of_network(heed_network network, const char *name) {
    if (network == HEED_ATTENDED)
        return paths_of_set(name);
    const file_path records = path_join(RECORDS_FOLDER, NETWORK_NAMES[network]);
    const char *trained = network == HEED_ALL_CLASSES ? NETWORK_NAMES[network] : name;
    return (set_paths){.gain = set_file(BASELINES_FOLDER, trained, "npy"),
                       .curve = set_file(BASELINES_FOLDER, trained, "csv"),
                       .training_record = set_file(records.text, trained, "train.json"),
                       .score_record = set_file(records.text, name, "score.json"),
                       .checkpoint = set_file(records.text, trained, "checkpoint")};
}

checksum_text gain_checksum(const float *full, array_shape z) {
    return checksum_format(checksum(full, shape_count(z) * sizeof *full, 0));
}

heed_status gain_check_unchanged(const char *path, checksum_text sum, const char *record,
                                 json_t *result, heed_error *error) {
    const char *recorded;
    TRY(json_doc_unpack(result, record, error, "{s:s}", "checksum", &recorded));
    if (strcmp(recorded, sum.text) != 0)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: damaged, or changed since it was trained; if that is meant, remove %s",
                    path, record);
    return HEED_OK;
}

heed_status gain_origin(json_t *result, const char *record, feature_origin *origin,
                        heed_error *error) {
    *origin = (feature_origin){0};
    return json_doc_unpack(result, record, error, "{s:{s:s, s:s, s:s, s?s}}", "cache", "model",
                           &origin->model, "weights", &origin->weights, "resize", &origin->resize,
                           "place", &origin->place);
}

/* Networks can share a shape: VGG16's last features are ResNet-18's in size. */
static heed_status check_network(const char *path, feature_origin trained,
                                 const weights_file *weights, heed_error *error) {
    /* A named model's file has been checked against its digest, and need not be read again. */
    if (!weights_are_named(trained.model) || strcmp(trained.model, weights->model) != 0) {
        checksum_text sum;
        TRY(checksum_file(weights->path, &sum, error));
        if (strcmp(sum.text, trained.weights) != 0)
            return FAIL(error, HEED_BAD_INPUT,
                        "%s: was trained with other weights than %s; give --model %s", path,
                        weights->model, trained.model);
    }
    const char *place = place_as_recorded(weights->place);
    if (strcmp(trained.place ? trained.place : "", place ? place : "") != 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: was trained at %s, not at %s; give its --place",
                    path, trained.place ? trained.place : "the last place", weights->place.name);
    return HEED_OK;
}

/* Where a run would keep the record of the gain at `path`; empty if it is not where a run's are. */
static file_path record_beside(const char *path) {
    char absolute[PATH_MAX];
    if (!realpath(path, absolute))
        return (file_path){""};
    const file_path folder = path_parent(absolute);
    const char *name = path_base(absolute), *dot = strrchr(name, '.');
    const bool baseline = strcmp(path_base(folder.text), BASELINES_FOLDER) == 0;
    if (!dot || !(baseline || strcmp(path_base(folder.text), GAINS_FOLDER) == 0))
        return (file_path){""};
    return path_format("%s/" RECORDS_FOLDER "/%s%s%.*s.train.json", path_parent(folder.text).text,
                       baseline ? NETWORK_NAMES[HEED_ALL_CLASSES] : "", baseline ? "/" : "",
                       (int)(dot - name), name);
}

heed_status gain_read_for(const char *path, const weights_file *weights, float *full,
                          heed_error *error) {
    SCOPED_ARENA(scratch);
    const array_shape z = weights->place.shape;
    const file_path record = record_beside(path);
    json_t *recipe, *result = NULL;
    if (path_exists(record.text))
        TRY(record_read(&scratch, record.text, &recipe, &result, error));
    if (!result)
        return gain_read(path, z, full, error);
    feature_origin trained;
    TRY(gain_origin(result, record.text, &trained, error));
    TRY(check_network(path, trained, weights, error));
    TRY(gain_read(path, z, full, error));
    return gain_check_unchanged(path, gain_checksum(full, z), record.text, result, error);
}

/* PyTorch has (channels, height, width). Every place is square, with more channels than rows or
 * fewer, so the shape tells. */
static bool has_channels_first(array_shape stored) {
    const array_shape shape = shape_squeeze(stored);
    return shape.rank == 3 && shape.sizes[0] != shape.sizes[1] && shape.sizes[1] == shape.sizes[2];
}

static array_shape channels_last(array_shape stored) {
    const array_shape shape = shape_squeeze(stored);
    return has_channels_first(shape) ? SHAPE(shape.sizes[1], shape.sizes[2], shape.sizes[0])
                                     : shape;
}

/* Gives them with the channels last. */
static heed_status read_values(arena *owner, const char *path, const npy_array *array, float **gain,
                               heed_error *error) {
    const size_t count = shape_count(array->shape);
    const size_t planes =
        has_channels_first(array->shape) ? shape_squeeze(array->shape).sizes[0] : 1;
    float *values = *gain = ARENA_NEW(owner, float, count);
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < count; i++) {
        values[i] = (float)npy_value(array, i % planes * (count / planes) + i / planes);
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
    for (heed_gain_shape shape = 0; heed_gain_shape_names[shape]; shape++)
        if (shapes_agree(channels_last(array.shape), parameter_shape(shape, z))) {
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
    const array_shape stored = channels_last(array.shape);
    const size_t *sizes = stored.sizes, rank = stored.rank;
    *shape =
        rank == 1 ? SHAPE(1, 1, sizes[0]) : SHAPE(sizes[0], sizes[1], rank == 2 ? 1 : sizes[2]);
    if (rank > 3 || shape_count(*shape) == 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: has shape %s, which no gain has", path,
                    shape_format(array.shape).text);
    return read_values(owner, path, &array, gain, error);
}
