#include "engine/core/spelling.h"
#include "tests/support/support.h"

static const char *suggestion(const char *typed) {
    const char *known[] = {"train", "trace", "extract", "export", "evaluate", "lr", "batch"};
    spelling search = {typed};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        spelling_offer(&search, known[i]);
    return search.nearest ? search.nearest : "nothing";
}

Test(spelling, suggests_the_nearest_name_or_none) {
    const char *cases[][2] = {{"trian", "train"},
                              {"tace", "trace"},
                              {"EXPORT", "export"},
                              {"extrcat", "extract"},
                              {"batch_size", "batch"},
                              {"eval", "evaluate"},
                              {"e", "nothing"},
                              {"", "nothing"},
                              {"xy", "nothing"},
                              {"banana", "nothing"},
                              {text_of("train%0999d", 0), "nothing"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_str_eq(suggestion(cases[i][0]), cases[i][1], "%s", cases[i][0]);
}
