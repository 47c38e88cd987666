#include "models/gain/eval/overlap.h"

#include "engine/core/numbers.h"
#include "engine/core/progress.h"
#include "models/gain/gain_file.h"

#include <stdlib.h>
#include <string.h>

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

static void report_shared(byte_span sorted, const char *source, const feature_cache *val,
                          const heed_runtime *runtime) {
    size_t shared = 0;
    for (size_t i = 0; sorted.size > 0 && i < val->summary.images; i++)
        shared += bsearch(&val->entries[i].image, sorted.data, sorted.size / sizeof(uint64_t),
                          sizeof(uint64_t), compare_checksums) != NULL;
    if (shared > 0)
        notify(runtime, "%zu of the %zu images of %s are in %s too", shared, val->summary.images,
               val->path, source);
}

heed_status report_overlap(const feature_cache *train, const feature_cache *val,
                           const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    byte_span sorted;
    TRY(sort_images(&scratch, train, &sorted, error));
    report_shared(sorted, train->path, val, runtime);
    return HEED_OK;
}

static file_path images_file(const char *training_checksum, const char *extension) {
    return set_file(RECORDS_FOLDER "/images", training_checksum, extension);
}

heed_status remember_images(output_folder *run, const feature_cache *train, heed_error *error) {
    SCOPED_ARENA(scratch);
    const file_path record = images_file(train->checksum, "json");
    const file_path file = images_file(train->checksum, "bin");
    const product images = {record.text, {file.text}, json_true()};
    json_t *done;
    byte_span sorted;
    TRY(product_claim(&scratch, run, &images, &done, error));
    if (done)
        return HEED_OK;
    TRY(sort_images(&scratch, train, &sorted, error));
    TRY(file_write(path_join(run->path, file.text).text, sorted.data, sorted.size, error));
    return product_finish(run, &images, json_true(), error);
}

heed_status report_remembered_overlap(const char *run, const char *training_checksum,
                                      const feature_cache *val, const heed_runtime *runtime,
                                      heed_error *error) {
    const file_path path = path_join(run, images_file(training_checksum, "bin").text);
    if (!path_exists(path.text))
        return HEED_OK;
    SCOPED_ARENA(scratch);
    byte_span sorted;
    TRY(file_map(&scratch, path.text, &sorted, error));
    report_shared(sorted, "the training cache", val, runtime);
    return HEED_OK;
}
