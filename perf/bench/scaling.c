#include "perf/bench/scaling.h"

#include "engine/core/numbers.h"
#include "models/gain/study/costs.h"
#include "perf/bench/inputs.h"

#include <heed/gain.h>

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 5, EPOCHS = 6 };

/* The model against runs on this machine */

/* What one run's callbacks tell. */
typedef struct {
    double stages; /* seconds, loading aside */
    double tasks;  /* seconds of those that other threads could have shared */
} run_account;

/* The pass that may come before training is independent jobs, parts of which have no spans. */
static void on_progress(const heed_progress *progress, void *user) {
    run_account *account = user;
    if (progress->finished && strcmp(progress->stage, "similarity") == 0)
        *account = (run_account){0};
    else if (progress->finished)
        account->stages += progress->seconds;
}

static void on_span(const heed_span *span, void *user) {
    static const char *const UNSHARED[] = {"read", "list", "pack weights"};
    for (size_t i = 0; i < COUNT_OF(UNSHARED); i++)
        if (strcmp(span->name, UNSHARED[i]) == 0)
            return;
    ((run_account *)user)->tasks += span->end - span->start;
}

static heed_status run_stage(step_kind kind, const heed_runtime *runtime, heed_error *error) {
    heed_train_options training = {"train", (const char *[]){UNEVEN_SETS}, 1, "out",
                                   .protocol = heed_default_protocol()};
    training.protocol.epochs = EPOCHS;
    training.protocol.holdout = 0;
    training.protocol.kind = HEED_PAPER; /* whose batches are whole, as the model's are */
    remove_output();
    if (kind == EXTRACTING)
        return heed_extract(&(heed_extract_options){(const char *[]){"480.tar"}, 1, "out"},
                            &(heed_cache_summary){0}, runtime, error);
    return kind == TRAINING
               ? heed_train(&training, runtime, error)
               : heed_evaluate(&(heed_evaluate_options){"85", "val", "out"}, runtime, error);
}

static heed_status predict_stage(step_kind kind, const machine_rates *rates, cluster_size cluster,
                                 double *seconds, heed_error *error) {
    if (kind != TRAINING) {
        *seconds = kind == EXTRACTING ? cost_of_extraction(rates, 480, cluster)
                                      : cost_of_evaluation(rates, 86, 1000, cluster);
        return HEED_OK;
    }
    double examples[COUNT_OF(UNEVEN_SIZES)];
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        examples[i] = (double)(UNEVEN_SIZES[i] * EXAMPLES_A_CLASS * EPOCHS);
    TRY(cost_of_training(rates, examples, COUNT_OF(examples), 0, cluster, seconds, error));
    /* Without a design, training first measures the similarity of the sets' classes. */
    *seconds += cost_of_design(rates, examples[0] / EPOCHS, 0, cluster) - rates->head_seconds;
    return HEED_OK;
}

static heed_status check_model(const bench *suite, const machine_rates *rates, heed_error *error) {
    static const char *const NAMES[] = {
        [EXTRACTING] = "extract", [SCORING] = "evaluate", [TRAINING] = "train"};
    printf("\n%-10s %5s %11s %11s %7s %8s\n", "stage", "cores", "measured", "predicted", "error",
           "serial");
    for (step_kind kind = 0; kind < STEP_KINDS; kind++)
        for (int cores = 1; NAMES[kind] && cores <= 2; cores++) {
            run_account account = {0};
            const heed_runtime runtime = {cores, suite->runtime.isa, on_progress,
                                          .on_span = on_span, .user = &account};
            const cluster_size here = {1, (size_t)cores, suite->bandwidth};
            double predicted;
            TRY(predict_stage(kind, rates, here, &predicted, error));
            const double start = omp_get_wtime();
            TRY(run_stage(kind, &runtime, error));
            const double measured = omp_get_wtime() - start;
            printf("%-10s %5d %9.2f s %9.2f s %+6.1f%%", NAMES[kind], cores, measured, predicted,
                   100 * (predicted / measured - 1));
            if (cores == 1)
                printf(" %7.2f%%", 100 * (1 - account.tasks / account.stages));
            putchar('\n');
        }
    remove_output();
    return HEED_OK;
}

/* A study on all of ImageNet */

