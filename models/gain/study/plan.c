/* heed_study_plan: what is left of a study, and what it will cost. */
#include "engine/jobs.h"
#include "models/gain/search.h"
#include "models/gain/study/probe.h"
#include "models/gain/study/study.h"

#include <heed/study.h>

#include <math.h>

enum { DESIGN_STAGE = DATA_ROLES, TRAIN_STAGE, EVALUATE_STAGE, REPORT_STAGE };

static const double MEBIBYTE = 1 << 20;

/* The mean of the authors' 85 sets, weighted by their sizes. */
static const double TYPICAL_EPOCHS = 82;

/* In MiB, as docs/performance.md gives them. */
typedef struct {
    double fixed, per_thread;
} memory_need;

static const memory_need EXTRACTING = {600, 75}, SCORING = {970, 40}, TRAINING = {1080, 80};

typedef struct {
    const gain_study *study;
    study_state state;
    data_size sizes[DATA_ROLES];
    double sets, set_classes; /* how many there are, and the sum of their sizes */
    machine_rates rates;
    double threads;
} planner;

static heed_status size_data(planner *work, size_t role, heed_error *error) {
    if (!work->state.data[role])
        return probe_size(&work->study->data[role], &work->sizes[role], error);
    SCOPED_ARENA(scratch);
    feature_cache cache;
    TRY(cache_open(&scratch, work->study->data[role].out, &cache, error));
    work->sizes[role] = (data_size){(double)cache.summary.images, (double)cache.summary.classes};
    return HEED_OK;
}

static heed_status size_sets(planner *work, heed_error *error) {
    SCOPED_ARENA(scratch);
    const heed_design_options *design = &work->study->design;
    set_list given = {0};
    if (design->sets_count > 0)
        TRY(sets_read(&scratch, design->sets, design->sets_count, &given, error));
    for (size_t i = 0; i < given.count; i++, work->sets++)
        work->set_classes += (double)set_size(&given.sets[i]);

    const double classes =
        fmin(work->sizes[TRAINING_DATA].classes, work->sizes[VALIDATION_DATA].classes);
    for (heed_property varied = 0; given.count == 0 && varied < HEED_PROPERTY_COUNT; varied++) {
        const group_layout layout = layout_of_group(varied, (size_t)classes);
        for (size_t i = 0; i < layout.count; i++, work->sets++)
            work->set_classes += (double)layout.sizes[i];
    }
    return HEED_OK;
}

static double bytes_of(const planner *work, memory_need need) {
    return (need.fixed + need.per_thread * work->threads) * MEBIBYTE;
}

static void plan_extraction(const planner *work, size_t role, heed_stage_plan *stage) {
    const double images = work->sizes[role].images;
    snprintf(stage->work, sizeof stage->work, "%.0f images of %.0f classes", images,
             work->sizes[role].classes);
    stage->seconds = work->rates.trunk_seconds + images / work->rates.extracted;
    stage->memory_bytes = bytes_of(work, EXTRACTING);
    stage->disk_bytes = 2 * images * work->rates.bytes_per_image; /* while it is being sorted */
}

static void plan_design(const planner *work, heed_stage_plan *stage) {
    const data_size train = work->sizes[TRAINING_DATA], val = work->sizes[VALIDATION_DATA];
    const double search_seconds = work->study->design.sets_count ? 0 : 0.03 * work->sets;
    snprintf(stage->work, sizeof stage->work, "%.0f sets", work->sets);
    stage->seconds = work->rates.head_seconds / 2 +
                     (train.images + val.images) / work->rates.scored + search_seconds;
    stage->memory_bytes = bytes_of(work, SCORING);
    stage->disk_bytes = train.classes * train.classes * sizeof(float);
}

static void plan_training(const planner *work, heed_stage_plan *stage) {
    const heed_protocol *protocol = &work->study->train.protocol;
    const data_size data = work->sizes[TRAINING_DATA];
    const bool known = work->state.design;
    const double kept = 1 - protocol->holdout;
    const double sets = known ? (double)work->state.training.sets : work->sets;
    const double examples = known ? (double)work->state.training.examples
                                  : kept * work->set_classes * data.images / data.classes;
    const double epochs = fmin((double)protocol->epochs, kept < 1 ? TYPICAL_EPOCHS : INFINITY);
    snprintf(stage->work, sizeof stage->work, "%.0f sets, %s%.0f epochs each", sets,
             kept < 1 ? "assuming " : "", epochs);
    stage->seconds =
        work->rates.head_seconds + fmin(examples, data.images) / work->rates.scored +
        epochs * examples * (1 / work->rates.trained + (1 / kept - 1) / work->rates.scored);
    stage->memory_bytes = bytes_of(work, TRAINING);
    stage->disk_bytes = sets * (work->rates.bytes_per_image + 32 * epochs);
}

static void plan_scoring(const planner *work, heed_stage_plan *evaluate, heed_stage_plan *report) {
    const study_state *state = &work->state;
    const double gains = state->gains    ? (double)state->scoring.sets
                         : state->design ? (double)state->training.sets
                                         : work->sets + 1;
    const data_size val = work->sizes[VALIDATION_DATA];
    snprintf(evaluate->work, sizeof evaluate->work, "%.0f passes over %.0f images", gains,
             val.images);
    evaluate->seconds = work->rates.head_seconds / 2 + gains * val.images / work->rates.scored;
    evaluate->memory_bytes = bytes_of(work, SCORING);
    evaluate->disk_bytes = 48 * work->sets * val.classes;

    snprintf(report->work, sizeof report->work, "statistics, figures and a page");
    report->seconds = 0.3 + 0.04 * work->sets / work->threads;
    report->memory_bytes = 64 * MEBIBYTE;
    report->disk_bytes = 0.1 * MEBIBYTE * work->sets;
}

heed_status heed_study_plan(const char *settings, heed_stage_plan plan[HEED_STUDY_STAGES],
                            const heed_runtime *runtime, heed_error *error) {
    static const char *const NAMES[HEED_STUDY_STAGES] = {"extract train", "extract val", "design",
                                                         "train",         "evaluate",    "report"};
    SCOPED_ARENA(scratch);
    gain_study study;
    planner work = {.study = &study, .threads = team_size(runtime)};
    TRY(study_read(&scratch, settings, runtime, &study, error));
    TRY(study_walk(&study, FOLDER_PREVIEW, runtime, &work.state, error));
    const study_state *state = &work.state;
    const bool current[HEED_STUDY_STAGES] = {state->data[TRAINING_DATA],
                                             state->data[VALIDATION_DATA],
                                             state->design,
                                             state->gains,
                                             state->scores,
                                             state->report};
    TRY(size_data(&work, TRAINING_DATA, error));
    TRY(size_data(&work, VALIDATION_DATA, error));
    TRY(size_sets(&work, error));
    if (!state->scores)
        TRY(probe_rates(&study.data[TRAINING_DATA], runtime, &work.rates, error));

    plan_extraction(&work, TRAINING_DATA, &plan[TRAINING_DATA]);
    plan_extraction(&work, VALIDATION_DATA, &plan[VALIDATION_DATA]);
    plan_design(&work, &plan[DESIGN_STAGE]);
    plan_training(&work, &plan[TRAIN_STAGE]);
    plan_scoring(&work, &plan[EVALUATE_STAGE], &plan[REPORT_STAGE]);
    for (size_t stage = 0; stage < HEED_STUDY_STAGES; stage++) {
        if (current[stage])
            plan[stage] = (heed_stage_plan){0};
        plan[stage].stage = NAMES[stage];
        plan[stage].needed = !current[stage];
    }
    return HEED_OK;
}
