#include "models/gain/eval/overlap.h"

#include "engine/core/numbers.h"
#include "engine/core/progress.h"
#include "models/gain/gain_file.h"

#include <stdlib.h>
#include <string.h>

heed_status scored_images_open(arena *owner, const feature_cache *val, scored_images *scored,
                               heed_error *error) {
    *scored = (scored_images){val, ARENA_NEW(owner, bool, val->summary.images)};
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        scored->class_size[label] = cache_class_size(val, label);
    return arena_check(owner, error);
}

heed_status check_kept_apart(const feature_cache *val, const char *training_checksum,
                             heed_error *error) {
    if (strcmp(val->checksum, training_checksum) == 0)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: this is the training cache; validation needs other images", val->path);
    return HEED_OK;
}

static int compare_checksums(const void *a, const void *b) {
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static heed_status sort_images(arena *owner, const feature_cache *cache, byte_span *sorted,
                               heed_error *error) {
    const size_t count = cache->summary.images;
    uint64_t *images = ARENA_NEW(owner, uint64_t, count);
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < count; i++)
        images[i] = cache->entries[i].image;
    qsort(images, count, sizeof *images, compare_checksums);
    *sorted = (byte_span){(const uint8_t *)images, count * sizeof *images};
    return HEED_OK;
}

static heed_status leave_out(scored_images *scored, byte_span sorted, heed_error *error) {
    const feature_cache *val = scored->cache;
    const char *example = NULL;
    for (size_t i = 0; sorted.size > 0 && i < val->summary.images; i++)
        if (!scored->left_out[i] &&
            bsearch(&val->entries[i].image, sorted.data, sorted.size / sizeof(uint64_t),
                    sizeof(uint64_t), compare_checksums)) {
            scored->left_out[i] = true;
            scored->left_out_count++;
            scored->class_size[val->entries[i].label]--;
            example = cache_name(val, i);
        }
    if (example && (double)scored->left_out_count > MOST_OVERLAP * (double)val->summary.images)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: %zu of its %zu images, such as %s, are training images too, and the most "
                    "is %g%%; validation needs other images",
                    val->path, scored->left_out_count, val->summary.images, example,
                    100 * MOST_OVERLAP);
    return HEED_OK;
}

heed_status leave_out_cache(scored_images *scored, const feature_cache *train, heed_error *error) {
    SCOPED_ARENA(scratch);
    byte_span sorted;
    TRY(check_kept_apart(scored->cache, train->checksum, error));
    TRY(sort_images(&scratch, train, &sorted, error));
    return leave_out(scored, sorted, error);
}

static file_path images_file(const char *training_checksum, const char *extension) {
    return set_file(RECORDS_FOLDER "/images", training_checksum, extension);
}

static file_path classes_record(const char *training_checksum) {
    return images_file(training_checksum, "classes.json");
}

heed_status leave_out_remembered(scored_images *scored, const char *run,
                                 const char *training_checksum, heed_error *error) {
    const file_path path = path_join(run, images_file(training_checksum, "bin").text);
    if (!path_exists(path.text))
        return HEED_OK;
    SCOPED_ARENA(scratch);
    byte_span sorted;
    TRY(file_map(&scratch, path.text, &sorted, error));
    return leave_out(scored, sorted, error);
}

void report_left_out(const scored_images *scored, const heed_runtime *runtime) {
    if (scored->left_out_count > 0)
        notify(runtime, "%s: %zu of its %zu images are training images too, and are not scored",
               scored->cache->path, scored->left_out_count, scored->cache->summary.images);
}

static heed_status remember_images(output_folder *run, const feature_cache *train,
                                   heed_error *error) {
    SCOPED_ARENA(scratch);
    const file_path record = images_file(train->checksum, "json");
    const file_path file = images_file(train->checksum, "bin");
    const product images = {record.text, {file.text}, json_true(), .summed = true};
    json_t *done;
    byte_span sorted;
    TRY(product_claim(&scratch, run, &images, &done, error));
    if (done)
        return HEED_OK;
    TRY(sort_images(&scratch, train, &sorted, error));
    TRY(file_write(path_join(run->path, file.text).text, sorted.data, sorted.size, error));
    return product_finish(run, &images, json_true(), error);
}

heed_status remember_training(output_folder *run, const feature_cache *train, heed_error *error) {
    SCOPED_ARENA(scratch);
    const file_path record = classes_record(train->checksum);
    const product classes = {record.text, .recipe = json_true()};
    json_t *done, *labels;
    TRY(remember_images(run, train, error));
    TRY(product_claim(&scratch, run, &classes, &done, error));
    if (done)
        return HEED_OK;
    TRY(json_doc_pack(&scratch, &labels, error, "[]"));
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        if (cache_class_size(train, label) > 0)
            TRY(json_doc_append(labels, json_integer((json_int_t)label), error));
    return product_finish(run, &classes, labels, error);
}

heed_status recall_classes(const char *run, const char *training_checksum, task_set *classes,
                           heed_error *error) {
    SCOPED_ARENA(scratch);
    json_t *recipe, *labels, *label;
    size_t index;
    TRY(record_find(&scratch, run, classes_record(training_checksum).text, &recipe, &labels,
                    error));
    if (json_array_size(labels) == 0)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: does not record its training cache's classes; repeat its 'heed train', "
                    "which adds that and keeps the gains",
                    run);
    json_array_foreach (labels, index, label)
        classes->has[(size_t)json_integer_value(label) % HEED_CLASS_COUNT] = true;
    return HEED_OK;
}
