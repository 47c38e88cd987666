#include "models/backbone/head.h"
#include "tests/support/study.h"

#include <heed/classify.h>

#include <float.h>
#include <math.h>
#include <stdlib.h>

static float *exported(const char *cache) {
    shell_ok("heed export %s --out %s-arrays", cache, cache);
    return load_floats(scratch(text_of("%s-arrays/features.npy", cache)), NULL);
}

/* `name` is that of the images' answers; see tests/reference/photos.py. */
static void compare_with_pytorch(const char *images, const char *name) {
    size_t count;
    const float *labels = load_floats(answer(text_of("%s/labels.npy", name)), &count);
    const float *logits = load_floats(answer(text_of("%s/logits.npy", name)), NULL);
    const float *features = load_floats(answer(text_of("%s/features.npy", name)), NULL);
    shell_ok("heed extract '%s' --out cache", images);
    cr_assert_eq(open_cache(scratch("cache")).summary.images, count);
    const double error = worst_row_error(exported("cache"), features, count, FEATURE_COUNT);
    cr_assert(error < 1e-4, "%g", error);

    const char *ids = "";
    double images_of[HEED_CLASS_COUNT] = {0}, classes = 0, accuracies = 0;
    for (size_t i = 0; i < count; i++)
        if (images_of[(size_t)labels[i]]++ == 0) {
            ids = text_of("%s %s", ids, heed_class_id((size_t)labels[i]));
            classes++;
        }
    for (size_t i = 0; i < count; i++)
        accuracies += (top_label(logits + i * HEED_CLASS_COUNT) == (size_t)labels[i]) /
                      images_of[(size_t)labels[i]];
    scratch_file("run/sets.csv", text_of("set,classes\nall,%s\n", ids));
    shell_ok(
        "mkdir run/gains; cp '%s' run/gains/all.npy; heed evaluate run --val cache --answers all",
        answer("scenes/gain.npy"));
    const double top_1 = strtod(shell_ok("tail -1 run/results.csv | cut -d, -f6"), NULL);
    cr_assert_float_eq(top_1, accuracies / classes, 1e-9);
}

Test(extract, features_and_classes_match_pytorch) {
    compare_with_pytorch(answer("scenes/images"), "scenes");
}

Test(extract, features_and_classes_of_real_photos_match_pytorch) {
    compare_with_pytorch(shared_data("imagenet/fullsize.tar"), "photos");
}

/* 15 small images of two classes, in two tars. */
static void make_shards(void) {
    shell_ok("cd '%s' && tar cf \"$OLDPWD/a.tar\" --transform s/^/n01440764_/ turned-[1-4].* && "
             "tar cf \"$OLDPWD/b.tar\" --transform s/^/n15075141_/ *x*.png",
             answer("images"));
}

Test(extract, a_cache_is_the_same_at_any_thread_count_and_input_order) {
    make_shards();
    shell_ok("heed extract a.tar b.tar --out one --threads 1 && "
             "heed extract a.tar b.tar --out two --threads 2 && diff -r one two && "
             "heed extract b.tar a.tar b.tar --out seven --threads 7 && diff -r -x cache.json one "
             "seven");
    ASSERT_CONTAINS(shell_ok("heed info seven --json"), "\"images\": 15");
    cr_assert_str_eq(shell("heed extract b.tar a.tar --out one").err, "");
    ASSERT_CONTAINS(shell("heed extract a.tar b.tar --out one --resize squash").err,
                    "made with resize crop, not squash");
}

Test(extract, resumes_after_a_failure_without_computing_anything_twice) {
    make_shards();
    shell_ok("mkdir in; for i in 1 2 3 4 5 6; do cp a.tar in/$i.tar; done; head -c 9000 b.tar "
             ">in/7.tar");
    const shell_result failed = shell("heed extract in --out resumed --threads 1 --quiet");
    cr_assert_eq(failed.status, 1);
    ASSERT_CONTAINS(failed.err, "in/7.tar: cannot read the archive");
    ASSERT_CONTAINS(shell("heed info resumed").err, "unfinished");

    const shell_result resumed = shell("cp b.tar in/7.tar; heed extract in --out resumed");
    ASSERT_CONTAINS(resumed.err, "extract: 7 images");
    shell_ok("heed extract a.tar b.tar --out unbroken && diff -r -x cache.json resumed unbroken");
}

