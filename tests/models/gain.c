#include "io/formats/table.h"
#include "models/gain/eval/results.h"
#include "tests/support/study.h"

#include <math.h>
#include <stdlib.h>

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

    expect_failure("heed train --train train --sets sets.csv --out run --holdout 0.25 --lr 0.4",
                   "was made with epochs 4, not 300");
    expect_failure("heed train --train train --sets sets.csv --out run",
                   "was made with protocol paper, not converged; give --protocol paper");
    expect_failure("heed evaluate run --val train", "this is the training cache");
    make_cache("other", random_floats(TOY_FEATURES, 0.1, 1), (float[]){(float)toy_label(0)}, 1);
    expect_failure("heed evaluate run --val other", "was made with validation cache");
    shell_ok("sed -i 's/\"weights\": \"/&0/' other/cache.json");
    expect_failure("heed evaluate run --val other --out elsewhere",
                   "other: made with another model");
    flip_bit(scratch("run/gains/toy.npy"), 1000);
    expect_failure("heed evaluate run --val val", "toy.npy: damaged");
    expect_failure(
        text_of("heed classify '%s' --gain run/gains/toy.npy", answer("images/turned-1.jpg")),
        "toy.npy: damaged");
}

static heed_result first_result(const char *path) {
    result_list results;
    ASSERT_OK(results_read(test_arena, scratch(path), &results, &test_error));
    return results.rows[0];
}

Test(gain, every_measure_of_the_gain_and_both_baselines_matches_pytorch) {
    toy_cache("train");
    toy_cache("val");
    scratch_file("sets.csv", text_of("set,classes\ntoy,%s\n", toy_ids(TOY_SET_SIZE)));
    shell_ok("heed train --train train --sets sets.csv --out run " TOY_PROTOCOL
             " --shape channel --intensity 0.5 --baselines both && heed evaluate run --val val && "
             "grep -qa '(1, 1, 512)' run/gains/toy.npy");
    const char *files[][2] = {{"run/gains/toy.npy", "toy/channel-0.5.npy"},
                              {"run/baselines/all-classes.npy", "toy/all-classes.npy"}};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        cr_expect(relative_error(load_floats(scratch(files[i][0]), NULL),
                                 load_floats(answer(files[i][1]), NULL), 512) < 5e-3);
    const heed_result result = first_result("run/results.csv");
    const float *expected = load_floats(answer("toy/measures.npy"), NULL);
    for (heed_network network = 0; network < HEED_NETWORK_COUNT; network++)
        for (heed_measure measure = 0; measure < HEED_MEASURE_COUNT; measure++, expected++)
            cr_expect_float_eq(result.measures[network][measure], *expected, 1e-6, "%u, %s",
                               network, MEASURE_NAMES[measure]);
    expected = load_floats(answer("toy/changes.npy"), NULL);
    for (heed_test test = 0; test < HEED_TEST_COUNT; test++) {
        const heed_paired_change change = result.changes[test];
        const double actual[] = {change.gained, change.lost, change.low, change.high, change.p};
        for (size_t i = 0; i < COUNT_OF(actual); i++, expected++)
            cr_expect_float_eq(actual[i], *expected, 1e-6, "%u, %zu: %g", test, i, actual[i]);
    }

    /* A set that is trained otherwise is not compared with that baseline. */
    scratch_file("more.csv", text_of("set,classes\nmore,%s\n", toy_ids(1)));
    ASSERT_CONTAINS(
        shell_ok("heed train --train train --sets more.csv --out run --epochs 1 --holdout 0 && "
                 "heed evaluate run --val val 2>&1"),
        "the all-classes baseline is left out for 1 of the sets");
    result_list results;
    ASSERT_OK(results_read(test_arena, scratch("run/results.csv"), &results, &test_error));
    for (heed_network network = HEED_ALL_CLASSES; network < HEED_NETWORK_COUNT; network++)
        cr_assert(isnan(results.rows[1].measures[network][HEED_ACCURACY_IN]));
}

