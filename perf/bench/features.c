/* Every feature, small and large, through the command and through the C API. Each run is whole: it
 * loads its weights and writes its results, into the folder `out`. */
#include "perf/bench/inputs.h"

#include <heed/classify.h>
#include <heed/dbm.h>
#include <heed/describe.h>
#include <heed/gain.h>
#include <heed/report.h>

#include <stdlib.h>

typedef struct feature feature;

struct feature {
    const char *command; /* after "heed"; it is the row's name too */
    heed_status (*call)(const feature *, const heed_runtime *, heed_error *);
    const char *input;
    size_t items;
    const char *unit;
    const bench *suite;
};

static heed_status call_version(const feature *test, const heed_runtime *runtime,
                                heed_error *error) {
    (void)test;
    return heed_describe_kernels(runtime->isa, &(heed_kernel_info){0}, error);
}

static heed_status call_classify(const feature *test, const heed_runtime *runtime,
                                 heed_error *error) {
    SCOPED_ARENA(scratch);
    const char **images = ARENA_NEW(&scratch, const char *, test->items);
    float *probabilities = ARENA_NEW(&scratch, float, (test->items * HEED_CLASS_COUNT));
    TRY(arena_check(&scratch, error));
    for (size_t i = 0; i < test->items; i++)
        images[i] = test->input;
    return heed_classify(&(heed_classify_options){images, test->items}, probabilities, runtime,
                         error);
}

static heed_status call_extract(const feature *test, const heed_runtime *runtime,
                                heed_error *error) {
    return heed_extract(&(heed_extract_options){&test->input, 1, "out"}, &(heed_cache_summary){0},
                        runtime, error);
}

static heed_status call_info(const feature *test, const heed_runtime *runtime, heed_error *error) {
    char *json;
    TRY(heed_describe(test->input, &json, runtime, error));
    free(json);
    return HEED_OK;
}

static heed_status call_export(const feature *test, const heed_runtime *runtime,
                               heed_error *error) {
    return heed_cache_export(test->input, "out", runtime, error);
}

static heed_status call_design(const feature *test, const heed_runtime *runtime,
                               heed_error *error) {
    heed_group_range ranges[HEED_GROUP_COUNT];
    return heed_design(&(heed_design_options){test->input, "val", "out", .allow_chance = true},
                       ranges, runtime, error);
}

static heed_status call_train(const feature *test, const heed_runtime *runtime, heed_error *error) {
    heed_train_options options = {"train", &test->input, 1, "out",
                                  .protocol = heed_default_protocol()};
    options.protocol.epochs = 3;
    options.protocol.kind = HEED_PAPER; /* which runs them all */
    return heed_train(&options, runtime, error);
}

static heed_status call_evaluate(const feature *test, const heed_runtime *runtime,
                                 heed_error *error) {
    return heed_evaluate(&(heed_evaluate_options){test->input, "val", "out"}, runtime, error);
}

static heed_status call_report(const feature *test, const heed_runtime *runtime,
                               heed_error *error) {
    const file_path results = path_join(test->input, "results.csv");
    return heed_report(&(heed_report_options){results.text, "out"}, runtime, error);
}

static heed_status call_dbm_train(const feature *test, const heed_runtime *runtime,
                                  heed_error *error) {
    heed_dbm_training training = heed_dbm_training_defaults(test->input, HEED_DBM_PLAIN);
    training.data.count = test->items;
    training.recipe.epochs = 1;
    training.out = "out/m";
    return heed_dbm_train(&training, runtime, error);
}

static heed_status call_dbm_evaluate(const feature *test, const heed_runtime *runtime,
                                     heed_error *error) {
    heed_dbm_trial trial = heed_dbm_trial_defaults("dbm", test->input);
    trial.data.count = test->items;
    return heed_dbm_evaluate(&trial, &(heed_dbm_scores){0}, runtime, error);
}

static const feature FEATURES[] = {
    {"--version", call_version, NULL, 1, "starts"},
    {"classify photo.jpg", call_classify, "photo.jpg", 1, "images"},
    {"classify 30-megapixel.jpg", call_classify, "30-megapixel.jpg", 1, "images"},
    {"classify $(yes photo.jpg | head -10)", call_classify, "photo.jpg", 10, "images"},
    {"classify $(yes photo.jpg | head -100)", call_classify, "photo.jpg", 100, "images"},
    {"extract 48.tar --out out", call_extract, "48.tar", 48, "images"},
    {"extract 480.tar --out out", call_extract, "480.tar", 480, "images"},
    {"info 130000", call_info, "130000", 130000, "images"},
    {"info 1300000", call_info, "1300000", 1300000, "images"},
    {"export val --out out", call_export, "val", 1000, "images"},
    {"export train --out out", call_export, "train", 10000, "images"},
    {"design --train photos --val val --allow-chance --out out", call_design, "photos", 1,
     "designs"},
    {"design --train train --val val --allow-chance --out out", call_design, "train", 1, "designs"},
    {"train --train train --sets 2.csv --epochs 3 --protocol paper --out out", call_train, "2.csv",
     54, "examples"},
    {"train --train train --sets 256.csv --epochs 3 --protocol paper --out out", call_train,
     "256.csv", 6912, "examples"},
    {"evaluate 8 --val val --out out", call_evaluate, "8", 9000, "examples"},
    {"evaluate 85 --val val --out out", call_evaluate, "85", 86000, "examples"},
    {"report 8/results.csv --out out", call_report, "8", 8, "sets"},
    {"report 85/results.csv --out out", call_report, "85", 85, "sets"},
    {"dbm train --data shapes --count 6000 --epochs 1 --out out/m", call_dbm_train, "shapes", 6000,
     "images"},
    {"dbm train --data shapes --count 60000 --epochs 1 --out out/m", call_dbm_train, "shapes",
     60000, "images"},
    {"dbm evaluate dbm --data multi-shapes --count 1", call_dbm_evaluate, "multi-shapes", 1,
     "chains"},
    {"dbm evaluate dbm --data multi-shapes --count 1000", call_dbm_evaluate, "multi-shapes", 1000,
     "chains"},
    {"dbm evaluate dbm --data multi-shapes --count 10000", call_dbm_evaluate, "multi-shapes", 10000,
     "chains"},
};

static heed_status run_call(void *state, heed_error *error) {
    const feature *test = state;
    remove_output();
    return test->call(test, &test->suite->runtime, error);
}

static heed_status run_command(void *state, heed_error *error) {
    const feature *test = state;
    remove_output();
    if (system(path_format("exec \"$HEED\" %s >log 2>&1", test->command).text) != 0)
        return FAIL(error, HEED_SYSTEM, "heed %s failed; see %s/log", test->command,
                    test->suite->folder);
    return HEED_OK;
}

heed_status measure_features(bench *suite, heed_error *error) {
    for (size_t i = 0; i < COUNT_OF(FEATURES); i++) {
        feature test = FEATURES[i];
        test.suite = suite;
        const bool wanted =
            bench_wants(suite, "command", test.command) || bench_wants(suite, "api", test.command);
        if (wanted && test.call == call_report)
            TRY(heed_evaluate(&(heed_evaluate_options){test.input, "val"}, &suite->runtime, error));
        const double items = (double)test.items;
        TRY(bench_run(suite,
                      (bench_case){"command", test.command, run_command, &test, items, test.unit},
                      error));
        TRY(bench_run(suite, (bench_case){"api", test.command, run_call, &test, items, test.unit},
                      error));
    }
    remove_output();
    return HEED_OK;
}
