#include "models/gain/scoring.h"

#include "engine/jobs.h"
#include "engine/numbers.h"
#include "engine/progress.h"

#include <string.h>

typedef struct {
    const vgg_head *head;
    const feature_cache *cache;
    const float *const *gains;
    size_t gain_count, batch_size;
    head_pass *passes;
    class_scores *scores;
    progress_meter meter;
} scorer;

/* Jobs go through all the gains for one batch before the next, so the cache is read once. */
static heed_status score_batch(void *state, size_t job, size_t lane, heed_error *error) {
    scorer *work = state;
    const feature_cache *cache = work->cache;
    const size_t gain = job % work->gain_count, first = job / work->gain_count * work->batch_size;
    const size_t count = min_size(work->batch_size, cache->summary.images - first);
    TRY(cache_verify(cache, first, first + count, error));
    sparse_vector features[HEAD_BATCH];
    for (size_t row = 0; row < count; row++)
        features[row] = cache_features(cache, first + row);

    head_pass *pass = &work->passes[lane];
    head_forward(work->head, pass, features, count, work->gains[gain]);
    for (size_t row = 0; row < count; row++) {
        const size_t label = cache->entries[first + row].label;
        if (top_label(pass->logits[row]) == label) {
#pragma omp atomic
            work->scores[gain].correct[label]++;
        }
    }
    progress_add(&work->meter, count, (double)count);
    return HEED_OK;
}

heed_status score_gains(const vgg_head *head, const feature_cache *cache, const float *const *gains,
                        size_t count, const heed_runtime *runtime, class_scores *scores,
                        heed_error *error) {
    SCOPED_ARENA(scratch);
    const size_t images = cache->summary.images;
    /* Even batches: a short last one would cost a whole pass over the weights for little. */
    const size_t batch_size = divide_up(images, divide_up(images, HEAD_BATCH));
    const size_t jobs = count * divide_up(images, batch_size);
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
