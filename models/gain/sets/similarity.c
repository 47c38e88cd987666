#include "models/gain/sets/similarity.h"

#include "engine/core/numbers.h"
#include "engine/core/progress.h"
#include "engine/sched/jobs.h"
#include "io/cache/journal.h"
#include "io/fs/checksum.h"
#include "models/gain/train/examples.h"

#include <math.h>
#include <string.h>

/* A job is a run of whole classes. Small ones go together, so that they fill batches. */
enum { EXAMPLES_PER_JOB = 2 * HEAD_BATCH };

typedef struct {
    uint32_t correct, correct_among_present;
    double sums[]; /* (width): of representations; a sum points the way its mean does */
} class_tally;

typedef struct {
    const network_head *head;
    const feature_cache *cache;
    uint32_t *examples;
    size_t job_start[HEED_CLASS_COUNT + 1]; /* within `examples` */
    head_pass *passes;
    task_set present;
    size_t width, tally_size;
    char *tallies; /* (classes, tally_size) */
    journal finished;
    progress_meter meter;
} representer;

static class_tally *tally_of(const representer *work, size_t label) {
    return (class_tally *)(work->tallies + label * work->tally_size);
}

/* A class's tally depends on no other class, and so not on which of them a run had left to do. */
static uint64_t key_of(const representer *work, size_t label) {
    const file_path source =
        path_format("%s %s", work->cache->checksum, work->head->kernels.vector->name);
    return checksum(source.text, strlen(source.text), label);
}

static heed_status keep_class(representer *work, size_t label, heed_error *error) {
    const byte_span sum = {(const uint8_t *)tally_of(work, label), work->tally_size};
    return journal_append(&work->finished, key_of(work, label), sum, &(journal_piece){0}, error);
}

static heed_status recall_tallies(representer *work, const bool *wanted, bool *left,
                                  heed_error *error) {
    SCOPED_BUFFER(sum);
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++) {
        const journal_piece *piece =
            wanted[label] ? journal_recall(&work->finished, key_of(work, label)) : NULL;
        const bool kept = piece && piece->size == work->tally_size;
        left[label] = wanted[label] && !kept;
        if (kept) {
            TRY(journal_read(&work->finished, piece, &sum, error));
            memcpy(tally_of(work, label), sum.data, sum.size);
        }
    }
    return HEED_OK;
}

static size_t plan_jobs(representer *work, const bool *wanted) {
    const size_t *class_start = work->cache->class_start;
    size_t jobs = 0, count = 0;
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++) {
        if (!wanted[label])
            continue;
        const size_t waiting = count - work->job_start[jobs];
        if (waiting > 0 && waiting + cache_class_size(work->cache, label) > EXAMPLES_PER_JOB)
            work->job_start[++jobs] = count;
        for (size_t example = class_start[label]; example < class_start[label + 1]; example++)
            work->examples[count++] = (uint32_t)example;
    }
    work->job_start[++jobs] = count;
    return jobs;
}

static heed_status represent(void *state, size_t job, size_t worker, heed_error *error) {
    representer *work = state;
    head_pass *pass = &work->passes[worker];
    const size_t end = work->job_start[job + 1];
    for (size_t first = work->job_start[job]; first < end; first += HEAD_BATCH) {
        const uint32_t *batch = work->examples + first;
        const size_t count = min_size(HEAD_BATCH, end - first);
        sparse_vector features[HEAD_BATCH];
        double *sums[HEAD_BATCH];
        for (size_t row = 0; row < count; row++) {
            TRY(cache_verify(work->cache, batch[row], batch[row] + 1, error));
            features[row] = cache_features(work->cache, batch[row]);
            sums[row] = tally_of(work, work->cache->entries[batch[row]].label)->sums;
        }
        head_forward(work->head, pass, (head_batch){features, count});
        head_add_representations(work->head, pass, sums);
        for (size_t row = 0; row < count; row++) {
            const size_t label = work->cache->entries[batch[row]].label;
            class_tally *tally = tally_of(work, label);
            tally->correct += top_label(pass->logits[row]) == label;
            restrict_answers(pass->logits[row], work->present.has);
            tally->correct_among_present += top_label(pass->logits[row]) == label;
            if (batch[row] + 1 == work->cache->class_start[label + 1])
                TRY(keep_class(work, label, error));
        }
        progress_add(&work->meter, count, (double)count);
    }
    return HEED_OK;
}

static double dot(const representer *work, size_t first_label, size_t second_label) {
    const double *a = tally_of(work, first_label)->sums, *b = tally_of(work, second_label)->sums;
    double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
    for (size_t i = 0; i < work->width; i++)
        sum += a[i] * b[i];
    return sum;
}

static void fill_cosines(const representer *work, const bool *wanted, int threads,
                         similarity_matrix *similarity) {
    double lengths[HEED_CLASS_COUNT];
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++) /* a silent class is like no other */
        lengths[label] = wanted[label] ? fmax(sqrt(dot(work, label, label)), 1e-30) : 0;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (size_t a = 0; a < HEED_CLASS_COUNT; a++)
        for (size_t b = 0; wanted[a] && b <= a; b++)
            if (wanted[b])
                similarity->at[a][b] = similarity->at[b][a] =
                    (float)(dot(work, a, b) / (lengths[a] * lengths[b]));
}

heed_status measure_classes(const network_head *head, const feature_cache *cache,
                            const bool wanted[HEED_CLASS_COUNT], const char *checkpoint,
                            class_measures *measures, heed_error *error) {
    SCOPED_ARENA(scratch);
    const heed_runtime *runtime = head->runtime;
    representer work = {.head = head,
                        .cache = cache,
                        .present = classes_present(cache),
                        .width = head_representation_size(head)};
    work.examples = ARENA_NEW(&scratch, uint32_t, cache->summary.images);
    work.tally_size = sizeof(class_tally) + work.width * sizeof(double);
    work.tallies = arena_allocate(&scratch, HEED_CLASS_COUNT, work.tally_size);
    TRY(arena_check(&scratch, error));
    bool left[HEED_CLASS_COUNT];
    TRY(journal_open(&scratch, checkpoint, &work.finished, error));
    TRY(recall_tallies(&work, wanted, left, error));
    const size_t jobs = plan_jobs(&work, left);
    TRY(head_passes(&scratch, head, worker_count(runtime, jobs), &work.passes, error));
    work.meter = progress_start(runtime, "similarity", "examples", (double)work.job_start[jobs]);
    TRY(jobs_run(runtime, jobs, represent, &work, error));
    fill_cosines(&work, wanted, team_size(runtime), &measures->similarity);
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++) {
        measures->correct[label] = tally_of(&work, label)->correct;
        measures->correct_among_present[label] = tally_of(&work, label)->correct_among_present;
    }
    progress_finish(&work.meter);
    return HEED_OK;
}

double training_error(const class_measures *measures, const feature_cache *cache, size_t label,
                      heed_answers answers) {
    const uint32_t *correct =
        answers == HEED_ALL_ANSWERS ? measures->correct : measures->correct_among_present;
    return 1 - correct[label] / (double)cache_class_size(cache, label);
}

double set_similarity(const task_set *set, const similarity_matrix *similarity) {
    double sum = 0, pairs = 0;
    for (size_t a = 0; a < HEED_CLASS_COUNT; a++)
        for (size_t b = 0; set->has[a] && b < a; b++)
            if (set->has[b]) {
                sum += similarity->at[a][b];
                pairs++;
            }
    return pairs > 0 ? sum / pairs : NAN;
}