Test(gain, by_default_it_converges_and_answers_among_the_classes_present) {
    toy_cache("train");
    toy_cache("val");
    scratch_file("sets.csv", text_of("set,classes\ntoy,%s\n", toy_ids(TOY_SET_SIZE)));
    ASSERT_CONTAINS(
        shell_ok("heed train --train train --sets sets.csv --out run --holdout 0.25 2>&1"),
        "1 of 1 gains converged");
    ASSERT_CONTAINS(shell_ok("heed evaluate run --val val"), "  yes\n");
    const heed_result result = first_result("run/results.csv");
    const float *expected = load_floats(answer("toy/present-measures.npy"), NULL);
    for (heed_network network = 0; network <= HEED_ATTENDED; network++) {
        const bool extreme = expected[HEED_HIT_RATE] == 1 || expected[HEED_FALSE_ALARM_RATE] == 0;
        cr_expect(result.d_prime_bound[network] == extreme);
        for (heed_measure measure = 0; measure < HEED_MEASURE_COUNT; measure++, expected++)
            cr_expect_float_eq(result.measures[network][measure], *expected, 1e-6, "%u, %s",
                               network, MEASURE_NAMES[measure]);
    }
    cr_assert_float_eq(result.properties[HEED_DIFFICULTY],
                       mean_of("toy/training-errors.npy", 0, TOY_SET_SIZE), 1e-6);
    cr_assert(result.converged == 1 && result.left_out == 0);

    shell_ok("cp run/results.csv whole.csv && rm run/results.csv && "
             "sed -i '/\"correct\": \\[/{n;s/0/1/}' run/records/toy.score.json && "
             "heed evaluate run --val val && cmp whole.csv run/results.csv");
    shell_ok("heed evaluate run --val val --answers all");
    cr_assert_float_eq(first_result("run/results.csv").base[HEED_IN_SET],
                       mean_of("toy/base.npy", 0, TOY_SET_SIZE), 1e-6);

    ASSERT_CONTAINS(
        shell_ok("heed train --train train --sets sets.csv --out short --epochs 1 2>&1"),
        "the gain for 'toy' has not converged");
    ASSERT_CONTAINS(shell_ok("heed evaluate short --val val"), "  no\n");
    cr_assert(first_result("short/results.csv").converged == 0);
}

Test(gain, logits_that_overflow_are_an_error) {
    toy_cache("val");
    shell_ok("mkdir -p run/gains");
    scratch_file("run/sets.csv", text_of("set,classes\ntoy,%s\n", toy_ids(2)));
    float gain[512];
    for (size_t i = 0; i < COUNT_OF(gain); i++)
        gain[i] = 3e38f;
    ASSERT_OK(npy_save(scratch("run/gains/toy.npy"), "<f4", SHAPE(1, 1, 512), gain, &test_error));
    expect_failure("heed evaluate run --val val", "toy.npy: the logits overflow");
}

/* The archive has two small caches, and what heed 0.1.0 made of them with this command, then
 * `heed evaluate`. */
#define FIRST_TRAINING                                                                             \
    "heed train --train train --sets sets.csv --kernels baseline --epochs 3 --batch 4 --lr 0.2 "   \
    "--holdout 0.25"

Test(gain, a_run_of_the_first_release_is_kept_and_gains_the_new_scores) {
    shell_ok("tar xzf '%s' && cp -a run before",
             realpath("tests/models/first-release.tar.gz", NEW(char, PATH_MAX)));
    cr_assert_null(strstr(shell_ok(FIRST_TRAINING " --out run 2>&1"), "examples"));
    shell_ok("diff -r -x images before run && heed evaluate run --val val --kernels baseline && "
             "heed report run/results.csv --out run/report && diff -r before/gains run/gains");
    shell_ok("cut -d, -f1-12 run/results.csv | cmp - before/results.csv && "
             "cut -d, -f1-6 run/class-results.csv | cmp - before/class-results.csv");
    cr_assert(first_result("run/results.csv").measures[HEED_ATTENDED][HEED_D_PRIME] > 0);
    cr_assert_str_eq(
        shell_ok("sums() { find $1 -type f -exec cksum {} + | cut -d' ' -f1 | sort -u; }; "
                 "sums before >old; sums run | comm -13 - old"),
        "");
#ifdef __x86_64__
    shell_ok(
        FIRST_TRAINING
        " --out again && diff -r before/gains again/gains && diff -r before/curves again/curves");
#endif
}

