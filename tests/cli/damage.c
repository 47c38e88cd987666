/* A flipped bit in anything that heed stores is detected, or else changes no result. */
#include "io/cache/cache.h"
#include "models/dbm/model/store.h"
#include "tests/support/faults.h"
#include "tests/support/study.h"

Test(damage, any_byte_of_a_caches_index_or_features) {
    shell_ok("cp '%s' n01440764.jpg; heed extract n01440764.jpg --model resnet18 --out cache",
             answer("images/turned-1.jpg"));
    const char *cache = scratch("cache"), *files[] = {CACHE_INDEX, CACHE_FEATURES};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *path = scratch(text_of("cache/%s", files[i]));
        for (long offset = size_of(path); offset-- > 0;) {
            flip_bit(path, offset);
            ASSERT_FAILS(heed_cache_verify(cache, &test_error), HEED_BAD_INPUT, files[i]);
            flip_bit(path, offset);
        }
    }
}

Test(damage, any_byte_of_a_dbm) {
    shell_ok(
        "heed dbm train --data shapes --count 100 --layers 3,4 --fields 7,0 --epochs 1 --out dbm");
    const char *path = scratch("dbm"), *copy = scratch("copy");
    for (long offset = size_of(path); offset-- > 0;) {
        SCOPED_ARENA(memory);
        dbm_model model;
        dbm_history history;
        flip_bit(path, offset);
        const heed_status status = dbm_load(&memory, path, &model, &history, &test_error);
        flip_bit(path, offset);
        if (status != HEED_OK) {
            ASSERT_FAILS(status, HEED_BAD_INPUT, path);
            continue;
        }
        ASSERT_OK(dbm_save(copy, &model, &history, &test_error));
        cr_assert_eq(shell("cmp dbm copy").status, 0, "byte %ld", offset);
    }
}

Test(damage, a_named_model_is_checked_at_each_use) {
    static const char HERE[] = "XDG_CACHE_HOME=. heed";
    shell_ok("mkdir heed; cp \"$(heed fetch resnet18)\" heed; cp '%s' n01440764.jpg; %s classify "
             "n0* --model resnet18",
             answer("images/turned-1.jpg"), HERE);
    flip_bit(scratch("heed/resnet18.safetensors"), 30000000);
    const char *commands[] = {"classify", "extract --out cache"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const shell_result result = shell("%s %s n0* --model resnet18", HERE, commands[i]);
        cr_assert_eq(result.status, 1);
        ASSERT_CONTAINS(result.err, "resnet18.safetensors: damaged");
    }
}
