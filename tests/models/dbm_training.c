#include "models/dbm/model/store.h"
#include "models/dbm/train/rbm.h"
#include "tests/support/support.h"

#include <math.h>

static const heed_runtime TWO_THREADS = {.threads = 2};

static void assert_matches(const float *actual, const char *name) {
    size_t count;
    const float *expected = load_floats(answer(text_of("dbm/rbm-%s.npy", name)), &count);
    for (size_t i = 0; i < count; i++)
        cr_assert(fabsf(actual[i] - expected[i]) < 2e-6 + 3e-7 * fabsf(expected[i]), "%s %zu", name,
                  i);
}

Test(dbm_training, an_epoch_with_a_short_last_batch_matches_autograd) {
    const heed_dbm_recipe recipe = {HEED_DBM_CD, 1, 1, 70, 0.1, 1, 0.5, 0.01, .lasso = 0.02};
    npy_array bytes;
    ASSERT_OK(npy_open(test_arena, answer("dbm/rbm-examples.npy"), &bytes, &test_error));
    const size_t pixels = bytes.shape.sizes[1];
    const bit_matrix examples = bits_create(test_arena, bytes.shape.sizes[0], words_for(pixels));
    bits_pack(&examples, bytes.data, pixels);
    kernel_set sets[HEED_ISA_AVX512];
    for (size_t set = every_kernel_set(sets); set-- > 0;) {
        dbm_model model;
        dbm_link link;
        dbm_rbm *rbm;
        ASSERT_OK(dbm_load(test_arena, answer("dbm/rbm.safetensors"), &model, &(dbm_history){0},
                           &test_error));
        ASSERT_OK(dbm_link_create(test_arena, &sets[set], &model, 1, &link, &test_error));
        ASSERT_OK(dbm_rbm_create(test_arena, &sets[set], &link, &recipe, &TWO_THREADS, &rbm,
                                 &test_error));
        ASSERT_OK(dbm_rbm_epoch(rbm, &examples, 0, &(dbm_epoch_summary){0}, &test_error));
        dbm_link_store(&link);
        float *weights = NEW(float, dbm_units(&model, 1) * pixels);
        dbm_expand_weights(&model, 1, weights);
        assert_matches(weights, "weights");
        assert_matches(model.layers[1].up_bias, "up");
        assert_matches(model.layers[0].down_bias, "down");
    }
}

static heed_dbm_training small_training(const char *out, heed_dbm_method method) {
    heed_dbm_training training = heed_dbm_training_defaults("shapes", HEED_DBM_RRF);
    training.layers = (heed_dbm_layers){3, {22, 13, 100}, {5, 11}};
    training.data.count = 530;
    training.data.side = 14;
    training.recipe = (heed_dbm_recipe){method, 2, 2, 100, 0.1, 0.5, 0.5, 1e-4, -2, 0.1, 1e-4};
    training.out = scratch(out);
    return training;
}

static heed_status train(const heed_dbm_training *training, int threads) {
    return heed_dbm_train(training, &(heed_runtime){threads}, &test_error);
}

Test(dbm_training, models_and_scores_are_the_same_at_1_2_and_7_threads) {
    static const int THREADS[] = {1, 2, 7};
    for (heed_dbm_method method = HEED_DBM_CD; method <= HEED_DBM_PERSISTENT; method++) {
        heed_dbm_scores scores[COUNT_OF(THREADS)];
        for (size_t i = 0; i < COUNT_OF(THREADS); i++) {
            heed_dbm_training training = small_training(text_of("%d-%zu", method, i), method);
            heed_dbm_trial trial = heed_dbm_trial_defaults(training.out, "multi-shapes");
            if (method == HEED_DBM_PERSISTENT) {
                training.joint.epochs = 2;
                trial.inference = HEED_DBM_MEAN_FIELD;
            }
            trial.data.count = 61;
            trial.attention = (heed_dbm_attention){{1, 2}, 2, 3, 5};
            ASSERT_OK(train(&training, THREADS[i]));
            ASSERT_OK(
                heed_dbm_evaluate(&trial, &scores[i], &(heed_runtime){THREADS[i]}, &test_error));
            shell_ok("cmp %d-0 %s", method, training.out);
            cr_assert_arr_eq(scores[i].at, scores[0].at, sizeof scores->at);
        }
    }
    cr_assert_eq(shell("cmp 0-0 1-0").status, 1, "the methods should differ");
}

Test(dbm_training, saving_and_loading_changes_no_bit) {
    const heed_dbm_training training = small_training("model", HEED_DBM_CD);
    dbm_model model;
    dbm_history history;
    ASSERT_OK(train(&training, 1));
    ASSERT_OK(dbm_load(test_arena, training.out, &model, &history, &test_error));
    ASSERT_OK(dbm_save(scratch("copy"), &model, &history, &test_error));
    shell_ok("cmp model copy");
}

static bool count_down(void *checks_left) {
    return --*(int *)checks_left < 0;
}

