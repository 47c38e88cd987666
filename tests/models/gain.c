#include "io/table.h"
#include "models/gain/results.h"
#include "tests/support/study.h"

#include <math.h>

static void expect_failure(const char *command, const char *cause) {
    const shell_result result = shell("%s --quiet", command);
    cr_assert_eq(result.status, 1, "%s: %s", command, result.err);
    ASSERT_CONTAINS(result.err, cause);
}

static double mean_of(const char *name, size_t first, size_t end) {
    const float *values = load_floats(answer(name), NULL);
    double sum = 0;
    for (size_t i = first; i < end; i++)
        sum += values[i];
    return sum / (double)(end - first);
}

static void compare_curve(const char *path) {
    const char *columns[] = {"training_loss", "holdout_loss", NULL};
    const float *expected = load_floats(answer("toy/curve.npy"), NULL);
    table curve;
    ASSERT_OK(table_read(test_arena, path, columns, &curve, &test_error));
    cr_assert_eq(curve.row_count, TOY_EPOCHS);
    for (size_t i = 0; i < 2 * TOY_EPOCHS; i++) {
        double loss;
        ASSERT_OK(table_number(&curve, &curve.rows[i / 2], columns[i % 2], &loss, &test_error));
        cr_assert(fabs(loss - expected[i]) < 1e-3 * expected[i] + 1e-5, "%g, not %g", loss,
                  expected[i]);
    }
}

static void compare_result(const heed_result *result) {
    const float *cosines = load_floats(answer("toy/similarity.npy"), NULL);
    const double similarity = (cosines[1] + cosines[2] + cosines[TOY_CLASSES + 2]) / 3;
    cr_assert_float_eq(result->properties[HEED_SIMILARITY], similarity, 1e-5);
    cr_assert_float_eq(result->properties[HEED_DIFFICULTY],
                       1 - mean_of("toy/base.npy", 0, TOY_SET_SIZE), 1e-6);
    const size_t bounds[] = {0, TOY_SET_SIZE, TOY_CLASSES};
    for (heed_test test = 0; test < HEED_TEST_COUNT; test++) {
        cr_assert_float_eq(result->base[test],
                           mean_of("toy/base.npy", bounds[test], bounds[test + 1]), 1e-6);
        cr_assert_float_eq(result->accuracy[test],
                           mean_of("toy/attended.npy", bounds[test], bounds[test + 1]), 1e-6);
    }
    cr_assert_float_eq(result->trials[HEED_IN_SET], 9 / (1 / 9.0 + 1 / 4.0 + 1 / 7.0), 1e-6);
    cr_assert(result->properties[HEED_SIZE] == TOY_SET_SIZE && result->epochs == TOY_EPOCHS);
}

Test(gain, training_and_evaluation_match_pytorch) {
    toy_cache("train");
    toy_cache("val");
    scratch_file("sets.csv", text_of("set,classes\ntoy,%s\n", toy_ids(TOY_SET_SIZE)));
    shell_ok("heed train --train train --sets sets.csv --out run " TOY_PROTOCOL
             " && heed evaluate run --val val");
    compare_curve(scratch("run/curves/toy.csv"));
    const float *expected = load_floats(answer("toy/gain.npy"), NULL);
    cr_assert(relative_error(load_floats(scratch("run/gains/toy.npy"), NULL), expected,
                             TOY_FEATURES) < 5e-3);
    result_list results;
    ASSERT_OK(results_read(test_arena, scratch("run/results.csv"), &results, &test_error));
    compare_result(results.rows);

    expect_failure("heed train --train train --sets sets.csv --out run --holdout 0.25",
                   "was made with epochs 4, not 300");
    expect_failure("heed evaluate run --val train", "this is the training cache");
    make_cache("other", random_floats(TOY_FEATURES, 0.1, 1), (float[]){(float)toy_label(0)}, 1);
    expect_failure("heed evaluate run --val other", "was made with validation cache");
    shell_ok("sed -i 's/\"weights\": \"/&0/' other/cache.json");
    expect_failure("heed evaluate run --val other --out elsewhere",
                   "other: made with another model");
    flip_bit(scratch("run/gains/toy.npy"), 1000);
    expect_failure("heed evaluate run --val val", "toy.npy: damaged");
}

Test(gain, is_the_same_at_any_thread_count_and_in_any_company) {
    toy_cache("train");
    scratch_file("one.csv", text_of("set,classes\nb,%s\n", toy_ids(3)));
    scratch_file("all.csv",
                 text_of("set,classes\na,%s\nb,%s\nc,%s\n", toy_ids(1), toy_ids(3), toy_ids(2)));
    shell_ok(
        "train='heed train --train train --epochs 2 --batch 10 --holdout 0.25'; "
        "$train --sets all.csv --out 1 --threads 1 && $train --sets all.csv --out 7 --threads 7 && "
        "$train --sets one.csv --out 2 --threads 2 && diff -r 1 7 && cmp 1/gains/b.npy "
        "2/gains/b.npy");
}

Test(gain, bad_sets_and_caches_are_refused_before_any_work) {
    toy_cache("train");
    scratch_file("absent.csv", "set,classes\nfish,tench\n");
    scratch_file("unknown.csv", "set,classes\nodd,n01440764 n12345678\n");
    scratch_file("toy.csv", text_of("set,classes\ntoy,%s\n", toy_ids(2)));
    expect_failure("heed train --train train --sets absent.csv --out run",
                   "train: has no images of n01440764");
    expect_failure("heed train --train train --sets unknown.csv --out run",
                   "unknown.csv, line 2: unknown class id n12345678");
    expect_failure("heed train --train train --sets toy.csv --out run",
                   "too few images to hold out 0.1");
    expect_failure("heed train --train . --sets toy.csv --out run", "not a feature cache");
    expect_failure(
        text_of("heed train --train train --sets toy.csv --out run --holdout 0 --model '%s'",
                answer("keras/seeded.safetensors")),
        "made with another model");
    expect_failure("heed evaluate run --val train", "missing; run 'heed train'");
}

Test(design, measures_classes_as_pytorch_does) {
    toy_cache("train");
    toy_cache("val");
    ASSERT_CONTAINS(shell_ok("heed design --train train --val val --out run"), "similarity     4");
    size_t count;
    const float *similarity = load_floats(scratch("run/similarity.npy"), &count);
    cr_assert_eq(count, TOY_CLASSES * TOY_CLASSES);
    cr_assert(relative_error(similarity, load_floats(answer("toy/similarity.npy"), NULL), count) <
              1e-5);

    table classes;
    ASSERT_OK(table_read(test_arena, scratch("run/classes.csv"), (const char *[]){"accuracy", NULL},
                         &classes, &test_error));
    for (size_t member = 0; member < TOY_CLASSES; member++) {
        double accuracy;
        ASSERT_OK(
            table_number(&classes, &classes.rows[member], "accuracy", &accuracy, &test_error));
        cr_assert_float_eq(accuracy, mean_of("toy/base.npy", member, member + 1), 1e-6);
    }
    make_cache("few", random_floats(TOY_FEATURES, 0.1, 1), (float[]){(float)toy_label(0)}, 1);
    expect_failure("heed design --train train --val few --out other", "share 1 classes, too few");
}
