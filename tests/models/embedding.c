/* The library inside another program. */
#include "tests/support/support.h"

#include <heed/cache.h>
#include <heed/dbm.h>
#include <heed/study.h>

#include <pthread.h>

enum { STUDIES = 2 };

typedef struct {
    const char *path;
    uint64_t seed;
    heed_status status;
    heed_error error;
} guest;

static const heed_runtime TWO_THREADS = {.threads = 2};
static pthread_barrier_t start;

static void *run_gain_study(void *state) {
    guest *study = state;
    heed_study_outputs outputs;
    pthread_barrier_wait(&start);
    study->status = heed_study_run(study->path, &outputs, &TWO_THREADS, &study->error);
    return NULL;
}

static void *train_machine(void *state) {
    guest *study = state;
    heed_dbm_training training = heed_dbm_training_defaults("shapes", HEED_DBM_RRF);
    training.out = study->path;
    training.data.count = 2000;
    training.recipe.epochs = 2;
    training.data.seed = training.recipe.seed = study->seed;
    pthread_barrier_wait(&start);
    study->status = heed_dbm_train(&training, &TWO_THREADS, &study->error);
    return NULL;
}

static void run_at_once(void *(*run)(void *), const char *name_format) {
    guest studies[STUDIES];
    pthread_t threads[STUDIES];
    cr_assert_eq(pthread_barrier_init(&start, NULL, STUDIES), 0);
    for (size_t i = 0; i < STUDIES; i++) {
        studies[i] = (guest){scratch(text_of(name_format, i)), .seed = i};
        cr_assert_eq(pthread_create(&threads[i], NULL, run, &studies[i]), 0);
    }
    for (size_t i = 0; i < STUDIES; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < STUDIES; i++)
        cr_assert_eq(studies[i].status, HEED_OK, "%s", studies[i].error.message);
}

Test(embedding, two_gain_studies_at_once_equal_each_alone) {
    shell_ok("mkdir -p train/n01440764 train/n01443537 val; ln -s '%s' all; "
             "cp all/turned-[123].jpg train/n01440764; cp all/turned-[456].jpg train/n01443537; "
             "cp all/turned-7.jpg val/n01440764_a.jpg; cp all/turned-8.jpg val/n01443537_b.jpg",
             answer("images"));
    scratch_file("sets.csv", "set,classes\nboth,tench goldfish\none,tench\n");
    for (size_t i = 0; i < STUDIES; i++) {
        const char *settings =
            text_of("train = train\nval = val\nsets = sets.csv\nepochs = 3\n"
                    "allow_chance = yes\nholdout = 0\nmodel = resnet18\nresize = %s\n",
                    heed_resize_names[i]);
        scratch_file(text_of("together%zu.ini", i), text_of("%sout = together%zu", settings, i));
        scratch_file(text_of("alone%zu.ini", i), text_of("%sout = alone%zu", settings, i));
    }
    run_at_once(run_gain_study, "together%zu.ini");
    for (size_t i = 0; i < STUDIES; i++)
        shell_ok("heed run alone%1$zu.ini && diff -r alone%1$zu/gains together%1$zu/gains && "
                 "cmp alone%1$zu/results.csv together%1$zu/results.csv",
                 i);
    cr_assert_eq(shell("cmp together[01]/gains/one.npy").status, 1);
}

Test(embedding, two_machines_trained_at_once_equal_each_alone) {
    run_at_once(train_machine, "together%zu.safetensors");
    for (size_t i = 0; i < STUDIES; i++)
        shell_ok(
            "heed dbm train --data shapes --arch rrf --count 2000 --epochs 2 --seed %1$zu "
            "--out alone%1$zu.safetensors && cmp alone%1$zu.safetensors together%1$zu.safetensors",
            i);
    cr_assert_eq(shell("cmp together[01].safetensors").status, 1);
}