Test(gain, images_that_training_saw_are_left_out_or_refused) {
    enum { IMAGES = 24 };
    const float *features = random_floats(IMAGES * TOY_FEATURES, 0.02, 1);
    float labels[IMAGES];
    for (size_t i = 0; i < IMAGES; i++)
        labels[i] = (float)(i % 2);
    make_cache("train", features, labels, 4);
    const char *names[] = {"two-seen", "one-seen", "clean"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        make_cache(names[i], features + (2 + i) * TOY_FEATURES, labels + 2 + i, IMAGES - 2 - i);
    scratch_file("sets.csv", "set,classes\nfish,tench\n");
    shell_ok("heed train --train train --sets sets.csv --out run --epochs 1");
    expect_failure("heed evaluate run --val two-seen", "2 of its 22 images, such as");
    expect_failure("heed design --train train --val two-seen --out design", "2 of its 22 images");
    ASSERT_CONTAINS(shell_ok("heed evaluate run --val one-seen --out one 2>&1"),
                    "1 of its 21 images are training images too, and are not scored");
    shell_ok("heed evaluate run --val clean --out none && cmp one/class-results.csv "
             "none/class-results.csv");
    heed_result one = first_result("one/results.csv");
    const heed_result none = first_result("none/results.csv");
    cr_assert(one.left_out-- == 1);
    cr_assert_arr_eq(&one, &none, sizeof one);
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
    expect_failure("heed train --train train --sets toy.csv --out run --protocol paper",
                   "too few images to hold out 0.1");
    scratch_file("all.csv", text_of("set,classes\nall,%s\n", toy_ids(TOY_CLASSES)));
    expect_failure("heed train --train train --sets all.csv --out run --intensity 0.5",
                   "set 'all' has all 10 classes");
    const char *usages[] = {"--intensity 0", "--lr 0", "--lr 0.1 --protocol converged"};
    for (size_t i = 0; i < COUNT_OF(usages); i++)
        cr_assert_eq(
            shell("heed train --train train --sets toy.csv --out run %s", usages[i]).status, 2);
    expect_failure("heed train --train . --sets toy.csv --out run", "not a feature cache");
    expect_failure(
        text_of("heed train --train train --sets toy.csv --out run --holdout 0 --model '%s'",
                answer("keras/seeded.safetensors")),
        "made with another model");
    expect_failure("heed evaluate run --val train", "missing; run 'heed train'");
}

static void compare_classes(const char *path, const char *column, const char *expected) {
    table classes;
    ASSERT_OK(table_read(test_arena, scratch(path), (const char *[]){column, NULL}, &classes,
                         &test_error));
    for (size_t member = 0; member < TOY_CLASSES; member++) {
        double value;
        ASSERT_OK(table_number(&classes, &classes.rows[member], column, &value, &test_error));
        cr_assert_float_eq(value, mean_of(expected, member, member + 1), 1e-6);
    }
}

Test(design, stops_if_either_caches_labels_leave_the_network_at_chance) {
    const char *roles[] = {"train", "val"};
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        size_t count;
        float *labels = load_floats(answer(text_of("toy/%s-labels.npy", roles[i])), &count);
        for (size_t image = 0; image < count; image++)
            labels[image] = (float)toy_label(((size_t)labels[image] / 97 + 1) % TOY_CLASSES);
        make_cache(text_of("shifted-%s", roles[i]),
                   load_floats(answer(text_of("toy/%s-features.npy", roles[i])), NULL), labels,
                   count);
        toy_cache(roles[i]);
    }
    expect_failure("heed design --train train --val shifted-val --out run",
                   "shifted-val: the network gets only");
    expect_failure("heed design --train shifted-train --val val --out run",
                   "shifted-train: the network gets only");
    shell_ok("heed design --train shifted-train --val val --out run --allow-chance");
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

    compare_classes("run/classes.csv", "accuracy", "toy/present-base.npy");
    compare_classes("run/classes.csv", "difficulty", "toy/training-errors.npy");
    shell_ok("heed design --train train --val val --out paper --protocol paper");
    compare_classes("paper/classes.csv", "accuracy", "toy/base.npy");
    cr_assert_null(strstr(
        shell_ok(
            "heed train --train train --sets run/sets.csv --out run --epochs 1 --holdout 0.9 2>&1"),
        "similarity:"));
    shell_ok("head -2 run/sets.csv >one.csv && heed train --train train --sets one.csv --out alone "
             "--epochs 1 --holdout 0.9 && "
             "cmp run/records/difficulty-01.train.json alone/records/difficulty-01.train.json");
    make_cache("few", random_floats(TOY_FEATURES, 0.1, 1), (float[]){(float)toy_label(0)}, 1);
    expect_failure("heed design --train train --val few --out other", "share 1 classes, too few");
}