/* Cancels ever later, until the checkpoint holds this many epochs. */
static void interrupt_after(const heed_dbm_training *training, size_t epochs) {
    dbm_history history = {0};
    for (int allowed = 1; history.epochs < epochs; allowed++) {
        const heed_runtime runtime = {1, .user = &(int){allowed}, .should_cancel = count_down};
        ASSERT_FAILS(heed_dbm_train(training, &runtime, &test_error), HEED_CANCELLED, "stopped");
        ASSERT_OK(dbm_load(test_arena, text_of("%s.checkpoint", training->out), &(dbm_model){0},
                           &history, &test_error));
    }
    cr_assert_eq(history.epochs, epochs);
}

Test(dbm_training, a_resumed_run_equals_an_unbroken_one) {
    heed_dbm_training training = small_training("whole", HEED_DBM_PERSISTENT);
    ASSERT_OK(train(&training, 1));
    training.out = scratch("resumed");
    interrupt_after(&training, 3);

    const char *command = "heed dbm train --data shapes --side 14 --count 530 --layers 22,13,100 "
                          "--fields 5,11,0 --method persistent --steps 2 --epochs 2 --batch 100 "
                          "--lr 0.1 --lr-final 0.5 --momentum 0.5 --decay 1e-4 --bias=-2 --spread "
                          "0.1 --lasso 1e-4 --out resumed";
    ASSERT_CONTAINS(shell("%s --seed 1", command).err, "was made with");
    ASSERT_CONTAINS(shell("%s", command).err, "after 3 of 6 epochs");
    shell_ok("cmp whole resumed && cmp whole.curve.csv resumed.curve.csv");
    cr_assert_not(path_exists(scratch("resumed.checkpoint")));
}

Test(dbm_training, joint_training_is_the_same_unbroken_resumed_or_from_a_greedy_model) {
    heed_dbm_training training = small_training("greedy", HEED_DBM_CD);
    ASSERT_OK(train(&training, 1));
    training.joint.epochs = 3;
    training.out = scratch("whole");
    ASSERT_OK(train(&training, 1));
    training.out = scratch("resumed");
    interrupt_after(&training, 7);
    ASSERT_OK(train(&training, 2));
    training.out = scratch("continued");
    training.from = scratch("greedy");
    ASSERT_OK(train(&training, 2));
    shell_ok("cmp whole resumed && cmp whole continued && grep -q ^all,3, whole.curve.csv");
    cr_assert_not(path_exists(scratch("resumed.checkpoint")));
}

Test(dbm_training, diverging_joint_training_keeps_the_greedy_stage) {
    heed_dbm_training training = small_training("model", HEED_DBM_CD);
    dbm_history history;
    training.joint.epochs = 1;
    training.joint.rate = 1e30;
    ASSERT_FAILS(train(&training, 2), HEED_DIVERGED, "joint training diverged in epoch 1");
    ASSERT_OK(dbm_load(test_arena, scratch("model.last-good.safetensors"), &(dbm_model){0},
                       &history, &test_error));
    cr_assert_eq(history.epochs, 6);
}

Test(dbm_training, a_diverging_run_stops_and_keeps_its_last_good_state) {
    heed_dbm_training training = small_training("model.safetensors", HEED_DBM_CD);
    training.recipe.final_share = 1e9;
    ASSERT_FAILS(train(&training, 1), HEED_DIVERGED, "layer 1 diverged in epoch 2");
    cr_assert_not(path_exists(training.out));

    dbm_model kept, sound;
    dbm_history history;
    ASSERT_OK(
        dbm_load(test_arena, scratch("model.last-good.safetensors"), &kept, &history, &test_error));
    cr_assert_eq(history.epochs, 1);
    training.recipe.epochs = 1;
    ASSERT_OK(train(&training, 1));
    ASSERT_OK(dbm_load(test_arena, training.out, &sound, &history, &test_error));
    cr_assert_arr_eq(kept.layers[1].weights, sound.layers[1].weights,
                     dbm_units(&kept, 1) * dbm_taps(&kept, 1) * sizeof(float));
}

Test(dbm_training, both_methods_learn_to_classify_and_reconstruct) {
    for (heed_dbm_method method = HEED_DBM_CD; method <= HEED_DBM_PERSISTENT; method++) {
        heed_dbm_training training = small_training(text_of("%d", method), method);
        training.layers = (heed_dbm_layers){2, {64, 64}};
        training.data.side = 12;
        training.data.count = 4000;
        training.recipe = (heed_dbm_recipe){method, 1, 20, 10, 0.05, 0.1, 0, 1e-4, -2, 0.3};
        heed_dbm_trial trial = heed_dbm_trial_defaults(training.out, "shapes");
        heed_dbm_scores scores;
        trial.data.count = 300;
        ASSERT_OK(train(&training, 1));
        ASSERT_OK(heed_dbm_evaluate(&trial, &scores, &(heed_runtime){1}, &test_error));
        dbm_history history;
        ASSERT_OK(dbm_load(test_arena, training.out, &(dbm_model){0}, &history, &test_error));
        cr_assert(history.curve[training.recipe.epochs - 1].mismatch <
                  history.curve[0].mismatch / 2);
        cr_assert(scores.at[2].class_error.mean < 0.05, "%g", scores.at[2].class_error.mean);
        cr_assert(scores.at[2].reconstruction_error.mean < 0.03); /* a blank image has 0.3 */
    }
}
