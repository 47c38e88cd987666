/* heed_study_plan: what is left of a study, and what it will cost. */
#include "engine/mpi/ranks.h"
#include "engine/sched/jobs.h"
#include "models/gain/gain_shape.h"
#include "models/gain/sets/search.h"
#include "models/gain/study/costs.h"
#include "models/gain/study/study.h"
#include "models/gain/study/survey.h"
#include "models/gain/train/protocol.h"

#include <heed/study.h>

#include <math.h>
#include <stdlib.h>

enum { DESIGN_STAGE = DATA_ROLES, TRAIN_STAGE, EVALUATE_STAGE, REPORT_STAGE };

static const double MEBIBYTE = 1 << 20;

static const memory_use REPORTING = {64 << 20};

typedef struct {
    const gain_study *study;
    study_state state;
    data_size sizes[DATA_ROLES];
    double sets, set_classes; /* how many there are, and the sum of their sizes */
    machine_rates *rates;     /* (places) */
    buffer *set_sizes;        /* of double, the largest first */
    cluster_size cluster;
} planner;

static heed_status size_data(planner *work, size_t role, heed_error *error) {
    const heed_extract_options *data = &work->study->places->data[role];
    if (!work->state.data[0][role])
        return survey_size(data, &work->sizes[role], error);
    SCOPED_ARENA(scratch);
    feature_cache cache;
    TRY(cache_open(&scratch, data->out, &cache, error));
    work->sizes[role] = (data_size){(double)cache.summary.images, (double)cache.summary.classes};
    return HEED_OK;
}

static heed_status add_set(planner *work, size_t size, heed_error *error) {
    work->sets++;
    work->set_classes += (double)size;
    return buffer_append(work->set_sizes, &(double){(double)size}, sizeof(double), error);
}

static heed_status add_group(planner *work, group_layout layout, heed_error *error) {
    for (size_t i = 0; i < layout.count; i++)
        TRY(add_set(work, layout.sizes[i], error));
    return HEED_OK;
}

static int compare_largest_first(const void *a, const void *b) {
    return COMPARE(*(const double *)b, *(const double *)a);
}

static heed_status add_given_sets(planner *work, heed_error *error) {
    SCOPED_ARENA(scratch);
    const heed_design_options *design = &work->study->design;
    set_list given;
    TRY(sets_read(&scratch, design->sets, design->sets_count, &given, error));
    for (size_t i = 0; i < given.count; i++)
        TRY(add_set(work, set_size(&given.sets[i]), error));
    return HEED_OK;
}

static heed_status add_searched_sets(planner *work, heed_error *error) {
    const size_t classes =
        (size_t)fmin(work->sizes[TRAINING_DATA].classes, work->sizes[VALIDATION_DATA].classes);
    TRY(check_pool_size(classes, "train", "val", error));
    if (work->study->design.kind == HEED_COVARYING)
        return add_group(work, covarying_layout(classes), error);
    for (heed_property varied = 0; varied < HEED_PROPERTY_COUNT; varied++)
        TRY(add_group(work, layout_of_group(varied, classes), error));
    return HEED_OK;
}

static heed_status size_sets(planner *work, heed_error *error) {
    TRY((work->study->design.sets_count > 0 ? add_given_sets : add_searched_sets)(work, error));
    qsort(work->set_sizes->data, (size_t)work->sets, sizeof(double), compare_largest_first);
    return HEED_OK;
}

static const char *plural(double count) {
    return count == 1 ? "" : "s";
}

