/* Mean field and what rests on it, joint training and the bound, against tests/reference/dbm.py. */
#include "models/dbm/infer/trial.h"
#include "models/dbm/model/store.h"
#include "models/dbm/train/stages.h"
#include "tests/support/support.h"

#include <math.h>

static const heed_runtime TWO_THREADS = {.threads = 2};

static const char *const SMALL_MODELS[] = {"plain", "banded", "shallow"};

static const char *answer_for(const char *model, const char *ending) {
    return answer(text_of("dbm/%s%s", model, ending));
}

static void assert_near(const float *actual, const float *expected, size_t count,
                        double tolerance) {
    for (size_t i = 0; i < count; i++)
        cr_assert(fabsf(actual[i] - expected[i]) < tolerance, "%zu: %g, not %g", i, actual[i],
                  expected[i]);
}

Test(dbm_mean_field, exported_means_match_numpy_on_every_instruction_set) {
    static const char *const ARRAYS[] = {"layer1", "layer2", "layer3", "labels"};
    heed_dbm_trial trial = heed_dbm_trial_defaults(answer_for("wide-banded", ".safetensors"),
                                                   answer_for("wide", "-images.npy"));
    trial.inference = HEED_DBM_MEAN_FIELD;
    trial.attention = (heed_dbm_attention){{1.5, 1.5}, 2};
    trial.cycles[0] = 4;
    trial.cycle_count = 1;
    kernel_set sets[HEED_ISA_AVX512];
    for (size_t isa = every_kernel_set(sets); isa >= HEED_ISA_BASELINE; isa--) {
        const char *folder = scratch(text_of("%zu", isa));
        ASSERT_OK(heed_dbm_write_states(&trial, false, folder, &(heed_runtime){2, (heed_isa)isa},
                                        &test_error));
        for (size_t i = 0; i < COUNT_OF(ARRAYS); i++) {
            size_t count, expected_count;
            const float *means =
                load_floats(text_of("%s/states/%s.npy", folder, ARRAYS[i]), &count);
            const float *expected =
                load_floats(answer(text_of("dbm/wide-means-%zu.npy", i + 1)), &expected_count);
            cr_assert_eq(count, expected_count);
            assert_near(means, expected, count, 5e-4); /* moves below 2⁻¹⁶ are not passed on */
        }
    }
}

Test(dbm_mean_field, log_z_and_the_bound_match_enumeration) {
    enum { LOG_Z, BOUND, LOG_PROBABILITY };
    for (size_t i = 0; i < COUNT_OF(SMALL_MODELS); i++) {
        const char *name = SMALL_MODELS[i];
        const float *exact = load_floats(answer_for(name, "-likelihood.npy"), NULL);
        heed_dbm_annealing annealing = heed_dbm_annealing_defaults(
            answer_for(name, ".safetensors"), answer_for(name, "-examples.npy"));
        annealing.steps = 1000;
        heed_dbm_likelihood found, alone;
        ASSERT_OK(heed_dbm_anneal(&annealing, &found, &(heed_runtime){7}, &test_error));
        ASSERT_OK(heed_dbm_anneal(&annealing, &alone, &(heed_runtime){1}, &test_error));
        cr_assert_arr_eq(&found, &alone, sizeof found);
        cr_assert(fabs(found.log_z.mean - exact[LOG_Z]) < 0.05, "%s: %g", name, found.log_z.mean);
        cr_assert(fabs(found.bound.mean + found.log_z.mean - exact[BOUND] - exact[LOG_Z]) < 1e-4);
        cr_assert(exact[BOUND] < exact[LOG_PROBABILITY]);
    }
}

static heed_status carry_on(void *user, dbm_epoch_summary summary, heed_error *error) {
    (void)user, (void)summary, (void)error;
    return HEED_OK;
}

static dbm_model load_model(const char *name, const char *ending) {
    dbm_model model;
    ASSERT_OK(
        dbm_load(test_arena, answer_for(name, ending), &model, &(dbm_history){0}, &test_error));
    return model;
}

static void assert_parameters_near(const dbm_model *model, const dbm_model *expected,
                                   double tolerance) {
    for (size_t level = 1; level <= model->depth; level++) {
        const dbm_layer *a = &model->layers[level], *b = &expected->layers[level];
        const size_t units = dbm_units(model, level);
        assert_near(a->weights, b->weights, units * dbm_taps(model, level), tolerance);
        assert_near(a->up_bias, b->up_bias, units, tolerance);
        assert_near(a[-1].down_bias, b[-1].down_bias, dbm_units(model, level - 1), tolerance);
    }
    assert_near(model->label_weights, expected->label_weights,
                dbm_units(model, model->depth) * model->classes, tolerance);
    assert_near(model->label_bias, expected->label_bias, model->classes, tolerance);
}

/* A batch so large, and chains so long, that the update is its expectation to about 0.004. */
Test(dbm_mean_field, a_joint_update_follows_the_exact_gradient) {
    enum { BATCH = 32768 };
    static const uint64_t EXAMPLES[] = {0xB, 0x6, 0xF, 0x1};
    const heed_dbm_training training = {.joint = {1, BATCH, 10, 20, 1, 1, 0.1}};
    const bit_matrix images = bits_create(test_arena, BATCH, 1);
    uint8_t *labels = NEW(uint8_t, BATCH);
    for (size_t i = 0; i < BATCH; i++) {
        images.masks[i] = EXAMPLES[i % COUNT_OF(EXAMPLES)];
        labels[i] = i % 2;
    }
    for (size_t i = 0; i < 2; i++) {
        const dbm_model model = load_model(SMALL_MODELS[i], ".safetensors");
        const dbm_model expected = load_model(SMALL_MODELS[i], "-stepped.safetensors");
        const dbm_plan plan = {&model, &images, labels, &training, &TWO_THREADS, carry_on};
        ASSERT_OK(dbm_train_jointly(&plan, 0, &test_error));
        assert_parameters_near(&model, &expected, 0.015);
    }
}
