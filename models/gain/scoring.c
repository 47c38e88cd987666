#include "models/gain/scoring.h"

#include "engine/jobs.h"
#include "engine/numbers.h"
#include "models/assist.h"
#include "models/gain/shared_head.h"

#include <string.h>

typedef struct {
    const network_head *head;
    const feature_cache *cache;
    const network_view *views;
    size_t view_count;
    size_t *gain_start; /* gain g is that of views gain_start[g … g + 1) */
    size_t gain_count, batch_size;
    head_pass *passes;
    class_scores *scores;
    progress_meter meter;
} scorer;

/* Of equal logits, the first ranks higher. */
static void judge(const float *logits, const network_view *view, size_t label,
                  class_scores *scores) {
    float shifted[HEED_CLASS_COUNT];
    if (view->offset != 0) {
        for (size_t i = 0; i < HEED_CLASS_COUNT; i++)
            shifted[i] = view->set[i] ? logits[i] + view->offset : logits[i];
        logits = shifted;
    }
    unsigned rank = 0;
#pragma omp simd reduction(+ : rank)
    for (unsigned i = 0; i < HEED_CLASS_COUNT; i++)
        rank +=
            (logits[i] > logits[label]) | ((logits[i] == logits[label]) & (i < (unsigned)label));
    const size_t top = top_label(logits);
    const bool met[TALLY_COUNT] = {top == label, rank < 5, view->set && view->set[top]};
    for (answer_tally tally = 0; tally < TALLY_COUNT; tally++)
        if (met[tally]) {
#pragma omp atomic
            scores->counts[tally][label]++;
        }
}

/* Scores examples under one gain, or under it and the next. */
static void score_examples(scorer *work, head_pass *pass, size_t first, size_t count, size_t gain,
                           size_t gains) {
    const feature_cache *cache = work->cache;
    const size_t *start = work->gain_start + gain;
    sparse_vector features[HEAD_BATCH];
    for (size_t i = 0; i < count; i++)
        features[i] = cache_features(cache, first + i);
    head_forward(work->head, pass,
                 (head_batch){features,
                              count,
                              {work->views[start[0]].gain, work->views[start[gains - 1]].gain},
                              gains == 2});
    for (size_t row = 0; row < count * gains; row++)
        for (size_t view = start[row % gains]; view < start[row % gains + 1]; view++)
            judge(pass->logits[row], &work->views[view], cache->entries[first + row / gains].label,
                  &work->scores[view]);
    progress_add(&work->meter, count * gains, (double)(count * gains));
}

/* A job is a batch and a pair of gains. Jobs go through all the gains for one batch before the
 * next, so the cache is read once. */
static heed_status score_batch(void *state, size_t job, size_t lane, heed_error *error) {
    scorer *work = state;
    const size_t pairs = divide_up(work->gain_count, 2), first = job / pairs * work->batch_size;
    const size_t gain = job % pairs * 2, gains = min_size(2, work->gain_count - gain);
    const size_t end = min_size(first + work->batch_size, work->cache->summary.images);
    TRY(cache_verify(work->cache, first, end, error));
    const size_t step = divide_up(end - first, gains);
    for (size_t start = first; start < end; start += step)
        score_examples(work, &work->passes[lane], start, min_size(step, end - start), gain, gains);
    return HEED_OK;
}

/* Neighbouring views with the same gain still have the same one afterwards. */
static heed_status pass_views(arena *owner, const heed_runtime *runtime, scorer *work,
                              heed_error *error) {
    RANKS_PASS(runtime, work->view_count);
    network_view *views = ARENA_NEW(owner, network_view, work->view_count);
    work->gain_start = ARENA_NEW(owner, size_t, work->view_count + 1);
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < work->view_count; i++) {
        views[i] = rank_leads(runtime) ? work->views[i] : views[i];
        bool same_gain = i > 0 && views[i].gain == views[i - 1].gain;
        RANKS_PASS(runtime, same_gain);
        RANKS_PASS(runtime, views[i].offset);
        TRY(ranks_pass_array(owner, runtime, &views[i].set, HEED_CLASS_COUNT * sizeof(bool),
                             error));
        if (same_gain)
            views[i].gain = views[i - 1].gain;
        else
            TRY(ranks_pass_array(owner, runtime, &views[i].gain,
                                 shape_count(work->cache->shape) * sizeof(float), error));
        work->gain_count += !same_gain;
        work->gain_start[work->gain_count] = i + 1;
    }
    work->views = views;
    return HEED_OK;
}

static heed_status take_share(scorer work, const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    TRY(pass_head(&scratch, runtime, &work.cache, &work.head, error));
    TRY(pass_views(&scratch, runtime, &work, error));
    if (!rank_leads(runtime))
        work.scores = ARENA_NEW(&scratch, class_scores, work.view_count);
    const size_t images = work.cache->summary.images;
    /* Even batches: a short last one would cost a whole pass over the weights for little. */
    work.batch_size = divide_up(images, divide_up(images, HEAD_BATCH));
    const size_t jobs = divide_up(work.gain_count, 2) * divide_up(images, work.batch_size);
    TRY(head_passes(&scratch, work.head, lane_count(runtime, jobs), &work.passes, error));
    work.meter =
        progress_start(runtime, "evaluate", "examples", (double)(work.gain_count * images));
    TRY(jobs_share(&work.meter, jobs, score_batch, &work, error));
    TRY(ranks_sum(runtime, (uint32_t *)work.scores,
                  work.view_count * sizeof(class_scores) / sizeof(uint32_t), error));
    progress_finish(&work.meter);
    ranks_dismiss(runtime);
    return HEED_OK;
}

heed_status score_views(const network_head *head, const feature_cache *cache,
                        const network_view *views, size_t count, const heed_runtime *runtime,
                        class_scores *scores, heed_error *error) {
    memset(scores, 0, count * sizeof *scores);
    ranks_summon(runtime, SHARE_SCORING);
    return take_share((scorer){head, cache, views, count, .scores = scores}, runtime, error);
}

heed_status assist_scoring(const heed_runtime *runtime, heed_error *error) {
    return take_share((scorer){0}, runtime, error);
}
