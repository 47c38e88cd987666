#include "models/dbm/train/rbm.h"

#include "engine/core/trace.h"
#include "engine/sched/jobs.h"
#include "models/dbm/infer/draw.h"
#include "models/dbm/train/learner.h"

#include <string.h>

/* An update takes a tenth of a millisecond, too little for tasks. So the team stays together for
 * many, and each thread keeps the same words, whose weights stay in its cache. */
#define EACH_OWN_WORD _Pragma("omp for schedule(static) nowait")

enum {
    PROBE_EXAMPLES = 500,        /* enough for a smooth learning curve */
    STEPS_BETWEEN_CHECKS = 8192, /* for cancellation, in Gibbs steps of one example */
};

/* Each thread lists the states for itself, which costs less than waiting for another to. */
typedef struct {
    _Alignas(CACHE_LINE) index_lists lower, upper;
    float *inputs; /* (batch, 64) */
    uint64_t time; /* counts the draws */
} worker;

struct dbm_rbm {
    const kernel_set *kernels;
    const dbm_link *link;
    heed_dbm_recipe recipe;
    const heed_runtime *runtime;
    int threads;
    worker *workers;
    bit_matrix lower, upper;   /* the chains' states */
    float *data_probabilities; /* (upper words, batch, 64) */
    double *activities;        /* (upper words, 64): those probabilities, summed */
    dbm_learner learner;
};

/* What one update works on. */
typedef struct {
    const dbm_rbm *rbm;
    worker *own;
    bit_matrix data, lower, upper;
    learning_rule rule;
    bool restarts; /* whether the chains start from the data */
} update;

heed_status dbm_rbm_create(arena *owner, const kernel_set *kernels, const dbm_link *link,
                           const heed_dbm_recipe *recipe, const heed_runtime *runtime,
                           dbm_rbm **created, heed_error *error) {
    const size_t upper_units = link->upper_words * WORD_BITS, batch = recipe->batch;
    const size_t threads = worker_count(runtime, link->upper_words);
    dbm_rbm *rbm = *created = ARENA_NEW(owner, dbm_rbm, 1);
    TRY(arena_check(owner, error));
    *rbm = (dbm_rbm){kernels,
                     link,
                     *recipe,
                     runtime,
                     .threads = (int)threads,
                     .workers = ARENA_NEW(owner, worker, threads),
                     .lower = bits_create(owner, batch, link->lower_words),
                     .upper = bits_create(owner, batch, link->upper_words),
                     .data_probabilities = ARENA_NEW(owner, float, (batch * upper_units)),
                     .activities = ARENA_NEW(owner, double, upper_units)};
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < threads; i++)
        rbm->workers[i] = (worker){.lower = lists_create(owner, batch, link->lower_words),
                                   .upper = lists_create(owner, batch, link->upper_words),
                                   .inputs = ARENA_NEW(owner, float, (WORD_BITS * batch))};
    return dbm_learner_create(owner, kernels, link, batch, &rbm->learner, error);
}

static dbm_draw next_draw(const update *step) {
    return (dbm_draw){step->rbm->recipe.seed, "dbm training", step->own->time++,
                      step->rbm->link->level};
}

static float *data_probabilities(const dbm_rbm *rbm, size_t word) {
    return rbm->data_probabilities + word * rbm->recipe.batch * WORD_BITS;
}

/* Leaves the probabilities of one word of the upper layer; `draw` may be NULL. */
static void infer_upper(const update *step, size_t word, const dbm_draw *draw, float *out) {
    const dbm_rbm *rbm = step->rbm;
    dbm_link_up(rbm->kernels, rbm->link, &step->own->lower, word, (word_rows){out, WORD_BITS});
    if (draw)
        dbm_draw_units(rbm->kernels, *draw, out, word, &step->upper);
    else
        rbm->kernels->vector->sigmoid(out, step->data.rows * WORD_BITS);
}

static void see_data(const update *step) {
    const dbm_draw draw = next_draw(step);
    lists_fill(step->rbm->kernels, &step->own->lower, &step->data);
    EACH_OWN_WORD
    for (size_t word = 0; word < step->upper.words; word++)
        infer_upper(step, word, step->restarts ? &draw : NULL, data_probabilities(step->rbm, word));
}

static void go_down(const update *step, bool last) {
    const dbm_rbm *rbm = step->rbm;
    const dbm_draw draw = next_draw(step);
    float *inputs = step->own->inputs;
    lists_fill(rbm->kernels, &step->own->upper, &step->upper);
    EACH_OWN_WORD
    for (size_t word = 0; word < step->lower.words; word++) {
        dbm_link_down(rbm->kernels, rbm->link, &step->own->upper, word,
                      (word_rows){inputs, WORD_BITS});
        if (dbm_is_label_word(rbm->link, word))
            dbm_draw_labels(draw, inputs, rbm->link->classes, &step->lower);
        else
            dbm_draw_units(rbm->kernels, draw, inputs, word, &step->lower);
        if (last)
            dbm_learn_lower(&rbm->learner, step->rule, word,
                            (const bit_matrix *[]){&step->data, &step->lower});
    }
}

