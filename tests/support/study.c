#include "tests/support/study.h"

#include "io/cache/cache_writer.h"
#include "io/fs/checksum.h"
#include "io/store/folder.h"

#include <heed/fetch.h>

static const heed_runtime SILENT;

static const char *weights_checksum(void) {
    static checksum_text sum;
    heed_path weights;
    ASSERT_OK(heed_fetch("vgg16", &weights, &SILENT, &test_error));
    if (!sum.text[0])
        ASSERT_OK(checksum_file(weights.text, &sum, &test_error));
    return sum.text;
}

const char *make_cache(const char *name, const float *features, const float *labels, size_t count) {
    SCOPED_ARENA(memory);
    output_folder folder;
    cache_writer writer;
    const char *path = scratch(name);
    const feature_origin origin = {"vgg16", weights_checksum(), "crop"};
    ASSERT_OK(folder_open(&memory, path, FOLDER_PROTECT, &SILENT, &folder, &test_error));
    ASSERT_OK(cache_writer_open(&memory, &folder, origin, TOY_SHAPE, &writer, &test_error));
    for (size_t i = 0; i < count; i++) {
        SCOPED_BUFFER(stored);
        journal_piece piece;
        ASSERT_OK(cache_encode(features + i * TOY_FEATURES, TOY_FEATURES, &stored, &test_error));
        ASSERT_OK(journal_append(&writer.store, checksum(stored.data, stored.size, 0),
                                 (byte_span){stored.data, stored.size}, &piece, &test_error));
        ASSERT_OK(cache_writer_add(&writer, text_of("%05zu.jpg", i), (int)labels[i], &piece,
                                   &test_error));
    }
    const product cache = {.record = CACHE_RECORD, .recipe = json_null()};
    ASSERT_OK(cache_writer_finish(&writer, &cache, &test_error));
    return path;
}

const char *toy_cache(const char *role) {
    size_t count;
    const float *labels = load_floats(answer(text_of("toy/%s-labels.npy", role)), &count);
    return make_cache(role, load_floats(answer(text_of("toy/%s-features.npy", role)), NULL), labels,
                      count);
}

const char *toy_ids(size_t count) {
    const char *ids = "";
    for (size_t member = 0; member < count; member++)
        ids = text_of("%s %s", ids, heed_class_id(toy_label(member)));
    return ids;
}

feature_cache open_cache(const char *path) {
    feature_cache cache;
    ASSERT_OK(cache_open(test_arena, path, &cache, &test_error));
    return cache;
}

void flip_bit(const char *path, long offset) {
    FILE *file = fopen(path, "r+");
    cr_assert_not_null(file);
    fseek(file, offset, SEEK_SET);
    const int byte = fgetc(file);
    fseek(file, offset, SEEK_SET);
    fputc(byte ^ 4, file);
    fclose(file);
}