static const double TRAINING_IMAGES = 1281167, VALIDATION_IMAGES = 50000;

typedef struct {
    const machine_rates *rates;
    double *examples; /* (sets) */
    size_t sets;
    double on_one_core; /* seconds */
} full_study;

static heed_status print_forecast(full_study *study, cluster_size cluster, heed_error *error) {
    const machine_rates *rates = study->rates;
    double stages[] = {
        cost_of_extraction(rates, TRAINING_IMAGES + VALIDATION_IMAGES, cluster),
        cost_of_design(rates, TRAINING_IMAGES, VALIDATION_IMAGES, cluster), 0,
        cost_of_evaluation(rates, (double)study->sets + 1, VALIDATION_IMAGES, cluster)};
    TRY(cost_of_training(rates, study->examples, study->sets, heed_default_protocol().holdout,
                         cluster, &stages[2], error));
    double total = 0;
    printf("%5zu %5zu %9.0f", cluster.nodes, cluster.cores, cluster.bandwidth / 1e9);
    for (size_t i = 0; i < COUNT_OF(stages); total += stages[i++])
        printf(" %9.1f", stages[i] / 60);
    if (cluster.nodes * cluster.cores == 1)
        study->on_one_core = total;
    printf(" %9.2f %9.0f%%\n", total / 3600,
           100 * study->on_one_core / total / (double)(cluster.nodes * cluster.cores));
    return HEED_OK;
}

static int compare_largest_first(const void *a, const void *b) {
    return COMPARE(((const heed_result *)b)->properties[HEED_SIZE],
                   ((const heed_result *)a)->properties[HEED_SIZE]);
}

static heed_status forecast_study(const machine_rates *rates, scaling_question question,
                                  heed_error *error) {
    SCOPED_ARENA(scratch);
    heed_result *results;
    full_study study = {rates};
    TRY(heed_read_results(question.results, &results, &study.sets, error));
    TRY(arena_adopt(&scratch, results, free, error));
    study.examples = ARENA_NEW(&scratch, double, study.sets);
    TRY(arena_check(&scratch, error));
    qsort(results, study.sets, sizeof *results, compare_largest_first);
    for (size_t i = 0; i < study.sets; i++)
        study.examples[i] = results[i].properties[HEED_SIZE] * results[i].epochs *
                            (1 - heed_default_protocol().holdout) * TRAINING_IMAGES / 1000;

    /* A socket with 12 channels of DDR5 gives about 500 GB/s, and one with 8 of DDR4 about 170. */
    const cluster_size clusters[] = {
        {1, 1, 500e9},
        {1, 16, 500e9},
        {1, 64, 500e9},
        {1, 64, 170e9},
        {1, 256, 1000e9},
        {8, 64, 500e9},
        {max_size(question.nodes, 1), question.cores, 1e9 * question.bandwidth}};
    printf(
        "\n%zu sets on all of ImageNet; stages in minutes\n%5s %5s %9s %9s %9s %9s %9s %9s %10s\n",
        study.sets, "nodes", "cores", "GB/s", "extract", "design", "train", "evaluate", "hours",
        "efficiency");
    for (size_t i = 0; i < COUNT_OF(clusters) && clusters[i].cores > 0; i++)
        TRY(print_forecast(&study, clusters[i], error));
    return HEED_OK;
}

static void print_step(const char *name, const step_profile *step) {
    printf("\n%s: %.1f ms and %.0f MB a step\n", name, 1e3 * profile_seconds(step, 1),
           step->bytes / 1e6);
    for (const step_phase *phase = step->phases; phase < step->phases + step->count; phase++)
        printf("  %-16s %4zu tasks %8.2f ms\n", phase->name, phase->tasks, 1e3 * phase->seconds);
}

heed_status measure_scaling(bench *suite, scaling_question question, heed_error *error) {
    machine_rates rates = {0};
    TRY(probe_rates(&(heed_extract_options){&suite->photos, 1}, ROUNDS, &suite->runtime, &rates,
                    error));
    print_step("extraction", &rates.steps[EXTRACTING]);
    print_step("training", &rates.steps[TRAINING]);
    if (question.results)
        TRY(forecast_study(&rates, question, error));
    return bench_wants(suite, "scaling", "check") ? check_model(suite, &rates, error) : HEED_OK;
}
