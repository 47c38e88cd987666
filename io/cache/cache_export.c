/* A feature cache as dense NPY files, for other tools. */
#include "engine/core/progress.h"
#include "io/cache/cache.h"
#include "io/formats/npy.h"
#include "io/store/folder.h"

enum { FEATURES, LABELS, NAMES, FILE_COUNT };

/* A name keeps to its line, so that the lines match the arrays. */
static void write_name(FILE *stream, const char *name) {
    for (; *name; name++)
        fputc(*name == '\n' || *name == '\r' ? ' ' : *name, stream);
    fputc('\n', stream);
}

static heed_status write_examples(const feature_cache *cache, output_file *outputs[FILE_COUNT],
                                  const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    const size_t count = cache->summary.images, size = shape_count(cache->shape);
    const size_t *sizes = cache->shape.sizes;
    float *dense = ARENA_NEW(&scratch, float, size);
    TRY(arena_check(&scratch, error));
    npy_write_header(outputs[FEATURES]->stream, "<f4", SHAPE(count, sizes[0], sizes[1], sizes[2]));
    npy_write_header(outputs[LABELS]->stream, "<i8", SHAPE(count));

    progress_meter meter = progress_start(runtime, "export", "images", (double)count);
    for (size_t example = 0; example < count; example++) {
        TRY(cancel_check(runtime, error));
        TRY(cache_unpack(cache, example, dense, error));
        if (fwrite(dense, sizeof *dense, size, outputs[FEATURES]->stream) != size)
            return FAIL_ERRNO(error, outputs[FEATURES]->path.text, "write");
        const int64_t label = cache->entries[example].label;
        fwrite(&label, sizeof label, 1, outputs[LABELS]->stream);
        write_name(outputs[NAMES]->stream, cache_name(cache, example));
        progress_add(&meter, 1, 1);
    }
    progress_finish(&meter);
    return HEED_OK;
}

heed_status heed_cache_export(const char *path, const char *out, const heed_runtime *runtime,
                              heed_error *error) {
    SCOPED_ARENA(scratch);
    feature_cache cache;
    output_folder folder;
    product export = {.record = "export.json",
                      .files = {"features.npy", "labels.npy", "names.txt"}};
    json_t *done;
    TRY(cache_open(&scratch, path, &cache, error));
    TRY(json_doc_pack(&scratch, &export.recipe, error, "{s:s}", "cache", cache.checksum));
    TRY(folder_open(&scratch, out, FOLDER_PROTECT, runtime, &folder, error));
    TRY(product_claim(&scratch, &folder, &export, &done, error));
    if (done)
        return HEED_OK;

    output_file *outputs[FILE_COUNT];
    for (size_t i = 0; i < FILE_COUNT; i++)
        TRY(output_open(&scratch, path_join(out, export.files[i]).text, &outputs[i], error));
    TRY(write_examples(&cache, outputs, runtime, error));
    for (size_t i = 0; i < FILE_COUNT; i++)
        TRY(output_commit(outputs[i], error));
    return product_finish(&folder, &export, cache.description, error);
}
