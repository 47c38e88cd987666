#include "tests/support/study.h"

static const char *small_cache(void) {
    return make_cache("cache", random_floats((size_t)4 * FEATURE_COUNT, 0.15, 1),
                      (float[]){9, 5, 0, 5}, 4);
}

Test(cache_export, a_record_with_another_shape_is_refused) {
    const char *path = small_cache();
    shell_ok("sed -i 's/^\\( *\\)512$/\\1128/' cache/cache.json; grep -q ' 128$' cache/cache.json");
    ASSERT_FAILS(heed_cache_export(path, scratch("arrays"), &(heed_runtime){0}, &test_error),
                 HEED_BAD_INPUT, "cache.json: damaged");
}

static bool at_third_call(void *calls) {
    return ++*(int *)calls == 3;
}

Test(cache_export, stops_on_request_and_can_be_run_again) {
    const char *path = small_cache();
    const heed_runtime runtime = {.should_cancel = at_third_call, .user = &(int){0}};
    ASSERT_FAILS(heed_cache_export(path, scratch("arrays"), &runtime, &test_error), HEED_CANCELLED,
                 "stopped on request");
    cr_assert_not(path_exists(scratch("arrays/features.npy")));
    ASSERT_OK(heed_cache_export(path, scratch("arrays"), &runtime, &test_error));
    shell_ok("heed export cache --out unbroken && diff -r arrays unbroken");
}

Test(cache_export, a_handle_reads_each_example_by_class_and_checks_it) {
    const float *stored = random_floats((size_t)4 * FEATURE_COUNT, 0.15, 1);
    heed_cache *cache;
    heed_example example;
    size_t shape[3];
    float *features = NEW(float, FEATURE_COUNT);
    ASSERT_OK(heed_cache_open(small_cache(), &cache, &test_error));
    cr_assert(heed_cache_contents(cache, shape).images == 4 && shape[0] == 7 && shape[2] == 512);
    const size_t sources[] = {2, 1, 3, 0}, labels[] = {0, 5, 5, 9};
    for (size_t i = 0; i < 4; i++) {
        ASSERT_OK(heed_cache_read(cache, i, &example, features, &test_error));
        cr_assert_eq(example.label, labels[i]);
        cr_assert_str_eq(example.name, text_of("%05zu.jpg", sources[i]));
        cr_assert_eq(relative_error(features, stored + sources[i] * FEATURE_COUNT, FEATURE_COUNT),
                     0);
    }
    ASSERT_FAILS(heed_cache_read(cache, 4, &example, NULL, &test_error), HEED_BAD_ARGUMENT,
                 "no example 4");
    flip_bit(scratch("cache/features.bin"), 5000);
    ASSERT_FAILS(heed_cache_read(cache, 0, &example, features, &test_error), HEED_BAD_INPUT,
                 "damaged");
    heed_cache_close(cache);
    ASSERT_FAILS(heed_cache_open(scratch("none"), &cache, &test_error), HEED_SYSTEM, "none");
    cr_assert_null(cache);
}