typedef struct {
    int checks_left;
    size_t evaluated, represented; /* examples, in the latest call that finished its stage */
} interrupter;

static bool count_down(void *state) {
    return ((interrupter *)state)->checks_left-- == 0;
}

static void note_work(const heed_progress *progress, void *state) {
    interrupter *seen = state;
    if (progress->finished && strcmp(progress->stage, "evaluate") == 0)
        seen->evaluated = progress->done;
    if (progress->finished && strcmp(progress->stage, "similarity") == 0)
        seen->represented = progress->done;
}

/* Each class is a job of its own, and so is each pair of gains; a job begins with a check. */
Test(gain, similarity_and_scores_resume_where_they_stopped) {
    enum { CLASS_SIZE = 260, VAL_SIZE = 6 };
    float *labels = NEW(float, 2 * CLASS_SIZE);
    for (size_t i = 0; i < 2 * CLASS_SIZE; i++)
        labels[i] = (float)(i % 2);
    const char *train = make_cache("train", random_floats(2 * CLASS_SIZE * TOY_FEATURES, 0.02, 1),
                                   labels, 2 * CLASS_SIZE);
    const char *val =
        make_cache("val", random_floats(VAL_SIZE * TOY_FEATURES, 0.1, 2), labels, VAL_SIZE);
    const char *sets =
        scratch_file("sets.csv", "set,classes\na,tench\nb,goldfish\nc,tench goldfish\n");
    shell_ok("heed design --train train --val val --sets sets.csv --out whole --allow-chance");

    interrupter seen = {2};
    const heed_runtime runtime = {1, .on_progress = note_work, .user = &seen,
                                  .should_cancel = count_down};
    const heed_design_options design = {train, val, scratch("resumed"),
                                        &sets, 1,   .allow_chance = true};
    heed_group_range ranges[HEED_GROUP_COUNT];
    ASSERT_FAILS(heed_design(&design, ranges, &runtime, &test_error), HEED_CANCELLED, "stopped");
    ASSERT_OK(heed_design(&design, ranges, &runtime, &test_error));
    cr_assert_eq(seen.represented, CLASS_SIZE);

    for (size_t set = 0; set < 3; set++) {
        float *gain = random_floats(TOY_FEATURES, 1, 3 + set);
        for (size_t i = 0; i < TOY_FEATURES; i++)
            gain[i] = fabsf(gain[i]);
        ASSERT_OK(npy_save(scratch(text_of("whole/gains/%c.npy", "abc"[set])), "<f4", TOY_SHAPE,
                           gain, &test_error));
    }
    shell_ok("cp -r whole/gains resumed && heed evaluate whole --val val");
    const heed_evaluate_options evaluation = {design.out, val};
    seen.checks_left = 1;
    ASSERT_FAILS(heed_evaluate(&evaluation, &runtime, &test_error), HEED_CANCELLED, "stopped");
    ASSERT_OK(heed_evaluate(&evaluation, &runtime, &test_error));
    cr_assert_eq(seen.evaluated, 2 * VAL_SIZE); /* of the base network and three gains */
    shell_ok("diff -r whole resumed");
}
