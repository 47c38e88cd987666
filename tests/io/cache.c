#include "io/cache/journal.h"
#include "tests/support/study.h"

#include <unistd.h>

static const float LABELS[] = {999, 5, 0, 5};
enum { COUNT = COUNT_OF(LABELS) };

Test(cache, is_lossless_small_and_ordered_by_class) {
    const float *features = random_floats(COUNT * FEATURE_COUNT, 0.15, 1);
    const feature_cache cache = open_cache(make_cache("cache", features, LABELS, COUNT));
    cr_assert(cache.features.size < COUNT * FEATURE_COUNT * sizeof(float) / 4);
    cr_assert(cache.summary.classes == 3 && cache.class_start[5] == 1 &&
              cache_class_size(&cache, 5) == 2);
    cr_assert_float_eq(cache.summary.density, 0.15, 0.005);

    shell_ok("heed export cache --out arrays");
    const size_t sources[COUNT] = {2, 1, 3, 0};
    const float *exported = load_floats(scratch("arrays/features.npy"), NULL);
    const float *labels = load_floats(scratch("arrays/labels.npy"), NULL);
    for (size_t i = 0; i < COUNT; i++) {
        cr_assert_eq(labels[i], LABELS[sources[i]]);
        cr_assert_arr_eq(exported + i * FEATURE_COUNT, features + sources[i] * FEATURE_COUNT,
                         FEATURE_COUNT * sizeof(float));
    }
    cr_assert_str_eq(read_text(scratch("arrays/names.txt")),
                     "00002.jpg\n00001.jpg\n00003.jpg\n00000.jpg\n");
    cr_assert_str_eq(
        shell_ok(
            "$HEED_PYTHON -c \"import numpy; print(numpy.load('arrays/features.npy').shape)\""),
        "(4, 7, 7, 512)\n");
}

Test(cache, damage_is_detected) {
    const char *path =
        make_cache("cache", random_floats(COUNT * FEATURE_COUNT, 0.15, 1), LABELS, COUNT);
    const char *files[] = {CACHE_FEATURES, CACHE_FEATURES, CACHE_INDEX};
    const long offsets[] = {100, 30000, 36};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        flip_bit(path_join(path, files[i]).text, offsets[i]);
        ASSERT_FAILS(heed_cache_verify(path, &test_error), HEED_BAD_INPUT,
                     text_of("%s: damaged", files[i]));
        flip_bit(path_join(path, files[i]).text, offsets[i]);
    }
    ASSERT_OK(heed_cache_verify(path, &test_error));
    cr_assert_eq(truncate(path_join(path, CACHE_FEATURES).text, 20000), 0);
    ASSERT_FAILS(heed_cache_verify(path, &test_error), HEED_BAD_INPUT, "truncated");
    shell_ok("sed -i 's/^  \"format\": 1/  \"format\": 2/' cache/cache.json");
    ASSERT_FAILS(heed_cache_verify(path, &test_error), HEED_BAD_INPUT, "newer heed");
}

static journal open_journal(const char *path) {
    journal store;
    ASSERT_OK(journal_open(test_arena, path, &store, &test_error));
    return store;
}

Test(journal, keeps_every_whole_piece_wherever_it_is_cut) {
    const byte_span content = {(const uint8_t *)"content", 8};
    const size_t piece_bytes = sizeof(journal_piece) + content.size;
    for (size_t size = 0; size <= 3 * piece_bytes; size += 5) {
        const char *path = scratch(text_of("journal-%zu", size));
        journal store = open_journal(path);
        journal_piece piece;
        for (uint64_t key = 1; key <= 3; key++)
            ASSERT_OK(journal_append(&store, key, content, &piece, &test_error));
        cr_assert_eq(truncate(path, (off_t)size), 0);

        store = open_journal(path);
        ASSERT_OK(journal_append(&store, 9, content, &piece, &test_error));
        store = open_journal(path);
        for (uint64_t key = 1; key <= 3; key++)
            cr_assert_eq(journal_recall(&store, key) != NULL, key * piece_bytes <= size);
        cr_assert_not_null(journal_recall(&store, 9));
    }
}

Test(journal, a_last_piece_whose_size_has_grown_is_not_whole) {
    const char *path = scratch("journal");
    journal store = open_journal(path);
    ASSERT_OK(journal_append(&store, 1, (byte_span){(const uint8_t *)"a", 1}, &(journal_piece){0},
                             &test_error));
    flip_bit(path, offsetof(journal_piece, size));
    store = open_journal(path);
    cr_assert_null(journal_recall(&store, 1));
}
