#include "io/formats/settings.h"
#include "tests/support/support.h"

typedef struct {
    const char *out;
    size_t epochs;
    double lr;
    buffer *inputs;
} example;

static heed_status read_example(const char *text, example *found) {
    *found = (example){0};
    ASSERT_OK(buffer_create(test_arena, &found->inputs, &test_error));
    const setting settings[] = {{"out", .required = true, .text = &found->out},
                                {"epochs", .count = &found->epochs},
                                {"lr", .real = &found->lr},
                                {"train", .texts = found->inputs},
                                {0}};
    return settings_read(test_arena, scratch_file("study.ini", text), settings, &test_error);
}

Test(settings, forms_that_people_type_give_the_same_values) {
    const char *texts[] = {
        "out = my run\nepochs = 12\nlr = 3e-4\ntrain = a\ntrain = b\n",
        ("\xEF\xBB\xBF[Data]\r\n  OUT=\"my run\"\r\n  train: a\r\n\ttrain=b ; why\r\n\r\n[more]\r\n"
         "# note\r\nEpochs = 12  # a dozen\r\nlr = .0003"),
        "out = my run\nepochs = 12\nlr = 0,0003\ntrain = a\ntrain = b\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        example found;
        ASSERT_OK(read_example(texts[i], &found));
        cr_assert_str_eq(found.out, "my run");
        cr_assert(found.epochs == 12 && found.lr == 3e-4 &&
                  found.inputs->size == 2 * sizeof(char *));
        cr_assert_str_eq(((char **)found.inputs->data)[1], "b");
    }
}

Test(settings, a_long_path_is_read_whole) {
    example found;
    ASSERT_OK(read_example(text_of("out = /%0900d ; note \n", 1), &found));
    cr_assert_str_eq(found.out, text_of("/%0900d", 1));
}

Test(settings, quotes_keep_what_would_start_a_comment) {
    const char *texts[] = {"out = \"x ; y # z=1.csv\"\n", "out: 'x ; y # z=1.csv' ; why\n"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        example found;
        ASSERT_OK(read_example(texts[i], &found));
        cr_assert_str_eq(found.out, "x ; y # z=1.csv");
    }
}

Test(settings, faults_name_the_line_and_the_cause) {
    const char *cases[][2] = {
        {"out = a\nepoch = 3\n", "line 2: unknown setting 'epoch'; did you mean 'epochs'?"},
        {"out = a\nout = b\n", "line 2: out is set twice"},
        {"out = a\nepochs = -1\n", "whole number"},
        {"out = a\nlr = 1,000\n", "not '1,000'"},
        {"out = a\nepochs = \"1\", \"2\"\n", "whole number"},
        {"out =\n", "out has no value"},
        {"out = a\n\nepochs 3\n", "line 3: expected"},
        {"epochs = 3\n", "'out' is missing"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_FAILS(read_example(cases[i][0], &(example){0}), HEED_BAD_INPUT, cases[i][1]);
}
