#include "models/gain/study/probe.h"

#include "engine/jobs.h"
#include "io/samples.h"
#include "models/backbone/trunk.h"
#include "models/gain/loss.h"

enum { COUNTED_BYTES = 1 << 30 };

static heed_status read_rules(arena *owner, const heed_extract_options *data, sample_rules *rules,
                              heed_error *error) {
    label_table *labels = data->labels ? ARENA_NEW(owner, label_table, 1) : NULL;
    TRY(arena_check(owner, error));
    *rules = (sample_rules){labels, data->match};
    return labels ? labels_read(owner, data->labels, labels, error) : HEED_OK;
}

typedef struct {
    size_t images, bytes;
    bool seen[HEED_CLASS_COUNT];
} image_tally;

static heed_status tally_input(const char *path, sample_rules rules, image_tally *tally,
                               heed_error *error) {
    SCOPED_ARENA(scratch);
    sample_reader *reader;
    TRY(samples_open(&scratch, path, rules, &reader, error));
    for (sample found; tally->bytes + samples_position(reader) < COUNTED_BYTES; tally->images++) {
        TRY(samples_next(reader, &found, error));
        if (!found.place)
            break;
        tally->seen[found.label] = true;
    }
    tally->bytes += samples_position(reader);
    return HEED_OK;
}

heed_status probe_size(const heed_extract_options *data, data_size *size, heed_error *error) {
    SCOPED_ARENA(scratch);
    sample_rules rules;
    image_tally tally = {0};
    double bytes = 0;
    TRY(read_rules(&scratch, data, &rules, error));
    for (size_t i = 0; i < data->input_count; i++) {
        input_summary summary;
        TRY(input_summarise(data->inputs[i], &summary, error));
        TRY(tally_input(data->inputs[i], rules, &tally, error));
        bytes += (double)summary.bytes;
    }
    *size = (data_size){(double)tally.images, 0};
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        size->classes += tally.seen[label];
    if (tally.bytes >= COUNTED_BYTES)
        *size = (data_size){size->images * bytes / (double)tally.bytes, HEED_CLASS_COUNT};
    return HEED_OK;
}

typedef struct {
    const heed_extract_options *data;
    buffer *files; /* (TRUNK_BATCH): the first images, repeated if there are too few */
    network_trunk trunk;
    trunk_workspace *workspaces;
    const float *features; /* (TRUNK_BATCH, z's shape), in the first workspace */
    network_head head;
    head_pass *passes;
    feature_cache batch; /* a cache in memory: those images, repeated to fill a batch */
    uint32_t examples[HEAD_BATCH];
    size_t rows;
    float *gradients; /* (lanes, z's shape); NULL for the forward pass alone */
} prober;

static heed_status take_files(prober *probe, heed_error *error) {
    SCOPED_ARENA(scratch);
    sample_rules rules;
    sample_reader *reader;
    TRY(read_rules(&scratch, probe->data, &rules, error));
    TRY(samples_open(&scratch, probe->data->inputs[0], rules, &reader, error));
    for (size_t i = 0; i < TRUNK_BATCH; i++) {
        sample found;
        TRY(samples_next(reader, &found, error));
        const byte_span first = {probe->files[0].data, probe->files[0].size};
        const byte_span file = found.place ? found.file : first;
        TRY(buffer_append(&probe->files[i], file.data, file.size, error));
    }
    return HEED_OK;
}

static heed_status extract_once(void *state, size_t job, size_t lane, heed_error *error) {
    (void)lane, (void)error;
    prober *probe = state;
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

static heed_status step_once(void *state, size_t job, size_t lane, heed_error *error) {
    (void)lane, (void)error;
    prober *probe = state;
    gain_loss(&probe->head, &probe->passes[job], &probe->batch,
              (example_list){probe->examples, probe->rows}, NULL,
              probe->gradients ? probe->gradients + job * shape_count(probe->batch.shape) : NULL);
    return HEED_OK;
}

/* Times a job on every thread, after a first round that brings the memory in. */
static heed_status measure(prober *probe, job_function *job, size_t items,
                           const heed_runtime *runtime, double *rate, heed_error *error) {
    const size_t threads = (size_t)team_size(runtime);
    TRY(jobs_run(runtime, threads, job, probe, error));
    const double start = omp_get_wtime();
    TRY(jobs_run(runtime, threads, job, probe, error));
    *rate = (double)(threads * items) / (omp_get_wtime() - start);
    return HEED_OK;
}

static heed_status keep_features(arena *owner, prober *probe, heed_error *error) {
    const size_t size = shape_count(probe->trunk.shape);
    buffer *stored;
    cache_entry *entries = ARENA_NEW(owner, cache_entry, TRUNK_BATCH);
    TRY(buffer_create(owner, &stored, error));
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < TRUNK_BATCH; i++) {
        entries[i].offset = stored->size;
        TRY(cache_encode(probe->features + i * size, size, stored, error));
    }
    for (uint32_t row = 0; row < HEAD_BATCH; row++)
        probe->examples[row] = row % TRUNK_BATCH;
    probe->batch = (feature_cache){.shape = probe->trunk.shape,
                                   .words = size / WORD_BITS,
                                   .entries = entries,
                                   .features = {stored->data, stored->size}};
    return HEED_OK;
}

heed_status probe_rates(const heed_extract_options *data, const heed_runtime *runtime,
                        machine_rates *rates, heed_error *error) {
    SCOPED_ARENA(scratch);
    SCOPED_ARENA(trunk_memory);
    const size_t threads = (size_t)team_size(runtime);
    prober probe = {.data = data};
    weights_file weights;
    TRY(buffers_create(&scratch, TRUNK_BATCH, &probe.files, error));
    TRY(take_files(&probe, error));
    TRY(weights_open_at(&scratch, data->model, data->place, runtime, &weights, error));

    double start = omp_get_wtime();
    TRY(trunk_load(&trunk_memory, &weights, runtime, &probe.trunk, error));
    rates->trunk_seconds = omp_get_wtime() - start;
    TRY(trunk_workspaces(&trunk_memory, &probe.trunk, threads, &probe.workspaces, error));
    TRY(measure(&probe, extract_once, TRUNK_BATCH, runtime, &rates->extracted, error));
    TRY(keep_features(&scratch, &probe, error));
    rates->bytes_per_image = (double)probe.batch.features.size / TRUNK_BATCH;
    arena_release(&trunk_memory);

    start = omp_get_wtime();
    TRY(head_load(&scratch, &weights, HEAD_TRAINABLE, runtime, &probe.head, error));
    rates->head_seconds = omp_get_wtime() - start;
    /* Through convolutions a whole batch would take many seconds, and a part goes as fast. */
    probe.rows = head_has_stages(&probe.head) ? 3 * STACK_BATCH : HEAD_BATCH;
    TRY(head_passes(&scratch, &probe.head, threads, &probe.passes, error));
    TRY(measure(&probe, step_once, probe.rows, runtime, &rates->scored, error));
    probe.gradients = ARENA_NEW(&scratch, float, threads *shape_count(probe.batch.shape));
    TRY(arena_check(&scratch, error));
    return measure(&probe, step_once, probe.rows, runtime, &rates->trained, error);
}
