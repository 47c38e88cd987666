#include "models/gain/eval/trained.h"

#include "engine/core/progress.h"
#include "io/store/folder.h"
#include "models/gain/gain_file.h"
#include "models/gain/train/examples.h"
#include "models/gain/train/protocol.h"
#include "models/gain/train/trainer.h"

#include <math.h>
#include <string.h>

typedef struct {
    arena *owner;
    const char *run;
    const feature_cache *val;
    const heed_runtime *runtime;
    trained_run *trained;
    heed_answers answers;
    json_t *caches;    /* has the checksum of each training cache as a key */
    task_set *present; /* the classes of the validation cache, the sets and the training caches */
    trained_network all_classes; /* once a set has needed it */
    size_t mismatches[HEED_NETWORK_COUNT];
} run_reader;

/* Both are NULL if there is no record. */
typedef struct {
    json_t *recipe, *result;
} training_record;

static heed_status read_record(run_reader *reader, const set_paths *paths, training_record *record,
                               heed_error *error) {
    return record_find(reader->owner, reader->run, paths->training_record.text, &record->recipe,
                       &record->result, error);
}

/* The origin is checked first, as a gain from another place would otherwise just not fit. */
static heed_status load_gain(run_reader *reader, const set_paths *paths, json_t *result,
                             trained_network *network, heed_error *error) {
    const file_path path = path_join(reader->run, paths->gain.text);
    const file_path record = path_join(reader->run, paths->training_record.text);
    const array_shape z = reader->val->shape;
    if (result) {
        feature_origin origin;
        TRY(gain_origin(result, record.text, &origin, error));
        TRY(cache_check_origin(reader->val, origin, path.text, error));
    }
    float *gain = ARENA_NEW(reader->owner, float, shape_count(z));
    TRY(arena_check(reader->owner, error));
    TRY(gain_read(path.text, z, gain, error));
    *network = (trained_network){
        {gain}, gain_checksum(gain, z), result ? (double)gain_converged(result) : NAN};
    return result
               ? gain_check_unchanged(path.text, network->gain_checksum, record.text, result, error)
               : HEED_OK;
}

static heed_status note_training(run_reader *reader, training_record record, heed_error *error) {
    json_t *training = json_copy(record.recipe), *known;
    TRY(arena_adopt(reader->owner, training, json_doc_release, error));
    json_object_del(training, "classes");
    json_object_set(training, "kernels", json_object_get(record.result, "kernels"));
    json_object_set(training, "cache", json_object_get(record.result, "cache"));
    size_t index;
    json_array_foreach (reader->trained->trainings, index, known)
        if (json_equal(known, training))
            return HEED_OK;
    return json_doc_append(reader->trained->trainings, json_incref(training), error);
}

static heed_answers answers_of(const run_reader *reader, const json_t *recipe) {
    if (reader->answers != HEED_AUTO_ANSWERS)
        return reader->answers;
    return recipe ? recipe_answers(recipe) : HEED_PRESENT_ANSWERS;
}

/* The cache's entry is true once its classes have been added too. */
static heed_status note_cache(run_reader *reader, const char *cache, heed_answers answers,
                              heed_error *error) {
    const json_t *known = json_object_get(reader->caches, cache);
    if (!known) {
        TRY(check_kept_apart(reader->val, cache, error));
        TRY(leave_out_remembered(&reader->trained->val, reader->run, cache, error));
    }
    if (json_is_true(known))
        return HEED_OK;
    const bool restricted = answers == HEED_PRESENT_ANSWERS;
    if (restricted)
        TRY(recall_classes(reader->run, cache, reader->present, error));
    return json_object_set(reader->caches, cache, json_boolean(restricted)) == 0
               ? HEED_OK
               : FAIL_MEMORY(error);
}

static double real_or_nan(const json_t *value) {
    return json_is_real(value) ? json_real_value(value) : NAN;
}

static heed_status read_training(run_reader *reader, const set_paths *paths, training_record record,
                                 trained_set *trained, heed_error *error) {
    const file_path path = path_join(reader->run, paths->training_record.text);
    const char *classes, *cache;
    json_t *similarity;
    TRY(json_doc_unpack(record.recipe, path.text, error, "{s:s, s:s}", "classes", &classes, "cache",
                        &cache));
    TRY(json_doc_unpack(record.result, path.text, error, "{s:F, s:o}", "epochs", &trained->epochs,
                        "similarity", &similarity));
    if (strcmp(classes, set_class_ids(trained->set).text) != 0)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: was trained on other classes than " SETS_FILE " lists",
                    path_join(reader->run, paths->gain.text).text);
    TRY(note_cache(reader, cache, answers_of(reader, record.recipe), error));
    trained->similarity = real_or_nan(similarity);
    trained->difficulty = real_or_nan(json_object_get(record.result, "difficulty"));
    return note_training(reader, record, error);
}