static void add_cost(const planner *work, heed_stage_plan *stage, double seconds, memory_use memory,
                     double disk_bytes) {
    stage->needed = true;
    stage->seconds += seconds;
    stage->memory_bytes =
        fmax(stage->memory_bytes, memory.fixed + memory.per_thread * (double)work->cluster.cores);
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
        add_cost(work, stage, cost_of_extraction(rates, images, work->cluster), rates->extracting,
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
    snprintf(stage->work, sizeof stage->work, "%.0f set%s", work->sets, plural(work->sets));
    add_cost(work, stage,
             cost_of_design(work->rates, train.images, val.images, work->cluster) + search_seconds,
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
        if (cell->relatives.sources[network])
            fits.count[network] = fits.examples[network] = 0;
    return fits;
}

/* The examples of each fit, in the order of their start. Those that are left of the sets are taken
 * to be like the largest ones, and an offset's one pass to be half a step. */
static size_t list_fits(const planner *work, const heed_protocol *protocol, pending_work fits,
                        double *examples) {
    const double sides = protocol->intensity < 1 ? 2 : 1, epochs = (double)typical_epochs(protocol);
    const double *sizes = work->set_sizes->data;
    const size_t sets = min_size(fits.count[HEED_ATTENDED], (size_t)work->sets);
    double classes = 0;
    size_t count = 0;
    for (size_t i = 0; i < sets; i++)
        classes += sizes[i];
    examples[count++] = epochs * (double)fits.examples[HEED_ALL_CLASSES];
    for (size_t i = 0; i < sets; i++)
        examples[count++] =
            epochs * sides * (double)fits.examples[HEED_ATTENDED] * sizes[i] / classes;
    for (size_t i = 0; i < fits.count[HEED_OFFSET]; i++)
        examples[count++] =
            sides * (double)fits.examples[HEED_OFFSET] / (double)(2 * fits.count[HEED_OFFSET]);
    return count;
}

static heed_status plan_training(const planner *work, const study_cell *cell, pending_work fits,
                                 heed_stage_plan *stage, heed_error *error) {
    SCOPED_ARENA(scratch);
    const heed_protocol *protocol = &cell->train.protocol;
    const machine_rates *rates = &work->rates[cell->place];
    double seconds, *examples = ARENA_NEW(&scratch, double,
                                          1 + fits.count[HEED_ATTENDED] + fits.count[HEED_OFFSET]);
    TRY(arena_check(&scratch, error));
    TRY(cost_of_training(rates, examples, list_fits(work, protocol, fits, examples),
                         protocol->holdout, work->cluster, &seconds, error));
    const array_shape gain =
        parameter_shape(protocol->shape, work->study->places[cell->place].shape);
    add_cost(
        work, stage, seconds, rates->training,
        (double)(fits.count[HEED_ATTENDED] + fits.count[HEED_ALL_CLASSES]) *
            ((double)shape_count(gain) * sizeof(float) + 32 * (double)typical_epochs(protocol)));
    return HEED_OK;
}

/* The base network and the offsets share a pass, and all sets share the gain for all classes. */
static double count_passes(pending_work work) {
    return (double)work.count[HEED_ATTENDED] + (work.count[HEED_ALL_CLASSES] > 0) +
           (work.count[HEED_BASE] + work.count[HEED_OFFSET] > 0);
}

static heed_status plan_cells(const planner *work, heed_stage_plan plan[HEED_STUDY_STAGES],
                              heed_error *error) {
    const data_size val = work->sizes[VALIDATION_DATA];
    double sets = 0, baselines = 0, all_passes = 0;
    for (size_t i = 0; i < work->study->cell_count; i++) {
        const study_cell *cell = &work->study->cells[i];
        const cell_state *state = &work->state.cells[i];
        const machine_rates *rates = &work->rates[cell->place];
        pending_work fits = fits_of(work, cell, state);
        if (!state->gains)
            TRY(plan_training(work, cell, fits, &plan[TRAIN_STAGE], error));
        sets += (double)fits.count[HEED_ATTENDED];
        baselines += (double)(fits.count[HEED_ALL_CLASSES] + fits.count[HEED_OFFSET]);

        fits.count[HEED_BASE] = !state->sets && !cell->relatives.sources[HEED_BASE];
        const double passes = count_passes(state->gains ? state->scoring : fits);
        if (!state->scores)
            add_cost(work, &plan[EVALUATE_STAGE],
                     cost_of_evaluation(rates, passes, val.images, work->cluster), rates->training,
                     work->sets * (60 * val.classes + 48e3));
        all_passes += passes;
        if (!state->report)
            add_cost(work, &plan[REPORT_STAGE],
                     0.3 + 0.04 * work->sets / (double)work->cluster.cores, REPORTING,
                     0.1 * MEBIBYTE * work->sets);
    }
    const heed_protocol *protocol = &work->study->cells->train.protocol;
    const file_path more = baselines > 0
                               ? path_format(", %.0f baseline%s", baselines, plural(baselines))
                               : (file_path){""};
    if (plan[TRAIN_STAGE].needed)
        snprintf(plan[TRAIN_STAGE].work, sizeof plan->work, "%.0f set%s%.20s, %s%.0f epochs each",
                 sets, plural(sets), more.text, protocol->holdout > 0 ? "assuming " : "",
                 (double)typical_epochs(protocol));
    if (plan[EVALUATE_STAGE].needed)
        snprintf(plan[EVALUATE_STAGE].work, sizeof plan->work, "%.0f passes over %.0f images",
                 all_passes, val.images);
    return HEED_OK;
}

static heed_status probe_places(arena *owner, planner *work, const heed_runtime *runtime,
                                heed_error *error) {
    const gain_study *study = work->study;
    work->rates = ARENA_NEW(owner, machine_rates, study->place_count);
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < study->cell_count; i++) {
        const size_t place = study->cells[i].place;
        machine_rates *rates = &work->rates[place];
        if (work->state.cells[i].scores || rates->head_seconds > 0)
            continue;
        TRY(probe_rates(&study->places[place].data[TRAINING_DATA], 1, runtime, rates, error));
        /* The memory's bandwidth is not known, but what it does to a busy machine has been seen. */
        for (step_kind kind = 0; kind < STEP_KINDS; kind++) {
            const step_profile alone = rates->steps[kind];
            rates->steps[kind] = (step_profile){0};
            profile_add(&rates->steps[kind], &alone, fmax(1, rates->crowding[kind]));
        }
    }
    return HEED_OK;
}

heed_status heed_study_plan(const char *settings, heed_stage_plan plan[HEED_STUDY_STAGES],
                            const heed_runtime *runtime, heed_error *error) {
    static const char *const NAMES[HEED_STUDY_STAGES] = {"extract train", "extract val", "design",
                                                         "train",         "evaluate",    "report"};
    SCOPED_ARENA(scratch);
    gain_study study;
    planner work = {.study = &study,
                    .cluster = {rank_count(runtime), (size_t)team_size(runtime), INFINITY}};
    TRY(buffer_create(&scratch, &work.set_sizes, error));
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
    TRY(plan_cells(&work, plan, error));
    if (!work.state.report) {
        add_cost(&work, &plan[REPORT_STAGE], 0, REPORTING, 0);
        snprintf(plan[REPORT_STAGE].work, sizeof plan->work,
                 study_is_sweep(&study) ? "a comparison of %zu cells"
                                        : "statistics, figures and a page",
                 study.cell_count);
    }
    return HEED_OK;
}
