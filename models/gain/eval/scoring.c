#include "models/gain/eval/scoring.h"

#include "engine/core/numbers.h"
#include "engine/sched/jobs.h"
#include "models/assist.h"
#include "models/gain/shared_head.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { SECONDS_A_ROUND = 30 };

typedef struct {
    const network_head *head;
    const feature_cache *cache;
    scoring_order order;
    size_t *gain_start; /* gain g is that of views gain_start[g … g + 1) */
    size_t gain_count, batch_size;
    size_t round_start, round_end; /* the gains that are being scored */
    char *scores;                  /* (their views, scores_size) */
    head_pass *passes;
    progress_meter meter;
} scorer;

static class_scores *scores_of(const scorer *work, size_t view) {
    const size_t first = work->gain_start[work->round_start];
    return (class_scores *)(work->scores + (view - first) * scores_size(work->cache));
}

static bool all_finite(const float *logits) {
    unsigned overflows = 0;
#pragma omp simd reduction(+ : overflows)
    for (size_t i = 0; i < HEED_CLASS_COUNT; i++)
        overflows += !(fabsf(logits[i]) <= FLT_MAX);
    return overflows == 0;
}

/* How many answers come before the label. Of equal logits, the first ranks higher. */
static unsigned rank_of_label(const float *logits, unsigned label) {
    unsigned rank = 0;
#pragma omp simd reduction(+ : rank)
    for (unsigned i = 0; i < HEED_CLASS_COUNT; i++)
        rank += (logits[i] > logits[label]) | ((logits[i] == logits[label]) & (i < label));
    return rank;
}

static void add_count(uint32_t *counter, uint32_t amount) {
    if (amount > 0) {
#pragma omp atomic
        *counter += amount;
    }
}

static void judge(const float *outputs, const network_view *view, size_t image, uint32_t label,
                  class_scores *scores) {
    float logits[HEED_CLASS_COUNT];
    memcpy(logits, outputs, sizeof logits);
    if (view->offset != 0)
        for (size_t i = 0; i < HEED_CLASS_COUNT; i++)
            logits[i] += view->set[i] ? view->offset : 0;
    add_count(&scores->overflows, !all_finite(logits));
    restrict_answers(logits, view->answers);
    const size_t top = top_label(logits);
    add_count(&scores->counts[TOP_1][label], top == label);
    add_count(&scores->counts[TOP_5][label], rank_of_label(logits, label) < 5);
    add_count(&scores->counts[SET_CHOSEN][label], view->set && view->set[top]);
    add_count(&scores->correct[image / 32], (uint32_t)(top == label) << image % 32);
}

/* Scores examples under one gain, or under it and the next. */
static void score_examples(scorer *work, head_pass *pass, size_t first, size_t count, size_t gain,
                           size_t gains) {
    const feature_cache *cache = work->cache;
    const size_t *start = work->gain_start + gain;
    sparse_vector features[HEAD_BATCH];
    for (size_t i = 0; i < count; i++)
        features[i] = cache_features(cache, first + i);
    head_forward(
        work->head, pass,
        (head_batch){features,
                     count,
                     {work->order.views[start[0]].gain, work->order.views[start[gains - 1]].gain},
                     gains == 2});
    for (size_t row = 0; row < count * gains; row++) {
        const size_t image = first + row / gains;
        if (work->order.left_out && work->order.left_out[image])
            continue;
        for (size_t view = start[row % gains]; view < start[row % gains + 1]; view++)
            judge(pass->logits[row], &work->order.views[view], image, cache->entries[image].label,
                  scores_of(work, view));
    }
    progress_add(&work->meter, count * gains, (double)(count * gains));
}

static size_t pairs_in_round(const scorer *work) {
    return divide_up(work->round_end - work->round_start, 2);
}

/* A job is a batch and a pair of gains. Jobs go through the round's gains for one batch before the
 * next, so a round reads the cache once. */
static heed_status score_batch(void *state, size_t job, size_t worker, heed_error *error) {
    scorer *work = state;
    const size_t pairs = pairs_in_round(work), first = job / pairs * work->batch_size;
    const size_t gain = work->round_start + job % pairs * 2;
    const size_t gains = min_size(2, work->round_end - gain);
    const size_t end = min_size(first + work->batch_size, work->cache->summary.images);
    TRY(cache_verify(work->cache, first, end, error));
    const size_t step = divide_up(end - first, gains);
    for (size_t start = first; start < end; start += step)
        score_examples(work, &work->passes[worker], start, min_size(step, end - start), gain,
                       gains);
    return HEED_OK;
}