static heed_status load_baseline(run_reader *reader, heed_network baseline, json_t *of_gain,
                                 trained_set *trained, heed_error *error) {
    const set_paths paths = paths_of_network(baseline, trained->set->name);
    trained_network *network = &trained->networks[baseline];
    training_record record;
    json_t *wanted;
    TRY(read_record(reader, &paths, &record, error));
    TRY(baseline_recipe(reader->owner, of_gain, baseline, &wanted, error));
    if (!record.result || !json_equal(record.recipe, wanted)) {
        reader->mismatches[baseline] += record.recipe != NULL;
        return HEED_OK;
    }
    if (baseline == HEED_OFFSET) {
        double offset;
        TRY(json_doc_unpack(record.result, path_join(reader->run, paths.training_record.text).text,
                            error, "{s:F}", "offset", &offset));
        network->view.offset = (float)offset;
    } else {
        if (!reader->all_classes.view.gain)
            TRY(load_gain(reader, &paths, record.result, &reader->all_classes, error));
        *network = reader->all_classes;
    }
    network->view.set = trained->set->has;
    return HEED_OK;
}

static heed_status check_coverage(const run_reader *reader, const task_set *set,
                                  heed_error *error) {
    size_t covered = 0;
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        covered += set->has[label] && reader->trained->val.class_size[label] > 0;
    if (covered == 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: has no images of any class of set '%s'",
                    reader->val->path, set->name);
    if (covered < set_size(set))
        notify(reader->runtime, "%s: has images of only %zu of the %zu classes of set '%s'",
               reader->val->path, covered, set_size(set), set->name);
    return HEED_OK;
}

/* A gain without a record came from elsewhere, such as the authors' repository. */
static heed_status load_set(run_reader *reader, const task_set *set, trained_set *trained,
                            heed_error *error) {
    const set_paths paths = paths_of_set(set->name);
    const file_path path = path_join(reader->run, paths.gain.text);
    training_record record;
    *trained = (trained_set){set, NAN, NAN, NAN};
    if (!path_exists(path.text))
        return FAIL(error, HEED_BAD_INPUT, "%s: missing; run 'heed train' to finish set '%s'",
                    path.text, set->name);
    TRY(read_record(reader, &paths, &record, error));
    if (record.recipe && !record.result)
        return FAIL(error, HEED_BAD_INPUT, "%s: set '%s' is unfinished; run 'heed train' again",
                    path_join(reader->run, paths.training_record.text).text, set->name);
    TRY(load_gain(reader, &paths, record.result, &trained->networks[HEED_ATTENDED], error));
    trained->networks[HEED_BASE].view.set = trained->networks[HEED_ATTENDED].view.set = set->has;
    if (record.result) {
        TRY(read_training(reader, &paths, record, trained, error));
        TRY(load_baseline(reader, HEED_ALL_CLASSES, record.recipe, trained, error));
        TRY(load_baseline(reader, HEED_OFFSET, record.recipe, trained, error));
    }
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        reader->present->has[label] |= set->has[label];
    if (answers_of(reader, record.recipe) == HEED_PRESENT_ANSWERS)
        for (heed_network network = 0; network < HEED_NETWORK_COUNT; network++)
            trained->networks[network].view.answers = reader->present->has;
    return HEED_OK;
}

heed_status trained_read(arena *owner, const heed_evaluate_options *options,
                         const feature_cache *val, const heed_runtime *runtime,
                         trained_run *trained, heed_error *error) {
    const char *run = options->run;
    run_reader reader = {owner,
                         run,
                         val,
                         runtime,
                         trained,
                         options->answers,
                         .present = ARENA_NEW(owner, task_set, 1)};
    const file_path listing = path_join(run, SETS_FILE);
    set_list sets;
    TRY(sets_read(owner, (const char *[]){listing.text}, 1, &sets, error));
    *trained = (trained_run){ARENA_NEW(owner, trained_set, sets.count), sets.count};
    TRY(scored_images_open(owner, val, &trained->val, error));
    TRY(json_doc_pack(owner, &trained->trainings, error, "[]"));
    TRY(json_doc_pack(owner, &reader.caches, error, "{}"));
    *reader.present = classes_present(val);
    for (size_t i = 0; i < sets.count; i++)
        TRY(load_set(&reader, &sets.sets[i], &trained->sets[i], error));
    for (size_t i = 0; i < sets.count; i++)
        TRY(check_coverage(&reader, &sets.sets[i], error));
    for (heed_network baseline = 0; baseline < HEED_NETWORK_COUNT; baseline++)
        if (reader.mismatches[baseline] > 0)
            notify(runtime,
                   "%s: the %s baseline is left out for %zu of the sets, as it is unfinished or "
                   "was trained with other settings",
                   run, NETWORK_NAMES[baseline], reader.mismatches[baseline]);
    return HEED_OK;
}