static void learn_upper(const update *step, size_t word, float *chain_probabilities) {
    const dbm_rbm *rbm = step->rbm;
    dbm_learn_upper(&rbm->learner, step->rule, word,
                    (float *[]){data_probabilities(rbm, word), chain_probabilities},
                    step->data.rows);
    for (size_t unit = word * WORD_BITS; unit < (word + 1) * WORD_BITS; unit++)
        rbm->activities[unit] += rbm->learner.upper_sums[unit];
}

static void go_up(const update *step, bool last) {
    const dbm_draw draw = next_draw(step);
    const bool goes_on = !last || step->rbm->recipe.method == HEED_DBM_PERSISTENT;
    lists_fill(step->rbm->kernels, &step->own->lower, &step->lower);
    EACH_OWN_WORD
    for (size_t word = 0; word < step->upper.words; word++) {
        infer_upper(step, word, goes_on ? &draw : NULL, step->own->inputs);
        if (last)
            learn_upper(step, word, step->own->inputs);
    }
}

/* No barrier follows an update: the next one begins on the words that this thread just moved. */
static void run_update(const update *step) {
    see_data(step);
    for (size_t left = step->rbm->recipe.steps; left > 0; left--) {
#pragma omp barrier
        go_down(step, left == 1);
#pragma omp barrier
        go_up(step, left == 1);
    }
}

/* An update on the batch that starts at `first`, with a rule that moves nothing. */
static update batch_at(const dbm_rbm *rbm, const bit_matrix *examples, size_t first) {
    const size_t rows = min_size(rbm->recipe.batch, examples->rows - first);
    return (update){rbm,
                    &rbm->workers[omp_get_thread_num()],
                    bits_slice(examples, first, rows),
                    bits_slice(&rbm->lower, 0, rows),
                    bits_slice(&rbm->upper, 0, rows),
                    .restarts = true};
}

/* Every thread runs this, on the examples from `first` to before `end`. */
static void run_batches(const dbm_rbm *rbm, const bit_matrix *examples, size_t epoch, size_t first,
                        size_t end) {
    const heed_dbm_recipe *recipe = &rbm->recipe;
    SCOPED_SPAN(rbm->runtime, "train a layer");
    const size_t updates = epoch * divide_up(examples->rows, recipe->batch) + first / recipe->batch;
    rbm->workers[omp_get_thread_num()].time = updates * (1 + 2 * recipe->steps);
    for (; first < end; first += recipe->batch) {
        update step = batch_at(rbm, examples, first);
        step.rule = dbm_rule_at(recipe, rbm->link->level, epoch, step.data.rows);
        step.restarts = first == 0 || recipe->method == HEED_DBM_CD;
        run_update(&step);
    }
}

/* Every thread runs this, and returns its share of the count of bits that a step up and down
 * changes. */
static size_t count_mismatches(const dbm_rbm *rbm, const bit_matrix *examples) {
    const size_t words = words_for(dbm_units(rbm->link->model, rbm->link->level - 1));
    size_t count = 0;
    for (size_t first = 0; first < examples->rows; first += rbm->recipe.batch) {
        const update step = batch_at(rbm, examples, first);
        see_data(&step);
#pragma omp barrier
        go_down(&step, false);
#pragma omp barrier
#pragma omp single nowait
        count += bits_count_differences(&step.data, &step.lower, words);
    }
    return count;
}

static dbm_epoch_summary summarise(const dbm_rbm *rbm, const bit_matrix *examples) {
    const size_t units = dbm_units(rbm->link->model, rbm->link->level);
    const size_t lower_units = dbm_units(rbm->link->model, rbm->link->level - 1);
    const bit_matrix probe = bits_slice(examples, 0, min_size(examples->rows, PROBE_EXAMPLES));
    size_t mismatches = 0;
#pragma omp parallel num_threads(rbm->threads) reduction(+ : mismatches)
    mismatches += count_mismatches(rbm, &probe);

    double activity = 0;
    for (size_t unit = 0; unit < units; unit++)
        activity += rbm->activities[unit];
    return (dbm_epoch_summary){(float)mismatches / (float)(probe.rows * lower_units),
                               (float)activity / (float)(examples->rows * units)};
}

heed_status dbm_rbm_epoch(dbm_rbm *rbm, const bit_matrix *examples, size_t epoch,
                          dbm_epoch_summary *summary, heed_error *error) {
    const size_t stretch = round_up(STEPS_BETWEEN_CHECKS / rbm->recipe.steps, rbm->recipe.batch);
    dbm_learner_rest(&rbm->learner);
    memset(rbm->activities, 0, rbm->link->upper_words * WORD_BITS * sizeof *rbm->activities);
    for (size_t first = 0; first < examples->rows; first += stretch) {
        TRY(cancel_check(rbm->runtime, error));
#pragma omp parallel num_threads(rbm->threads)
        run_batches(rbm, examples, epoch, first, min_size(first + stretch, examples->rows));
    }
    *summary = summarise(rbm, examples);
    return HEED_OK;
}
