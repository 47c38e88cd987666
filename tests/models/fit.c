#include "models/gain/train/fit.h"
#include "io/formats/table.h"
#include "models/gain/gain_shape.h"
#include "models/gain/train/offset.h"
#include "models/gain/train/optimizer.h"
#include "models/gain/train/protocol.h"
#include "tests/support/study.h"

#include <math.h>

static const heed_runtime SILENT;

typedef struct {
    feature_cache cache;
    network_head head;
    head_pass *pass;
} bench;

static bench set_up(const char *cache) {
    bench ready = {.cache = open_cache(cache)};
    weights_file weights;
    ASSERT_OK(weights_open(test_arena, NULL, &SILENT, &weights, &test_error));
    ASSERT_OK(head_load(test_arena, &weights, HEAD_TRAINABLE, &SILENT, &ready.head, &test_error));
    ASSERT_OK(head_passes(test_arena, &ready.head, 1, &ready.pass, &test_error));
    return ready;
}

/* Every example, `repeats` times over. */
static double loss_at(const bench *ready, size_t repeats, const float *gain, float *gradient) {
    const size_t images = ready->cache.summary.images;
    uint32_t *examples = NEW(uint32_t, repeats * images);
    for (size_t i = 0; i < repeats * images; i++)
        examples[i] = (uint32_t)(i % images);
    return gain_loss(&ready->head, ready->pass, &ready->cache, NULL,
                     (example_list){examples, repeats * images}, gain, gradient);
}

Test(loss, gradient_matches_finite_differences_and_autograd) {
    const bench ready = set_up(toy_cache("train"));
    const float *gain = load_floats(answer("toy/probe.npy"), NULL);
    float *gradient = NEW(float, TOY_FEATURES), *moved = NEW(float, TOY_FEATURES);
    loss_at(&ready, 4, gain, gradient); /* more than one pass holds */
    const double error =
        relative_error(gradient, load_floats(answer("toy/gradient.npy"), NULL), TOY_FEATURES);
    cr_assert(error < 1e-4, "%g", error);

    /* Along random parts of the gradient's signs, where the slope stands well above rounding. */
    for (uint64_t seed = 0; seed < 3; seed++) {
        const float *weights = random_floats(TOY_FEATURES, 0.3, seed), step = 2e-3f;
        double predicted = 0, measured = 0;
        for (int side = -1; side <= 1; side += 2) {
            for (size_t i = 0; i < TOY_FEATURES; i++) {
                moved[i] = gain[i] + (float)side * step * copysignf(weights[i], gradient[i]);
                predicted += side * (double)(moved[i] - gain[i]) * gradient[i];
            }
            measured += side * loss_at(&ready, 1, moved, NULL);
        }
        cr_assert(fabs(measured / predicted - 1) < 5e-3, "%g against %g", measured, predicted);
    }
}

Test(loss, each_shapes_gradient_matches_autograd) {
    const bench ready = set_up(toy_cache("train"));
    float *full = NEW(float, TOY_FEATURES), *gradient = NEW(float, TOY_FEATURES),
          *sums = NEW(float, TOY_FEATURES);
    for (heed_gain_shape shape = HEED_GAIN_CHANNEL; shape <= HEED_GAIN_POSITION; shape++) {
        const char *name = heed_gain_shape_names[shape];
        size_t count;
        gain_expand(shape, TOY_SHAPE,
                    load_floats(answer(text_of("toy/%s-probe.npy", name)), &count), full);
        loss_at(&ready, 1, full, gradient);
        gain_collapse(shape, TOY_SHAPE, gradient, sums);
        const double error = relative_error(
            sums, load_floats(answer(text_of("toy/%s-gradient.npy", name)), NULL), count);
        cr_log_info("%s: %.2g", name, error);
        cr_expect(error < 1e-4, "%s: %g", name, error);
    }
}

static fit_plan plan_for(const bench *ready, const task_set *set, heed_protocol protocol) {
    progress_meter *meter = NEW(progress_meter, 1);
    *meter = progress_start(&SILENT, "train", "examples", 1);
    return (fit_plan){&ready->head,
                      &ready->cache,
                      set,
                      protocol_resolve(protocol),
                      scratch("checkpoint"),
                      .seconds_between_checkpoints = INFINITY,
                      .meter = meter};
}

