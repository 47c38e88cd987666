#include "models/gain/study/probe.h"

#include "engine/core/trace.h"
#include "engine/sched/jobs.h"
#include "models/backbone/trunk.h"
#include "models/gain/study/survey.h"
#include "models/gain/study/traffic.h"
#include "models/gain/train/loss.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const heed_extract_options *data;
    heed_runtime runtime; /* the trunk and the head keep this, so its callback can be changed */
    size_t rounds;
    step_kind kind;
    buffer *files; /* (TRUNK_BATCH): the first images, repeated if there are too few */
    network_trunk trunk;
    trunk_workspace *workspaces;
    const float *features; /* (TRUNK_BATCH, z's shape), in the first workspace */
    network_head head;
    head_pass *passes;
    feature_cache batch; /* a cache in memory: those images, repeated to fill a batch */
    uint32_t examples[HEAD_BATCH];
    size_t rows;
    float *gradients; /* (workers, z's shape) */
} prober;

static heed_status extract_once(void *state, size_t job, size_t worker, heed_error *error) {
    (void)worker, (void)error;
    prober *probe = state;
    SCOPED_SPAN(&probe->runtime, "extract");
    trunk_workspace *workspace = &probe->workspaces[job];
    for (size_t i = 0; i < TRUNK_BATCH; i++) {
        heed_error ignored; /* an undecodable image stays black, which takes as long */
        trunk_prepare(&probe->trunk, (byte_span){probe->files[i].data, probe->files[i].size},
                      probe->data->resize, &workspace->decoding, &workspace->pixels[i], &ignored);
    }
    const float *features = trunk_run(&probe->trunk, workspace, TRUNK_BATCH);
    if (job == 0)
        probe->features = features;
    return HEED_OK;
}

static heed_status step_once(void *state, size_t job, size_t worker, heed_error *error) {
    (void)worker, (void)error;
    prober *probe = state;
    const example_list examples = {probe->examples, probe->rows};
    float *gradient = probe->gradients + job * shape_count(probe->batch.shape);
    if (probe->kind != SCORING) {
        gain_loss(&probe->head, &probe->passes[job], &probe->batch, NULL, examples, NULL,
                  probe->kind == TRAINING ? gradient : NULL);
        return HEED_OK;
    }
    sparse_vector features[HEAD_BATCH];
    for (size_t i = 0; i < examples.count / 2; i++)
        features[i] = cache_features(&probe->batch, examples.at[i]);
    head_forward(&probe->head, &probe->passes[job],
                 (head_batch){features, examples.count / 2, .two_gains = true});
    return HEED_OK;
}

typedef struct {
    step_profile alone;
    double crowded; /* seconds */
} trial;

static heed_status run_trial(prober *probe, job_function *job, trial *result, heed_error *error) {
    const heed_runtime crowd = probe->runtime;
    double start = omp_get_wtime();
    TRY(jobs_run(&crowd, (size_t)crowd.threads, job, probe, error));
    result->crowded = omp_get_wtime() - start;

    probe->runtime =
        (heed_runtime){1, crowd.isa, .on_span = profile_record, .user = &result->alone};
    start = omp_get_wtime();
    TRY(jobs_run(&probe->runtime, 1, job, probe, error));
    profile_close(&result->alone, omp_get_wtime() - start);
    probe->runtime = crowd;
    return HEED_OK;
}

static int compare_crowded(const void *a, const void *b) {
    return COMPARE(((const trial *)a)->crowded, ((const trial *)b)->crowded);
}

static int compare_alone(const void *a, const void *b) {
    return COMPARE(profile_seconds(&((const trial *)a)->alone, 1),
                   profile_seconds(&((const trial *)b)->alone, 1));
}

static heed_status measure(prober *probe, step_kind kind, machine_rates *rates, heed_error *error) {
    SCOPED_ARENA(scratch);
    job_function *job = kind == EXTRACTING ? extract_once : step_once;
    trial *trials = ARENA_NEW(&scratch, trial, probe->rounds), *middle = trials + probe->rounds / 2;
    TRY(arena_check(&scratch, error));
    probe->kind = kind;
    if (kind == EXTRACTING || kind == TRAINING) /* the first of each, which brings the memory in */
        TRY(jobs_run(&probe->runtime, (size_t)probe->runtime.threads, job, probe, error));
    for (size_t round = 0; round < probe->rounds; round++)
        TRY(run_trial(probe, job, &trials[round], error));
    qsort(trials, probe->rounds, sizeof *trials, compare_alone);
    rates->steps[kind] = middle->alone;
    qsort(trials, probe->rounds, sizeof *trials, compare_crowded);
    rates->crowding[kind] = middle->crowded / profile_seconds(&rates->steps[kind], 1);
    return HEED_OK;
}

/* From the rows that were run to a whole batch. */
static void scale_to_batch(const prober *probe, step_profile *step) {
    for (step_phase *phase = step->phases; phase < step->phases + step->count; phase++) {
        phase->seconds *= (double)HEAD_BATCH / (double)probe->rows;
        if (phase->tasks > 1)
            phase->tasks = divide_up(phase->tasks * HEAD_BATCH, probe->rows);
    }
}

/* Each repeat of an image is moved along by a position. The same patterns again would be learnt by
 * the CPU's branch predictor, and would flatter the sparse kernels. */
