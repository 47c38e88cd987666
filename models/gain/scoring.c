#include "models/gain/scoring.h"

#include "engine/jobs.h"
#include "engine/numbers.h"
#include "engine/progress.h"

#include <string.h>

typedef struct {
    const network_head *head;
    const feature_cache *cache;
    const float *const *gains;
    size_t gain_count, batch_size;
    head_pass *passes;
    class_scores *scores;
    progress_meter meter;
} scorer;

/* Scores examples under one gain, or under it and the next. */
static void score_examples(scorer *work, head_pass *pass, size_t first, size_t count, size_t gain,
                           size_t gains) {
    const feature_cache *cache = work->cache;
    sparse_vector features[HEAD_BATCH];
    for (size_t i = 0; i < count; i++)
        features[i] = cache_features(cache, first + i);
    head_forward(
        work->head, pass,
        (head_batch){
            features, count, {work->gains[gain], work->gains[gain + gains - 1]}, gains == 2});
    for (size_t row = 0; row < count * gains; row++) {
        const size_t label = cache->entries[first + row / gains].label;
        if (top_label(pass->logits[row]) == label) {
#pragma omp atomic
            work->scores[gain + row % gains].correct[label]++;
        }
    }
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

heed_status score_gains(const network_head *head, const feature_cache *cache,
                        const float *const *gains, size_t count, const heed_runtime *runtime,
                        class_scores *scores, heed_error *error) {
    SCOPED_ARENA(scratch);
    const size_t images = cache->summary.images;
    /* Even batches: a short last one would cost a whole pass over the weights for little. */
    const size_t batch_size = divide_up(images, divide_up(images, HEAD_BATCH));
    const size_t jobs = divide_up(count, 2) * divide_up(images, batch_size);
    scorer work = {head, cache, gains, count, batch_size, .scores = scores};
    memset(scores, 0, count * sizeof *scores);
    TRY(head_passes(&scratch, head, lane_count(runtime, jobs), &work.passes, error));
    work.meter = progress_start(runtime, "evaluate", "examples", (double)(count * images));
    TRY(jobs_run(runtime, jobs, score_batch, &work, error));
    progress_finish(&work.meter);
    return HEED_OK;
}

heed_status check_kept_apart(const feature_cache *val, const char *training_checksum,
                             heed_error *error) {
    if (strcmp(val->checksum, training_checksum) == 0)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: this is the training cache; validation needs other images", val->path);
    return HEED_OK;
}