static fitted_gain fit(const bench *ready, const fit_plan *plan) {
    fitted_gain state;
    ASSERT_OK(fit_gain(test_arena, plan, ready->pass, &state, &test_error));
    return state;
}

Test(fit, twenty_steps_on_drawn_scenes_match_pytorch) {
    size_t scenes;
    const float *labels = load_floats(answer("scenes/labels.npy"), &scenes);
    const bench ready = set_up(
        make_cache("scenes", load_floats(answer("scenes/features.npy"), NULL), labels, scenes));
    task_set set = {0};
    for (size_t i = 0; i < scenes; i++)
        set.has[(size_t)labels[i]] = true;
    const fit_plan plan = plan_for(
        &ready, &set, (heed_protocol){.epochs = 20, .batch = 256, .lr = 3e-4, .intensity = 1});
    float *actual = fit(&ready, &plan).gain,
          *expected = load_floats(answer("scenes/gain.npy"), NULL);
    for (size_t i = 0; i < TOY_FEATURES; i++) {
        actual[i] -= 1;
        expected[i] -= 1;
    }
    const double error = relative_error(actual, expected, TOY_FEATURES);
    cr_assert(error < 0.01, "%g", error);
}

static fit_plan toy_plan(const bench *ready, heed_gain_shape shape, double intensity) {
    task_set *set = NEW(task_set, 1);
    for (size_t member = 0; member < TOY_SET_SIZE; member++)
        set->has[toy_label(member)] = true;
    return plan_for(ready, set, (heed_protocol){TOY_EPOCHS, 256, 0.4, 0.25, 0, shape, intensity});
}

static void compare_with_pytorch(const bench *ready, const fit_plan *plan, const char *name) {
    const fitted_gain fitted = fit(ready, plan);
    size_t count;
    const float *gain = load_floats(answer(text_of("toy/%s.npy", name)), &count);
    const double error = relative_error(fitted.gain, gain, count);
    cr_log_info("%s: %.2g", name, error);
    cr_expect(error < 5e-3, "%s: %g", name, error);
    const float *curve = load_floats(answer(text_of("toy/%s-curve.npy", name)), &count);
    cr_assert_eq(2 * fitted.epochs, count);
    for (size_t epoch = 0; epoch < fitted.epochs; epoch++, curve += 2) {
        cr_expect_float_eq(fitted.curve[epoch].training, curve[0], 1e-3 * curve[0] + 1e-5);
        cr_expect_float_eq(fitted.curve[epoch].holdout, curve[1], 1e-3 * curve[1] + 1e-5);
    }
}

Test(fit, shapes_and_intensities_match_pytorch) {
    const bench ready = set_up(toy_cache("train"));
    const fit_plan plans[] = {toy_plan(&ready, HEED_GAIN_CHANNEL, 1),
                              toy_plan(&ready, HEED_GAIN_POSITION, 1),
                              toy_plan(&ready, HEED_GAIN_FULL, 0.8)};
    for (const fit_plan *plan = plans; plan < plans + COUNT_OF(plans); plan++)
        compare_with_pytorch(&ready, plan,
                             text_of("%s-%g", heed_gain_shape_names[plan->protocol.shape],
                                     plan->protocol.intensity));
}

static fit_plan converging(fit_plan plan) {
    task_set *present = NEW(task_set, 1);
    *present = classes_present(plan.cache);
    plan.answers = present->has;
    plan.protocol.kind = HEED_CONVERGED;
    plan.protocol.lr = 0;
    plan.protocol.epochs = heed_default_protocol().epochs;
    return plan;
}

Test(fit, the_converged_protocol_matches_pytorch_to_its_last_epoch) {
    const bench ready = set_up(toy_cache("train"));
    const fit_plan full = converging(toy_plan(&ready, HEED_GAIN_FULL, 1)),
                   position = converging(toy_plan(&ready, HEED_GAIN_POSITION, 1));
    compare_with_pytorch(&ready, &full, "converged-full");
    compare_with_pytorch(&ready, &position, "converged-position");
}

