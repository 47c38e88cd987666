/* heed_study_plan: what is left of a study, and what it will cost. */
#include "engine/jobs.h"
#include "models/gain/gain_shape.h"
#include "models/gain/search.h"
#include "models/gain/study/probe.h"
#include "models/gain/study/study.h"

#include <heed/study.h>

#include <math.h>

enum { DESIGN_STAGE = DATA_ROLES, TRAIN_STAGE, EVALUATE_STAGE, REPORT_STAGE };

static const double MEBIBYTE = 1 << 20;

/* The mean of the authors' 85 sets, weighted by their sizes. */
static const double TYPICAL_EPOCHS = 82;

static const memory_use REPORTING = {64 << 20};

typedef struct {
    const gain_study *study;
    study_state state;
    data_size sizes[DATA_ROLES];
    double sets, set_classes; /* how many there are, and the sum of their sizes */
    machine_rates *rates;     /* (places) */
    double threads;
} planner;

static heed_status size_data(planner *work, size_t role, heed_error *error) {
    const heed_extract_options *data = &work->study->places->data[role];
    if (!work->state.data[0][role])
        return probe_size(data, &work->sizes[role], error);
    SCOPED_ARENA(scratch);
    feature_cache cache;
    TRY(cache_open(&scratch, data->out, &cache, error));
    work->sizes[role] = (data_size){(double)cache.summary.images, (double)cache.summary.classes};
    return HEED_OK;
}

static void add_group(planner *work, group_layout layout) {
    for (size_t i = 0; i < layout.count; i++, work->sets++)
        work->set_classes += (double)layout.sizes[i];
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
    if (design->kind == HEED_COVARYING)
        add_group(work, covarying_layout((size_t)classes));
    else if (given.count == 0)
        for (heed_property varied = 0; varied < HEED_PROPERTY_COUNT; varied++)
            add_group(work, layout_of_group(varied, (size_t)classes));
    return HEED_OK;
}

static void add_cost(const planner *work, heed_stage_plan *stage, double seconds, memory_use memory,
                     double disk_bytes) {
    stage->needed = true;
    stage->seconds += seconds;
    stage->memory_bytes =
        fmax(stage->memory_bytes, memory.fixed + memory.per_thread * work->threads);
    stage->disk_bytes += disk_bytes;
}

static void plan_extraction(const planner *work, size_t role, heed_stage_plan *stage) {
    const double images = work->sizes[role].images;
    size_t places = 0;
    double largest = 0;
    for (size_t place = 0; place < work->study->place_count; place++) {
        const machine_rates *rates = &work->rates[place];
        if (work->state.data[place][role])
            continue;
        add_cost(work, stage, rates->trunk_seconds + images / rates->extracted, rates->extracting,
                 images * rates->bytes_per_image);
        largest = fmax(largest, images * rates->bytes_per_image);
        places++;
    }
    stage->disk_bytes += largest; /* a cache is there twice while it is being sorted */
    if (places > 0)
        snprintf(stage->work, sizeof stage->work,
                 places > 1 ? "%.0f images of %.0f classes, %zu places"
                            : "%.0f images of %.0f classes",
                 images, work->sizes[role].classes, places);
}

static void plan_design(const planner *work, heed_stage_plan *stage) {
    const data_size train = work->sizes[TRAINING_DATA], val = work->sizes[VALIDATION_DATA];
    const double search_seconds = work->study->design.sets_count ? 0 : 0.03 * work->sets;
    snprintf(stage->work, sizeof stage->work, "%.0f sets", work->sets);
    add_cost(work, stage,
             work->rates->head_seconds / 2 + (train.images + val.images) / work->rates->scored +
                 search_seconds,
             work->rates->training, train.classes * train.classes * sizeof(float));
}

/* The fits that a cell will make itself. */
static pending_work fits_of(const planner *work, const study_cell *cell, const cell_state *state) {
    pending_work fits = state->training;
    if (!state->sets) {
        const data_size data = work->sizes[TRAINING_DATA];
        const double images = (1 - cell->train.protocol.holdout) * data.images;
        const size_t all = (cell->train.baselines & HEED_ALL_CLASSES_BASELINE) != 0;
        const size_t offset = (cell->train.baselines & HEED_OFFSET_BASELINE) != 0;
        const size_t sets = (size_t)work->sets,
                     own = (size_t)(work->set_classes * images / data.classes);
        fits = (pending_work){{[HEED_ATTENDED] = sets, all, offset * sets},
                              {[HEED_ATTENDED] = own, all * (size_t)images, offset * own}};
    }
    for (heed_network network = 0; network < HEED_NETWORK_COUNT; network++)
        if (cell->relatives.lenders[network])
            fits.count[network] = fits.examples[network] = 0;
    return fits;
}

static double expected_epochs(const heed_protocol *protocol) {
    return fmin((double)protocol->epochs, protocol->holdout > 0 ? TYPICAL_EPOCHS : INFINITY);
}

