/* Every layer's states over the cycles, as NPY files. Blocks write straight to their places in the
 * files, so memory does not grow with the images or the cycles. */
#include "engine/core/progress.h"
#include "io/formats/npy.h"
#include "io/store/folder.h"
#include "models/dbm/data/data_export.h"
#include "models/dbm/infer/blocks.h"
#include "models/dbm/infer/trial.h"

enum { MOST_CYCLES = 1000000 };

/* The array (cycles, images, units) of a hidden layer, or of the labels. */
typedef struct {
    size_t level, first, units; /* a run of the layer's states */
    output_file *output;
    off_t start; /* of the elements */
} state_array;

typedef struct {
    const dbm_data *data;
    uint64_t *cycles;
    size_t cycle_count;
    state_array arrays[DBM_LEVELS];
    size_t array_count;
    progress_meter meter;
} recording;

static heed_status list_cycles(arena *owner, const heed_dbm_trial *trial, bool every,
                               recording *work, heed_error *error) {
    if (every && dbm_last_cycle(trial) > MOST_CYCLES)
        return FAIL(error, HEED_BAD_ARGUMENT, "an export has at most %d cycles", MOST_CYCLES);
    work->cycle_count = every ? dbm_last_cycle(trial) + 1 : trial->cycle_count;
    work->cycles = ARENA_NEW(owner, uint64_t, work->cycle_count);
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < work->cycle_count; i++)
        work->cycles[i] = every ? i : trial->cycles[i];
    return HEED_OK;
}

static heed_status open_array(arena *owner, const char *path, const char *type, array_shape shape,
                              state_array *array, heed_error *error) {
    TRY(output_open(owner, path, &array->output, error));
    npy_write_header(array->output->stream, type, shape);
    array->start = ftello(array->output->stream);
    return HEED_OK;
}

static heed_status open_arrays(arena *owner, const dbm_model *model, const char *type,
                               const char *folder, recording *work, heed_error *error) {
    const size_t cycles = work->cycle_count, images = work->data->count;
    for (size_t level = 1; level <= model->depth; level++) {
        const dbm_layer *layer = &model->layers[level];
        state_array *array = &work->arrays[work->array_count++];
        *array = (state_array){level, 0, dbm_units(model, level)};
        TRY(open_array(owner, path_format("%s/states/layer%zu.npy", folder, level).text, type,
                       layer->field ? SHAPE(cycles, images, layer->height, layer->width)
                                    : SHAPE(cycles, images, array->units),
                       array, error));
    }
    if (!model->classes)
        return HEED_OK;
    state_array *labels = &work->arrays[work->array_count++];
    *labels = (state_array){
        model->depth - 1, round_up(dbm_units(model, model->depth - 1), WORD_BITS), model->classes};
    return open_array(owner, path_format("%s/states/labels.npy", folder).text, type,
                      SHAPE(cycles, images, model->classes), labels, error);
}

/* Writes a chain's values of `count` units, within one word: probabilities, or else bytes. */
static void write_word(FILE *stream, const dbm_chains *chains, size_t level, size_t row,
                       size_t first, size_t count) {
    if (dbm_has_means(chains))
        fwrite_unlocked(float_states_at(&chains->means[level], row, first), sizeof(float), count,
                        stream);
    else
        for (size_t unit = first; unit < first + count; unit++)
            putc_unlocked(bits_get(&chains->states[level], row, unit), stream);
}

static void write_block(const state_array *array, const dbm_chains *chains, size_t rows_before) {
    FILE *stream = array->output->stream;
    const size_t row_size = array->units * (dbm_has_means(chains) ? sizeof(float) : 1);
    flockfile(stream);
    fseeko(stream, array->start + (off_t)(rows_before * row_size), SEEK_SET);
    for (size_t row = 0; row < dbm_chains_count(chains); row++)
        for (size_t unit = 0; unit < array->units; unit += WORD_BITS)
            write_word(stream, chains, array->level, row, array->first + unit,
                       min_size(WORD_BITS, array->units - unit));
    funlockfile(stream);
}

static heed_status record_block(void *shared, dbm_chains *chains, size_t worker,
                                heed_error *error) {
    (void)worker;
    recording *work = shared;
    dbm_present(chains, work->data);
    for (size_t i = 0; i < work->cycle_count; i++) {
        TRY(dbm_advance(work->meter.runtime, chains, work->cycles[i], error));
        for (size_t array = 0; array < work->array_count; array++)
            write_block(&work->arrays[array], chains, i * work->data->count + chains->first);
    }
    progress_add(&work->meter, dbm_chains_count(chains), (double)dbm_chains_count(chains));
    return HEED_OK;
}

static heed_status record(recording *work, const dbm_network *network, const heed_dbm_trial *trial,
                          const output_folder *folder, heed_error *error) {
    SCOPED_ARENA(scratch);
    const dbm_dynamics dynamics = dbm_dynamics_of(trial);
    const size_t count = work->data->count;
    dbm_blocks blocks;
    TRY(dbm_blocks_create(&scratch, network, &dynamics, count, folder->runtime, &blocks, error));
    TRY(open_arrays(&scratch, network->model, dbm_has_means(blocks.workers) ? "<f4" : "|u1",
                    folder->path, work, error));
    work->meter = progress_start(folder->runtime, "export", "images", (double)count);
    TRY(dbm_blocks_run(&blocks, "export states", record_block, work, error));
    progress_finish(&work->meter);
    for (size_t array = 0; array < work->array_count; array++)
        TRY(output_commit(work->arrays[array].output, error));
    return npy_save(path_join(folder->path, "cycles.npy").text, "<i8", SHAPE(work->cycle_count),
                    work->cycles, error);
}

heed_status heed_dbm_write_states(const heed_dbm_trial *trial, bool every_cycle, const char *folder,
                                  const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    dbm_machine *machine;
    dbm_data data;
    recording work = {&data};
    output_folder out;
    json_t *settings, *result;
    TRY(dbm_trial_open(&scratch, trial, runtime, &machine, &data, error));
    TRY(list_cycles(&scratch, trial, every_cycle, &work, error));
    product arrays = {"states.json", .files = {"states", "cycles.npy", DBM_DATA_FILES(&data)}};
    TRY(json_doc_pack(&scratch, &settings, error, "{s:b}", "every cycle", every_cycle));
    TRY(dbm_describe_trial(&scratch, trial, &data, settings, &arrays.recipe, error));
    TRY(folder_open(&scratch, folder, FOLDER_PROTECT, runtime, &out, error));
    TRY(product_claim(&scratch, &out, &arrays, &result, error));
    if (result)
        return HEED_OK;
    TRY(record(&work, &machine->network, trial, &out, error));
    TRY(dbm_export_data(&data, folder, error));
    return product_finish(&out, &arrays, json_true(), error);
}