/* Neighbouring views with the same gain still have the same one afterwards. */
static heed_status pass_views(arena *owner, const heed_runtime *runtime, scorer *work,
                              heed_error *error) {
    RANKS_PASS(runtime, work->order.count);
    network_view *views = ARENA_NEW(owner, network_view, work->order.count);
    work->gain_start = ARENA_NEW(owner, size_t, work->order.count + 1);
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < work->order.count; i++) {
        views[i] = rank_leads(runtime) ? work->order.views[i] : views[i];
        bool same_gain = i > 0 && views[i].gain == views[i - 1].gain;
        RANKS_PASS(runtime, same_gain);
        RANKS_PASS(runtime, views[i].offset);
        TRY(ranks_pass_array(owner, runtime, &views[i].set, HEED_CLASS_COUNT * sizeof(bool),
                             error));
        TRY(ranks_pass_array(owner, runtime, &views[i].answers, HEED_CLASS_COUNT * sizeof(bool),
                             error));
        if (same_gain)
            views[i].gain = views[i - 1].gain;
        else
            TRY(ranks_pass_array(owner, runtime, &views[i].gain,
                                 shape_count(work->cache->shape) * sizeof(float), error));
        work->gain_count += !same_gain;
        work->gain_start[work->gain_count] = i + 1;
    }
    work->order.views = views;
    return ranks_pass_array(owner, runtime, &work->order.left_out,
                            work->cache->summary.images * sizeof(bool), error);
}

static heed_status score_round(scorer *work, heed_error *error) {
    const size_t batches = divide_up(work->cache->summary.images, work->batch_size);
    const size_t first = work->gain_start[work->round_start],
                 end = work->gain_start[work->round_end];
    SCOPED_ARENA(scratch);
    const size_t size = scores_size(work->cache);
    work->scores = arena_allocate(&scratch, end - first, size);
    TRY(arena_check(&scratch, error));
    TRY(jobs_share(&work->meter, pairs_in_round(work) * batches, score_batch, work, error));
    TRY(ranks_sum(work->meter.runtime, (uint32_t *)work->scores,
                  (end - first) * size / sizeof(uint32_t), error));
    for (size_t view = first; work->order.keep && view < end; view++)
        TRY(work->order.keep(work->order.state, view, scores_of(work, view), error));
    return HEED_OK;
}

/* An interruption loses a round. The first is one pair of gains, and its time sizes the next. The
 * scores are counts, so they do not depend on where rounds end. */
static heed_status score_in_rounds(scorer *work, heed_error *error) {
    for (size_t pairs = 1; work->round_end < work->gain_count;) {
        RANKS_PASS(work->meter.runtime, pairs);
        work->round_start = work->round_end;
        work->round_end = min_size(work->round_start + 2 * pairs, work->gain_count);
        const double start = omp_get_wtime();
        TRY(score_round(work, error));
        const double affordable = SECONDS_A_ROUND * (double)pairs / (omp_get_wtime() - start);
        pairs = (size_t)fmax(1, fmin(affordable, (double)work->gain_count));
    }
    return HEED_OK;
}

static heed_status take_share(scorer work, const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    TRY(pass_head(&scratch, runtime, &work.cache, &work.head, error));
    TRY(pass_views(&scratch, runtime, &work, error));
    const size_t images = work.cache->summary.images;
    /* Even batches: a short last one would cost a whole pass over the weights for little. */
    work.batch_size = divide_up(images, divide_up(images, HEAD_BATCH));
    const size_t jobs = divide_up(work.gain_count, 2) * divide_up(images, work.batch_size);
    TRY(head_passes(&scratch, work.head, worker_count(runtime, jobs), &work.passes, error));
    work.meter =
        progress_start(runtime, "evaluate", "examples", (double)(work.gain_count * images));
    TRY(score_in_rounds(&work, error));
    progress_finish(&work.meter);
    ranks_dismiss(runtime);
    return HEED_OK;
}

heed_status score_views(const network_head *head, const feature_cache *cache, scoring_order order,
                        const heed_runtime *runtime, heed_error *error) {
    TRY(ranks_begin_stage(runtime, SHARE_SCORING, error));
    return take_share((scorer){head, cache, order}, runtime, error);
}

heed_status assist_scoring(const heed_runtime *runtime, heed_error *error) {
    return take_share((scorer){0}, runtime, error);
}
