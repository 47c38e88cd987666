/* Training as a job that can be stopped: checkpoints, resuming, and the learning curve. */
#include "engine/core/arguments.h"
#include "engine/core/progress.h"
#include "io/formats/table.h"
#include "io/fs/checksum.h"
#include "io/store/folder.h"
#include "models/dbm/data/data.h"
#include "models/dbm/model/store.h"
#include "models/dbm/train/recipe.h"
#include "models/dbm/train/stages.h"

#include <omp.h>
#include <string.h>
#include <unistd.h>

static const double SECONDS_BETWEEN_CHECKPOINTS = 2;

typedef struct {
    const heed_dbm_training *options;
    dbm_data data;
    dbm_model model;
    dbm_history history;
    file_path checkpoint;
    double saved; /* wall-clock seconds */
    progress_meter meter;
} training_run;

/* The output's path with another ending. */
static file_path beside(const char *out, const char *ending) {
    static const char *const USUAL[] = {".safetensors", NULL};
    const size_t stem = strlen(out) - (path_has_suffix(out, USUAL) ? strlen(USUAL[0]) : 0);
    return path_format("%.*s.%s", (int)stem, out, ending);
}

static void remove_file(void *path) {
    unlink(path);
}

static heed_status lock_output(arena *owner, const char *out, heed_error *error) {
    bool taken;
    char *path = arena_printf(owner, "%s", beside(out, "lock").text);
    TRY(arena_check(owner, error));
    TRY(make_folders(path_parent(out).text, error));
    TRY(file_try_lock(owner, path, &taken, error));
    if (!taken)
        return FAIL(error, HEED_CONFLICT, "%s: another heed is training it", out);
    return arena_adopt(owner, path, remove_file, error);
}

static size_t greedy_epochs(const training_run *run) {
    return run->model.depth * run->options->recipe.epochs;
}

static size_t all_epochs(const training_run *run) {
    return greedy_epochs(run) + run->options->joint.epochs;
}

static heed_status describe_run(arena *owner, const heed_dbm_training *options,
                                const dbm_data *data, json_t **recipe, heed_error *error) {
    const heed_dbm_layers *layers = &options->layers;
    json_t *inputs;
    TRY(json_doc_pack(owner, &inputs, error, "{s:I, s:s, s:[]}", "count", (json_int_t)data->count,
                      "data", checksum_format(dbm_data_checksum(data)).text, "layers"));
    for (size_t i = 0; i < layers->depth; i++)
        TRY(json_doc_append(json_object_get(inputs, "layers"),
                            json_pack("[i, i]", (int)layers->sizes[i], (int)layers->fields[i]),
                            error));
    return dbm_describe_training(owner, options, inputs, recipe, error);
}

static heed_status start_run(arena *owner, training_run *run, const heed_runtime *runtime,
                             heed_error *error) {
    const heed_dbm_training *options = run->options;
    const dbm_data *data = &run->data;
    if (!options->out || !*options->out)
        return FAIL(error, HEED_BAD_ARGUMENT, "no output file was given");
    TRY(dbm_check_training(options, error));
    TRY(dbm_data_open(owner, &options->data, runtime, &run->data, error));
    if (options->unlabelled)
        run->data.labels = NULL, run->data.classes = 0;
    const size_t classes = data->per_image == 1 ? data->classes : 0;
    if (classes != data->classes)
        notify(runtime, "%s has several objects in an image, so the model gets no labels",
               data->name);
    TRY(dbm_model_create(owner, data->height, data->width, &options->layers, classes, &run->model,
                         error));
    dbm_model_initialise(&run->model, &options->recipe);
    run->checkpoint = beside(options->out, "checkpoint");
    run->history.curve = ARENA_NEW(owner, dbm_epoch_summary, all_epochs(run));
    TRY(arena_check(owner, error));
    return describe_run(owner, options, data, &run->history.recipe, error);
}

/* Takes over a saved state, if this recipe made it. */
static heed_status resume(arena *owner, training_run *run, const char *path, json_t *recipe,
                          heed_error *error) {
    dbm_history saved;
    TRY(dbm_load(owner, path, &run->model, &saved, error));
    if (!json_equal(saved.recipe, recipe) || saved.epochs > all_epochs(run))
        return recipe_refuse(path, saved.recipe, recipe, error);
    run->history.epochs = saved.epochs;
    memcpy(run->history.curve, saved.curve, saved.epochs * sizeof *saved.curve);
    return HEED_OK;
}

static heed_status take_greedy_stage(arena *owner, training_run *run, heed_error *error) {
    heed_dbm_training greedy = *run->options;
    json_t *recipe;
    greedy.joint.epochs = 0;
    TRY(describe_run(owner, &greedy, &run->data, &recipe, error));
    return resume(owner, run, greedy.from, recipe, error);
}