static void plan_training(const planner *work, const study_cell *cell, pending_work fits,
                          heed_stage_plan *stage) {
    const heed_protocol *protocol = &cell->train.protocol;
    const machine_rates *rates = &work->rates[cell->place];
    const double sides = protocol->intensity < 1 ? 2 : 1, epochs = expected_epochs(protocol);
    const double examples =
        sides * (double)fits.examples[HEED_ATTENDED] + (double)fits.examples[HEED_ALL_CLASSES];
    const double held = protocol->holdout / (1 - protocol->holdout); /* for each one trained on */
    const array_shape gain =
        parameter_shape(protocol->shape, work->study->places[cell->place].shape);
    add_cost(work, stage,
             rates->head_seconds + sides * (double)fits.examples[HEED_OFFSET] / rates->scored +
                 epochs * examples * (1 / rates->trained + held / rates->scored),
             rates->training,
             (double)(fits.count[HEED_ATTENDED] + fits.count[HEED_ALL_CLASSES]) *
                 ((double)shape_count(gain) * sizeof(float) + 32 * epochs));
}

/* The base network and the offsets share a pass, and all sets share the gain for all classes. */
static double count_passes(pending_work work) {
    return (double)work.count[HEED_ATTENDED] + (work.count[HEED_ALL_CLASSES] > 0) +
           (work.count[HEED_BASE] + work.count[HEED_OFFSET] > 0);
}

static void plan_cells(const planner *work, heed_stage_plan plan[HEED_STUDY_STAGES]) {
    const data_size val = work->sizes[VALIDATION_DATA];
    double sets = 0, baselines = 0, all_passes = 0;
    for (size_t i = 0; i < work->study->cell_count; i++) {
        const study_cell *cell = &work->study->cells[i];
        const cell_state *state = &work->state.cells[i];
        const machine_rates *rates = &work->rates[cell->place];
        pending_work fits = fits_of(work, cell, state);
        if (!state->gains)
            plan_training(work, cell, fits, &plan[TRAIN_STAGE]);
        sets += (double)fits.count[HEED_ATTENDED];
        baselines += (double)(fits.count[HEED_ALL_CLASSES] + fits.count[HEED_OFFSET]);

        fits.count[HEED_BASE] = !state->sets && !cell->relatives.lenders[HEED_BASE];
        const double passes = count_passes(state->gains ? state->scoring : fits);
        if (!state->scores)
            add_cost(work, &plan[EVALUATE_STAGE],
                     rates->head_seconds / 2 + passes * val.images / rates->scored, rates->training,
                     work->sets * (60 * val.classes + 48e3));
        all_passes += passes;
        if (!state->report)
            add_cost(work, &plan[REPORT_STAGE], 0.3 + 0.04 * work->sets / work->threads, REPORTING,
                     0.1 * MEBIBYTE * work->sets);
    }
    const heed_protocol *protocol = &work->study->cells->train.protocol;
    const file_path more =
        baselines > 0 ? path_format(", %.0f baselines", baselines) : (file_path){""};
    if (plan[TRAIN_STAGE].needed)
        snprintf(plan[TRAIN_STAGE].work, sizeof plan->work, "%.0f sets%.20s, %s%.0f epochs each",
                 sets, more.text, protocol->holdout > 0 ? "assuming " : "",
                 expected_epochs(protocol));
    if (plan[EVALUATE_STAGE].needed)
        snprintf(plan[EVALUATE_STAGE].work, sizeof plan->work, "%.0f passes over %.0f images",
                 all_passes, val.images);
}

static heed_status probe_places(arena *owner, planner *work, const heed_runtime *runtime,
                                heed_error *error) {
    const gain_study *study = work->study;
    work->rates = ARENA_NEW(owner, machine_rates, study->place_count);
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < study->cell_count; i++) {
        const size_t place = study->cells[i].place;
        if (!work->state.cells[i].scores && work->rates[place].scored == 0)
            TRY(probe_rates(&study->places[place].data[TRAINING_DATA], runtime, &work->rates[place],
                            error));
    }
    return HEED_OK;
}

heed_status heed_study_plan(const char *settings, heed_stage_plan plan[HEED_STUDY_STAGES],
                            const heed_runtime *runtime, heed_error *error) {
    static const char *const NAMES[HEED_STUDY_STAGES] = {"extract train", "extract val", "design",
                                                         "train",         "evaluate",    "report"};
    SCOPED_ARENA(scratch);
    gain_study study;
    planner work = {.study = &study, .threads = team_size(runtime)};
    TRY(study_read(&scratch, settings, runtime, &study, error));
    TRY(study_walk(&scratch, &study, FOLDER_PREVIEW, runtime, &work.state, error));
    TRY(size_data(&work, TRAINING_DATA, error));
    TRY(size_data(&work, VALIDATION_DATA, error));
    TRY(size_sets(&work, error));
    TRY(probe_places(&scratch, &work, runtime, error));

    for (size_t stage = 0; stage < HEED_STUDY_STAGES; stage++)
        plan[stage] = (heed_stage_plan){NAMES[stage]};
    plan_extraction(&work, TRAINING_DATA, &plan[TRAINING_DATA]);
    plan_extraction(&work, VALIDATION_DATA, &plan[VALIDATION_DATA]);
    if (!work.state.design)
        plan_design(&work, &plan[DESIGN_STAGE]);
    plan_cells(&work, plan);
    if (!work.state.report) {
        add_cost(&work, &plan[REPORT_STAGE], 0, REPORTING, 0);
        snprintf(plan[REPORT_STAGE].work, sizeof plan->work,
                 study_is_sweep(&study) ? "a comparison of %zu cells"
                                        : "statistics, figures and a page",
                 study.cell_count);
    }
    return HEED_OK;
}