Test(extract, an_undecodable_image_is_skipped_named_and_counted) {
    shell_ok("mkdir n01440764; cp '%s' n01440764/good.jpg; head -c 5000 n01440764/good.jpg "
             ">n01440764/cut.jpg",
             answer("images/turned-1.jpg"));
    const shell_result result = shell("heed extract n01440764 --out cache");
    cr_assert_eq(result.status, 1);
    ASSERT_CONTAINS(result.err, "skipped n01440764/cut.jpg: cannot decode the JPEG");
    ASSERT_CONTAINS(result.err, "1 of 2 images were skipped");
    ASSERT_CONTAINS(read_text(scratch("cache/skipped.csv")), "cut.jpg");
    const heed_cache_summary summary = open_cache(scratch("cache")).summary;
    cr_assert(summary.images == 1 && summary.skipped == 1);
}

Test(extract, keras_and_safetensors_weights_both_match_keras) {
    const char *image = answer("keras/n01440764_noise.png"), *formats[] = {"h5", "safetensors"};
    const float *features = load_floats(answer("keras/features.npy"), NULL);
    const float *expected = load_floats(answer("keras/probabilities.npy"), NULL);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const char *model = answer(text_of("keras/seeded.%s", formats[i]));
        shell_ok("heed extract '%s' --out %s --model '%s' --resize squash", image, formats[i],
                 model);
        const double error = relative_error(exported(formats[i]), features, FEATURE_COUNT);
        cr_assert(error < 1e-4, "%s: %g", formats[i], error);

        float actual[HEED_CLASS_COUNT];
        const heed_classify_options options = {&image, 1, model, .resize = HEED_RESIZE_SQUASH};
        ASSERT_OK(heed_classify(&options, actual, &(heed_runtime){0}, &test_error));
        cr_assert(relative_error(actual, expected, HEED_CLASS_COUNT) < 1e-4, "%s", formats[i]);
    }
    const shell_result mixed = shell("heed design --train h5 --val safetensors --out run");
    cr_assert_eq(mixed.status, 1);
    ASSERT_CONTAINS(mixed.err, "safetensors: made with another model than h5");
}

Test(weights, keras_names_of_a_fixed_length_are_read) {
    keras_file *file;
    tensor kernel, bias;
    ASSERT_OK(keras_open(test_arena, answer("keras/old.h5"), &file, &test_error));
    ASSERT_OK(keras_get(test_arena, file, "fc1", KERAS_KERNEL, &kernel, &test_error));
    ASSERT_OK(keras_get(test_arena, file, "fc1", KERAS_BIAS, &bias, &test_error));
    cr_assert(shapes_agree(kernel.shape, SHAPE(2, 3)) && kernel.data[5] == 5 && bias.data[2] == 7);
}

