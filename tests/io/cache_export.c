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