/* An epoch takes time in proportion to the weights that it trains. */
static double cost_of(const training_run *run, size_t epoch) {
    static const double JOINT_FACTOR = 6;
    const bool joint = epoch >= greedy_epochs(run);
    size_t weights = 0;
    for (size_t level = 1; level <= run->model.depth; level++)
        if (joint || level == epoch / run->options->recipe.epochs + 1)
            weights += dbm_units(&run->model, level) * dbm_units(&run->model, level - 1);
    return (double)weights * (joint ? JOINT_FACTOR : 1);
}

static heed_status on_epoch(void *user, dbm_epoch_summary summary, heed_error *error) {
    training_run *run = user;
    progress_add(&run->meter, run->data.count, cost_of(run, run->history.epochs));
    run->history.curve[run->history.epochs++] = summary;
    if (omp_get_wtime() - run->saved < SECONDS_BETWEEN_CHECKPOINTS)
        return HEED_OK;
    TRY(dbm_save(run->checkpoint.text, &run->model, &run->history, error));
    run->saved = omp_get_wtime();
    return HEED_OK;
}

static heed_status write_curve(const training_run *run, heed_error *error) {
    SCOPED_ARENA(scratch);
    output_file *output;
    const size_t epochs = run->options->recipe.epochs;
    TRY(output_open(&scratch, beside(run->options->out, "curve.csv").text, &output, error));
    fputs("layer,epoch,mismatch,activity\n", output->stream);
    for (size_t i = 0; i < run->history.epochs; i++) {
        if (i < greedy_epochs(run))
            fprintf(output->stream, "%zu,%zu", i / epochs + 1, i % epochs + 1);
        else
            fprintf(output->stream, "all,%zu", i - greedy_epochs(run) + 1);
        table_write_number(output->stream, run->history.curve[i].mismatch);
        table_write_number(output->stream, run->history.curve[i].activity);
        fputc('\n', output->stream);
    }
    return output_commit(output, error);
}

/* The checkpoint goes, so that the same output can be tried again with other settings. */
static heed_status finish(const training_run *run, const char *path, heed_error *error) {
    TRY(write_curve(run, error));
    TRY(dbm_save(path, &run->model, &run->history, error));
    file_remove(run->checkpoint.text);
    return HEED_OK;
}

static heed_status run_stages(training_run *run, const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    const dbm_data *data = &run->data;
    const bit_matrix images = bits_create(&scratch, data->count, words_for(dbm_pixels(data)));
    TRY(arena_check(&scratch, error));
    bits_pack(&images, data->images, dbm_pixels(data));
    const uint8_t *labels = run->model.classes ? data->labels : NULL;
    const dbm_plan plan = {&run->model, &images, labels, run->options, runtime, on_epoch, run};
    TRY(dbm_train_greedily(&plan, run->history.epochs, error));
    if (!run->options->joint.epochs)
        return HEED_OK;
    return dbm_train_jointly(&plan, run->history.epochs - greedy_epochs(run), error);
}

static heed_status train_rest(training_run *run, const heed_runtime *runtime, heed_error *error) {
    const char *out = run->options->out;
    double cost = 0;
    for (size_t epoch = run->history.epochs; epoch < all_epochs(run); epoch++)
        cost += cost_of(run, epoch);
    const file_path stage = path_format("train %s", path_base(out));
    run->meter = progress_start(runtime, stage.text, "examples", cost);
    run->saved = omp_get_wtime();
    const heed_status status = run_stages(run, runtime, error);
    if (status == HEED_DIVERGED) {
        const file_path kept = beside(out, "last-good.safetensors");
        TRY(finish(run, kept.text, error));
        return FAIL(error, status, "%s: %s; lower the rate. The last good state is in %s", out,
                    error->message, kept.text);
    }
    if (status == HEED_CANCELLED)
        TRY(dbm_save(run->checkpoint.text, &run->model, &run->history, error));
    TRY(status);
    progress_finish(&run->meter);
    return finish(run, out, error);
}

heed_status heed_dbm_train(const heed_dbm_training *training, const heed_runtime *runtime,
                           heed_error *error) {
    SCOPED_ARENA(scratch);
    training_run run = {training};
    TRY(runtime_check(runtime, error));
    TRY(start_run(&scratch, &run, runtime, error));
    TRY(lock_output(&scratch, training->out, error));
    const char *saved = path_exists(training->out) ? training->out : run.checkpoint.text;
    if (path_exists(saved)) {
        TRY(resume(&scratch, &run, saved, run.history.recipe, error));
        if (saved == training->out && run.history.epochs == all_epochs(&run)) {
            notify(runtime, "%s is already trained", saved);
            file_remove(run.checkpoint.text); /* left by a run that was killed as it finished */
            return write_curve(&run, error);
        }
        notify(runtime, "resuming from %s, after %zu of %zu epochs", saved, run.history.epochs,
               all_epochs(&run));
    } else if (training->from) {
        TRY(take_greedy_stage(&scratch, &run, error));
    }
    return train_rest(&run, runtime, error);
}