Test(weights, wrong_ones_get_one_line_that_names_the_file) {
    shell_ok("head -c 70000000 \"$(heed fetch vgg16)\" >cut; echo text >text; cp '%s' old; "
             "head -c 4000 cut | sed 's/\\[64,3,3,3\\]/[3,64,3,3]/' >shape; head -c 4000 cut >nan; "
             "printf '\\377\\377\\377\\377\\377\\377\\377\\377' >>nan; truncate -s 600M shape nan",
             answer("keras/old.h5"));
    const char *cases[][2] = {{"cut", "truncated"},
                              {"text", "not a safetensors file"},
                              {"old", "has no layer block1_conv1"},
                              {"shape", "has shape (3, 64, 3, 3)"},
                              {"nan", "features.0 holds a NaN"},
                              {"absent", "No such file"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const shell_result result =
            shell("heed classify '%s' --model %s", answer("images/20x17.png"), cases[i][0]);
        cr_assert_eq(result.status, 1);
        ASSERT_CONTAINS(result.err, text_of("heed: %s: ", cases[i][0]));
        ASSERT_CONTAINS(result.err, cases[i][1]);
        cr_assert_str_eq(strchr(result.err, '\n'), "\n");
    }
}

Test(classify, a_few_images_and_many_give_the_same_answers) {
    enum { MANY = 13 };
    const char *images[MANY];
    for (size_t i = 0; i < MANY; i++)
        images[i] =
            answer(i < 3 ? text_of("images/turned-%zu.png", i + 1) : "keras/n01440764_noise.png");
    heed_classify_options options = {images, MANY, .gain = answer("toy/probe.npy")};
    float *many = NEW(float, (MANY * HEED_CLASS_COUNT)), *few = NEW(float, 4 * HEED_CLASS_COUNT);
    ASSERT_OK(heed_classify(&options, many, &(heed_runtime){0}, &test_error));
    options.image_count = 4;
    ASSERT_OK(heed_classify(&options, few, &(heed_runtime){.threads = 3}, &test_error));
    cr_assert(relative_error(few, many, 4 * HEED_CLASS_COUNT) < 1e-5);
    cr_assert_arr_eq(many + 3 * HEED_CLASS_COUNT, many + (MANY - 1) * HEED_CLASS_COUNT,
                     HEED_CLASS_COUNT * sizeof *many);
}

Test(classify, overflow_and_an_unknown_resize_mode_are_refused) {
    enum { MANY = 13 };
    const char *images[MANY];
    for (size_t i = 0; i < MANY; i++)
        images[i] = answer("keras/n01440764_noise.png");
    float *gain = NEW(float, FEATURE_COUNT), *probabilities = NEW(float, (MANY * HEED_CLASS_COUNT));
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        gain[i] = FLT_MAX;
    ASSERT_OK(npy_save(scratch("huge.npy"), "<f4", FEATURE_SHAPE, gain, &test_error));
    heed_classify_options options = {images, MANY, "resnet18", scratch("huge.npy")};
    ASSERT_FAILS(heed_classify(&options, probabilities, &(heed_runtime){0}, &test_error),
                 HEED_BAD_INPUT, "huge.npy: its values are too large");
    options.image_count = 1;
    ASSERT_FAILS(heed_classify(&options, probabilities, &(heed_runtime){0}, &test_error),
                 HEED_BAD_INPUT, "huge.npy: its values are too large");
    options = (heed_classify_options){images, 1, "resnet18", .resize = HEED_RESIZE_SQUASH + 1};
    ASSERT_FAILS(heed_classify(&options, probabilities, &(heed_runtime){0}, &test_error),
                 HEED_BAD_ARGUMENT, "resize");
}

Test(classify, prints_the_top_five_and_applies_the_gain) {
    shell_ok("LC_ALL=C; set -- '%s'/*; cp \"$1\" first.jpg", answer("scenes/images"));
    const float *logits = load_floats(answer("scenes/logits.npy"), NULL);
    const size_t top = top_label(logits);
    double total = 0;
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        total += exp((double)logits[label] - logits[top]);
    const char *start = text_of("first.jpg\n  %s\t%s\t", heed_class_id(top), heed_class_names(top));
    const char *plain = shell_ok("heed classify first.jpg --kernels baseline");
    ASSERT_CONTAINS(plain, start);
    cr_assert_float_eq(strtod(plain + strlen(start), NULL), 1 / total, 1e-4);

    ASSERT_OK(npy_save(scratch("zero.npy"), "<f4", FEATURE_SHAPE, NEW(float, FEATURE_COUNT),
                       &test_error));
    cr_assert_null(strstr(shell_ok("heed classify first.jpg --gain zero.npy"), start));
}
