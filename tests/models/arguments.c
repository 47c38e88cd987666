/* Values that only a caller of the C API can give. Each is refused, and nothing is written. */
#include "tests/support/study.h"

#include <heed/classify.h>
#include <heed/dbm.h>
#include <heed/describe.h>
#include <heed/gain.h>
#include <heed/ranks.h>
#include <heed/report.h>
#include <heed/study.h>

#include <unistd.h>

#define REFUSED(call)                                                                              \
    do {                                                                                           \
        cr_expect_eq((call), HEED_BAD_ARGUMENT, "%s: %s", #call, test_error.message);              \
        cr_expect(!path_exists("out") && !path_exists("out.png"), "%s wrote", #call);              \
        shell_ok("rm -rf out out.png");                                                            \
    } while (0)

static const heed_runtime SILENT;
static const int STRAYS[] = {-1, 99};
static const char *const IMAGES[] = {"n01440764.jpg"}, *const SETS[] = {"sets.csv"};

static void make_inputs(void) {
    shell_ok(
        "cp '%s' n01440764.jpg; heed extract n01440764.jpg --model resnet18 --out cache; "
        "heed dbm train --data shapes --count 100 --layers 8,9 --fields 7,0 --epochs 1 --out dbm",
        answer("images/turned-1.jpg"));
    scratch_file("sets.csv", "set,classes\na,tench\n");
    scratch_file("study.ini",
                 "train = study/train\nval = study/val\nmodel = resnet18\nout = out\n");
    shell_ok("ln -s '%s' study", answer("study"));
    cr_assert_eq(chdir(scratch("")), 0);
}

/* `run`, with its results on the cache `other`; and a file of weights, which needs no fetching. */
static void make_run(void) {
    const char *study = answer("study");
    shell_ok(
        "ln -s \"$(heed fetch resnet18)\" weights; set -- '%s'/train/*; "
        "heed extract $1 --model resnet18 --out own; "
        "heed extract '%s'/val/${1##*/}* --model resnet18 --out other; "
        "printf 'set,classes\\na,%%s\\n' ${1##*/} >own.csv; "
        "heed train --train own --sets own.csv --out run --epochs 1 --holdout 0 --answers all; "
        "heed evaluate run --val other",
        study, study);
}

static void give_to_every_trial_call(heed_dbm_trial trial, const heed_runtime *runtime) {
    heed_error *error = &test_error;
    trial.data.count = 2;
    REFUSED(heed_dbm_evaluate(&trial, &(heed_dbm_scores){0}, runtime, error));
    REFUSED(heed_dbm_write_sweep(&(heed_dbm_sweep){trial}, "out", runtime, error));
    REFUSED(heed_dbm_write_states(&trial, false, "out", runtime, error));
    REFUSED(heed_dbm_anneal(&(heed_dbm_annealing){trial, 2, 2}, &(heed_dbm_likelihood){0}, runtime,
                            error));
    REFUSED(heed_dbm_show(&trial, "out.png", runtime, error));
    REFUSED(heed_dbm_animate(&trial, "out.png", runtime, error));
}

static heed_dbm_trial sound_trial(void) {
    heed_dbm_trial trial = heed_dbm_trial_defaults("dbm", "shapes");
    trial.inference = HEED_DBM_MEAN_FIELD;
    return trial;
}

static heed_train_options sound_training(void) {
    heed_train_options options = {"cache", SETS, 1, "out", NULL, heed_default_protocol()};
    options.protocol.answers = HEED_ALL_ANSWERS; /* since the cache has one class */
    options.protocol.holdout = 0;
    return options;
}

static heed_status train_dbm(heed_dbm_training training, const heed_runtime *runtime) {
    training.out = "out";
    training.data.count = training.recipe.epochs = 1;
    return heed_dbm_train(&training, runtime, &test_error);
}

static heed_status run_dbm_study(heed_dbm_study study, const heed_runtime *runtime) {
    study.epochs = study.seeds = study.training_count = study.validation_count = 1;
    study.test_count = 1;
    return heed_dbm_run_study(&study, runtime, &test_error);
}

Test(arguments, the_dbms_enums_are_checked) {
    make_inputs();
    for (size_t i = 0; i < COUNT_OF(STRAYS); i++) {
        const int stray = STRAYS[i];
        const heed_dbm_data data = heed_dbm_data_defaults("shapes", stray);
        REFUSED(heed_dbm_write_data(&data, "out", &SILENT, &test_error));
        heed_dbm_trial trial = sound_trial();
        REFUSED(heed_dbm_write_sweep(&(heed_dbm_sweep){trial, stray}, "out", &SILENT, &test_error));
        trial.data = data;
        give_to_every_trial_call(trial, &SILENT);
        trial = sound_trial();
        trial.inference = stray;
        give_to_every_trial_call(trial, &SILENT);

        heed_dbm_training training = heed_dbm_training_defaults("shapes", HEED_DBM_RRF);
        training.recipe.method = stray;
        REFUSED(train_dbm(training, &SILENT));
        REFUSED(train_dbm(heed_dbm_training_defaults("shapes", stray), &SILENT));

        heed_dbm_study study = heed_dbm_study_demo("out");
        study.inference = stray;
        REFUSED(run_dbm_study(study, &SILENT));
        REFUSED(run_dbm_study(heed_dbm_study_defaults(stray, "out"), &SILENT));
    }
}

Test(arguments, the_gain_studys_enums_are_checked) {
    heed_error *error = &test_error;
    heed_group_range ranges[HEED_GROUP_COUNT];
    make_run();
    make_inputs();
    for (size_t i = 0; i < COUNT_OF(STRAYS); i++) {
        const int stray = STRAYS[i];
        REFUSED(heed_describe_kernels(stray, &(heed_kernel_info){0}, error));
        REFUSED(heed_extract(&(heed_extract_options){IMAGES, 1, "out", "resnet18", .resize = stray},
                             &(heed_cache_summary){0}, &SILENT, error));
        REFUSED(heed_classify(&(heed_classify_options){IMAGES, 1, "resnet18", .resize = stray},
                              NEW(float, HEED_CLASS_COUNT), &SILENT, error));
        const heed_design_options designs[] = {
            {"cache", "cache", "out", .kind = stray},
            {"cache", "cache", "out", SETS, 1, .protocol = stray},
            {"cache", "cache", "out", SETS, 1, .answers = stray}};
        for (size_t field = 0; field < COUNT_OF(designs); field++)
            REFUSED(heed_design(&designs[field], ranges, &SILENT, error));
        REFUSED(heed_evaluate(&(heed_evaluate_options){"run", "other", "out", .answers = stray},
                              &SILENT, error));
        const heed_train_options sound = sound_training();
        heed_train_options options[] = {sound, sound, sound, sound};
        options[0].baselines = stray;
        options[1].protocol.shape = stray;
        options[2].protocol.kind = stray;
        options[3].protocol.answers = stray;
        for (size_t field = 0; field < COUNT_OF(options); field++)
            REFUSED(heed_train(&options[field], &SILENT, error));
    }
}

static void give_to_every_gain_call(const heed_runtime *runtime) {
    heed_error *error = &test_error;
    heed_group_range ranges[HEED_GROUP_COUNT];
    heed_stage_plan plan[HEED_STUDY_STAGES];
    REFUSED(heed_fetch("resnet18", &(heed_path){""}, runtime, error));
    REFUSED(heed_describe("cache", &(char *){NULL}, runtime, error));
    REFUSED(heed_extract(&(heed_extract_options){IMAGES, 1, "out", "resnet18"},
                         &(heed_cache_summary){0}, runtime, error));
    REFUSED(heed_classify(&(heed_classify_options){IMAGES, 1, "weights"},
                          NEW(float, HEED_CLASS_COUNT), runtime, error));
    REFUSED(heed_cache_export("cache", "out", runtime, error));
    REFUSED(heed_design(&(heed_design_options){"cache", "cache", "out", SETS, 1}, ranges, runtime,
                        error));
    const heed_train_options training = sound_training();
    REFUSED(heed_train(&training, runtime, error));
    REFUSED(heed_evaluate(&(heed_evaluate_options){"run", "other", "out"}, runtime, error));
    REFUSED(heed_report(&(heed_report_options){"run/results.csv", "out"}, runtime, error));
    REFUSED(heed_study_run("study.ini", NEW(heed_study_outputs, 1), runtime, error));
    REFUSED(heed_study_plan("study.ini", plan, runtime, error));
    REFUSED(heed_study_demo("out", 0, NEW(heed_study_outputs, 1), runtime, error));
}

Test(arguments, every_call_checks_its_runtime) {
    heed_runtime runtimes[] = {{.threads = -1}, {.threads = 1 << 20}, {.isa = -1}, {.isa = 99}};
    const heed_dbm_data data = heed_dbm_data_defaults("shapes", HEED_DBM_TEST);
    const heed_dbm_sampling sampling = heed_dbm_sampling_defaults("dbm");
    make_run();
    make_inputs();
    for (heed_runtime *runtime = runtimes; runtime < runtimes + COUNT_OF(runtimes); runtime++) {
        give_to_every_gain_call(runtime);
        give_to_every_trial_call(sound_trial(), runtime);
        REFUSED(heed_ranks_join("", runtime, &(size_t){0}, &test_error));
        REFUSED(heed_dbm_write_data(&data, "out", runtime, &test_error));
        REFUSED(train_dbm(heed_dbm_training_defaults("shapes", HEED_DBM_RRF), runtime));
        REFUSED(heed_dbm_sample(&sampling, "out.png", runtime, &test_error));
        REFUSED(heed_dbm_filters("dbm", 1, 1, "out.png", runtime, &test_error));
        REFUSED(run_dbm_study(heed_dbm_study_demo("out"), runtime));
    }
}