Test(fit, an_offset_matches_autograd_and_scipys_minimum) {
    const bench ready = set_up(toy_cache("train"));
    const float *expected = load_floats(answer("toy/offsets.npy"), NULL);
    float offsets[2];
    for (size_t i = 0; i < 2; i++) {
        const fit_plan plan = toy_plan(&ready, HEED_GAIN_FULL, i ? 1 : 0.5);
        ASSERT_OK(fit_offset(&plan, ready.pass, &offsets[i], &test_error));
        cr_log_info("%.7g against %.7g", offsets[i], expected[i]);
        cr_expect_float_eq(offsets[i], expected[i], 1e-4);
    }
    cr_expect_float_eq(offsets[0], expected[2], 1e-2);
}

static bool always(void *user) {
    (void)user;
    return true;
}

static void stop_after_every_step(const bench *ready, fit_plan plan) {
    plan.protocol.batch = 10;
    plan.protocol.epochs = 3;
    const fitted_gain unbroken = fit(ready, &plan);
    plan.meter->runtime = &(heed_runtime){.should_cancel = always};
    fitted_gain resumed;
    for (size_t step = 0; step < unbroken.steps; step++)
        cr_assert_eq(fit_gain(test_arena, &plan, ready->pass, &resumed, &test_error),
                     HEED_CANCELLED);
    resumed = fit(ready, &plan);
    cr_assert_arr_eq(resumed.gain, unbroken.gain,
                     shape_count(parameter_shape(plan.protocol.shape, TOY_SHAPE)) * sizeof(float));
    cr_assert_arr_eq(resumed.curve, unbroken.curve, unbroken.epochs * sizeof *resumed.curve);
}

Test(fit, stopped_after_every_step_it_gives_the_same_gain) {
    const bench ready = set_up(toy_cache("train"));
    stop_after_every_step(&ready, toy_plan(&ready, HEED_GAIN_CHANNEL, 0.5));
    stop_after_every_step(&ready, converging(toy_plan(&ready, HEED_GAIN_FULL, 1)));
}

Test(fit, a_checkpoint_resumes_to_the_same_gain) {
    const bench ready = set_up(toy_cache("train"));
    task_set set = {0};
    set.has[toy_label(0)] = set.has[toy_label(4)] = true;
    fit_plan plan = plan_for(
        &ready, &set,
        (heed_protocol){.epochs = 2, .batch = 5, .lr = 0.01, .holdout = 0.25, .intensity = 1});
    plan.seconds_between_checkpoints = 0;
    const fitted_gain unbroken = fit(&ready, &plan);
    cr_assert_eq(unbroken.steps, 6); /* 12 examples: the short last batch counts */

    const size_t trained = plan.meter->state.done;
    cr_assert_arr_eq(fit(&ready, &plan).gain, unbroken.gain, TOY_FEATURES * sizeof(float));
    cr_assert_eq(plan.meter->state.done, trained);

    flip_bit(plan.checkpoint, 4000);
    cr_assert_arr_eq(fit(&ready, &plan).gain, unbroken.gain, TOY_FEATURES * sizeof(float));
    cr_assert_eq(plan.meter->state.done, 2 * trained);

    plan.identity++;
    plan.protocol.seed++;
    cr_assert_arr_neq(fit(&ready, &plan).gain, unbroken.gain, TOY_FEATURES * sizeof(float));
}

Test(stop_rule, replays_the_authors_85_curves) {
    table curves;
    ASSERT_OK(table_read(test_arena, shared_data("gain-paper/holdout-loss.csv"),
                         (const char *[]){"set", "holdout_loss", NULL}, &curves, &test_error));
    size_t sets = 0, capped = 0;
    stop_rule rule = {0};
    for (const table_row *row = curves.rows; row < curves.rows + curves.row_count; row++) {
        double loss;
        ASSERT_OK(table_number(&curves, row, "holdout_loss", &loss, &test_error));
        stop_rule_observe(&rule, loss);
        const bool last = row + 1 == curves.rows + curves.row_count ||
                          strcmp(row[0].cells[0], row[1].cells[0]) != 0;
        const bool at_cap = rule.epochs == heed_default_protocol().epochs;
        cr_assert_eq(stop_rule_fired(&rule) || at_cap, last, "line %zu", row->line);
        if (last) {
            sets++;
            capped += at_cap;
            rule = (stop_rule){0};
        }
    }
    cr_assert(sets == 85 && capped == 6);
}