static heed_status keep_features(arena *owner, prober *probe, heed_error *error) {
    enum { MOST_FLOATS = 8 << 20 };
    const size_t size = shape_count(probe->trunk.shape);
    const size_t count = min_size(HEAD_BATCH, max_size(TRUNK_BATCH, MOST_FLOATS / size));
    buffer *stored;
    cache_entry *entries = ARENA_NEW(owner, cache_entry, count);
    float *moved = ARENA_NEW(owner, float, size);
    TRY(buffer_create(owner, &stored, error));
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < count; i++) {
        const float *features = probe->features + i % TRUNK_BATCH * size;
        const size_t shift = i / TRUNK_BATCH * probe->trunk.shape.sizes[2];
        for (size_t j = 0; j < size; j++)
            moved[j] = features[(j + shift) % size];
        entries[i].offset = stored->size;
        TRY(cache_encode(moved, size, stored, error));
        entries[i].size = (uint32_t)(stored->size - entries[i].offset);
    }
    for (size_t row = 0; row < HEAD_BATCH; row++)
        probe->examples[row] = (uint32_t)(row % count);
    probe->batch = (feature_cache){.summary.images = count,
                                   .shape = probe->trunk.shape,
                                   .words = size / WORD_BITS,
                                   .entries = entries,
                                   .features = {stored->data, stored->size}};
    return HEED_OK;
}

/* Includes the mapped weights. */
static heed_status resident_bytes(double *bytes, heed_error *error) {
    SCOPED_BUFFER(pages); /* all, and then those that are resident */
    char *second;
    TRY(file_read("/proc/self/statm", PATH_MAX, &pages, error));
    (void)strtod(pages.data, &second);
    *bytes = strtod(second, NULL) * (double)sysconf(_SC_PAGESIZE);
    return HEED_OK;
}

/* Shares out what has become resident since `use->fixed` was read. */
static heed_status measure_threads(const heed_runtime *runtime, memory_use *use,
                                   heed_error *error) {
    TRY(resident_bytes(&use->per_thread, error));
    use->per_thread = (use->per_thread - use->fixed) / team_size(runtime);
    return HEED_OK;
}

static heed_status probe_trunk(arena *owner, prober *probe, const weights_file *weights,
                               machine_rates *rates, heed_error *error) {
    SCOPED_ARENA(scratch);
    const heed_runtime *runtime = &probe->runtime;
    const double start = omp_get_wtime();
    TRY(trunk_load(&scratch, weights, runtime, &probe->trunk, error));
    rates->trunk_seconds = omp_get_wtime() - start;
    TRY(resident_bytes(&rates->extracting.fixed, error));
    TRY(trunk_workspaces(&scratch, &probe->trunk, (size_t)team_size(runtime), &probe->workspaces,
                         error));
    TRY(measure(probe, EXTRACTING, rates, error));
    rates->steps[EXTRACTING].bytes = stack_traffic(&probe->trunk.stack);
    TRY(keep_features(owner, probe, error));
    rates->bytes_per_image =
        (double)probe->batch.features.size / (double)probe->batch.summary.images;
    return measure_threads(runtime, &rates->extracting, error);
}

static heed_status probe_head(prober *probe, const weights_file *weights, machine_rates *rates,
                              heed_error *error) {
    SCOPED_ARENA(scratch);
    const heed_runtime *runtime = &probe->runtime;
    const size_t threads = (size_t)team_size(runtime), size = shape_count(probe->batch.shape);
    const double start = omp_get_wtime();
    TRY(head_load(&scratch, weights, HEAD_TRAINABLE, runtime, &probe->head, error));
    rates->head_seconds = omp_get_wtime() - start;
    TRY(resident_bytes(&rates->training.fixed, error));
    /* Through convolutions a whole batch would take many seconds, and a part goes as fast. */
    probe->rows = head_has_stages(&probe->head) ? 3 * STACK_BATCH : HEAD_BATCH;
    TRY(head_passes(&scratch, &probe->head, threads, &probe->passes, error));
    probe->gradients = arena_allocate(&scratch, threads, size * sizeof(float));
    TRY(arena_check(&scratch, error));
    for (step_kind kind = TRAINING; kind > EXTRACTING; kind--) {
        TRY(measure(probe, kind, rates, error));
        scale_to_batch(probe, &rates->steps[kind]);
        rates->steps[kind].bytes =
            (kind == TRAINING ? 2 : 1) *
            (head_traffic(&probe->head) + HEAD_BATCH * rates->bytes_per_image);
    }
    TRY(measure_threads(runtime, &rates->training, error));
    const size_t row_bytes =
        probe->head.stack.relu_mask_words * sizeof(uint64_t) + size * sizeof(float) / STACK_BATCH;
    rates->training.per_thread += (double)((HEAD_BATCH - probe->rows) * row_bytes);
    return HEED_OK;
}

heed_status probe_rates(const heed_extract_options *data, size_t rounds,
                        const heed_runtime *runtime, machine_rates *rates, heed_error *error) {
    SCOPED_ARENA(scratch);
    /* More threads than cores stand for another machine, which is forecast from this one's cores.
     */
    const int cores =
        (int)min_size((size_t)team_size(runtime), (size_t)team_size(&(heed_runtime){0}));
    prober probe = {data, {cores, runtime->isa}, rounds};
    weights_file weights;
    TRY(buffers_create(&scratch, TRUNK_BATCH, &probe.files, error));
    TRY(survey_first_files(data, TRUNK_BATCH, probe.files, error));
    TRY(weights_open_at(&scratch, data->model, data->place, runtime, &weights, error));
    TRY(probe_trunk(&scratch, &probe, &weights, rates, error));
    return probe_head(&probe, &weights, rates, error);
}
