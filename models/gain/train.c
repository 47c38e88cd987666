/* heed_train: which sets need training, and what is kept of each. */
#include "engine/jobs.h"
#include "engine/numbers.h"
#include "io/checksum.h"
#include "io/npy.h"
#include "io/table.h"
#include "models/gain/fit.h"
#include "models/gain/gain_file.h"
#include "models/gain/similarity.h"
#include "models/gain/stages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_EPOCHS = 100000, SECONDS_BETWEEN_CHECKPOINTS = 30 };

typedef struct {
    const task_set *set;
    json_t *recipe;
    size_t examples;
} pending_set;

typedef struct {
    output_folder *run;
    const heed_train_options *options;
    feature_cache cache;
    pending_set *pending;
    size_t pending_count;
    network_head head;
    head_pass *passes;
    similarity_matrix *similarity;
    progress_meter meter;
} trainer;

heed_protocol heed_default_protocol(void) {
    return (heed_protocol){.epochs = 300, .batch = 256, .lr = 3e-4, .holdout = 0.1, .intensity = 1};
}

heed_status protocol_check(const heed_protocol *protocol, heed_error *error) {
    if (protocol->epochs < 1 || protocol->epochs > MAX_EPOCHS)
        return FAIL(error, HEED_BAD_ARGUMENT, "epochs must be from 1 to %d", MAX_EPOCHS);
    if (protocol->batch < 1)
        return FAIL(error, HEED_BAD_ARGUMENT, "batch must be 1 or more");
    if (!(protocol->lr > 0 && protocol->lr <= 1000))
        return FAIL(error, HEED_BAD_ARGUMENT, "lr must be above 0, and at most 1000");
    if (!(protocol->holdout >= 0 && protocol->holdout < 1))
        return FAIL(error, HEED_BAD_ARGUMENT, "holdout must be 0 or more, and below 1");
    return HEED_OK;
}

/* Finding what to do */

static heed_status check_trainable(const trainer *work, const task_set *set, heed_error *error) {
    const feature_cache *cache = &work->cache;
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        if (set->has[label] && cache_class_size(cache, label) == 0)
            return FAIL(error, HEED_BAD_INPUT, "%s: has no images of %s (%s), which set '%s' needs",
                        cache->path, heed_class_id(label), heed_class_names(label), set->name);
    const double holdout = work->options->protocol.holdout;
    if (holdout > 0 && count_examples(cache, set, holdout).holdout == 0)
        return FAIL(
            error, HEED_BAD_INPUT,
            "%s: has too few images to hold out %g of any class of set '%s'; raise holdout, "
            "or set it to 0",
            cache->path, holdout, set->name);
    return HEED_OK;
}

static product product_of(const set_paths *paths, json_t *recipe) {
    return (product){paths->training_record.text, {paths->gain.text, paths->curve.text}, recipe};
}

static heed_status claim_set(arena *owner, trainer *work, const task_set *set, heed_error *error) {
    const heed_protocol *protocol = &work->options->protocol;
    json_t *recipe, *done;
    TRY(document_pack(owner, &recipe, error, "{s:s, s:I, s:I, s:f, s:f, s:I, s:s}", "cache",
                      work->cache.checksum, "epochs", (json_int_t)protocol->epochs, "batch",
                      (json_int_t)protocol->batch, "lr", protocol->lr, "holdout", protocol->holdout,
                      "seed", (json_int_t)protocol->seed, "classes", set_class_ids(set).text));
    SCOPED_ARENA(scratch);
    const set_paths paths = paths_of_set(set->name);
    const product gain = product_of(&paths, recipe);
    TRY(product_claim(&scratch, work->run, &gain, &done, error));
    if (!done)
        work->pending[work->pending_count++] = (pending_set){
            set, recipe, count_examples(&work->cache, set, protocol->holdout).training};
    return HEED_OK;
}

/* The run's sets.csv lists every set that was ever trained into it. */
static heed_status merge_sets(arena *owner, const char *path, const set_list *sets,
                              set_list *merged, bool *grown, heed_error *error) {
    TRY(path_exists(path) ? sets_read(owner, &path, 1, merged, error)
                          : sets_create(owner, merged, error));
    const size_t before = merged->count;
    for (size_t i = 0; i < sets->count; i++)
        if (sets_add(merged, &sets->sets[i], error) != HEED_OK)
            return FAIL(error, HEED_CONFLICT,
                        "%s: already has another set named '%s'; choose another output folder",
                        path, sets->sets[i].name);
    *grown = merged->count > before;
    return HEED_OK;
}

static heed_status find_pending(arena *owner, trainer *work, heed_error *error) {
    set_list sets, merged;
    bool grown;
    const file_path listing = path_join(work->run->path, SETS_FILE);
    TRY(sets_read(owner, work->options->sets, work->options->sets_count, &sets, error));
    for (size_t i = 0; i < sets.count; i++)
        TRY(check_trainable(work, &sets.sets[i], error));
    TRY(merge_sets(owner, listing.text, &sets, &merged, &grown, error));

    work->pending = ARENA_NEW(owner, pending_set, sets.count);
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < sets.count; i++)
        TRY(claim_set(owner, work, &sets.sets[i], error));
    return grown && work->run->policy != FOLDER_PREVIEW ? sets_write(&merged, listing.text, error)
                                                        : HEED_OK;
}

/* Training */

static heed_status write_curve(const char *path, const fitted_gain *state, heed_error *error) {
    SCOPED_ARENA(scratch);
    output_file *output;
    TRY(output_open(&scratch, path, &output, error));
    fputs("epoch,training_loss,holdout_loss\n", output->stream);
    for (size_t epoch = 0; epoch < state->epochs; epoch++) {
        fprintf(output->stream, "%zu", epoch + 1);
        table_write_number(output->stream, state->curve[epoch].training);
        table_write_number(output->stream, state->curve[epoch].holdout);
        fputc('\n', output->stream);
    }
    return output_commit(output, error);
}

static heed_status save_set(const trainer *work, const pending_set *item, const set_paths *paths,
                            const fitted_gain *state, heed_error *error) {
    SCOPED_ARENA(scratch);
    const char *run = work->run->path;
    TRY(npy_save(path_join(run, paths->gain.text).text, "<f4", work->cache.shape, state->gain,
                 error));
    TRY(write_curve(path_join(run, paths->curve.text).text, state, error));

    json_t *result;
    const checksum_text sum =
        checksum_format(checksum(state->gain, shape_count(work->cache.shape) * sizeof(float), 0));
    /* json_real gives NULL for NaN, which becomes null. */
    TRY(document_pack(&scratch, &result, error, "{s:i, s:i, s:o?, s:s, s:s, s:O}", "epochs",
                      (int)state->epochs, "kept_epoch", (int)state->kept_epoch, "similarity",
                      json_real(set_similarity(item->set, work->similarity)), "checksum", sum.text,
                      "kernels", work->head.kernels.vector->name, "cache",
                      work->cache.description));
    const product gain = product_of(paths, item->recipe);
    return product_finish(work->run, &gain, result, error);
}

static heed_status train_set(void *state, size_t job, size_t lane, heed_error *error) {
    trainer *work = state;
    const pending_set *item = &work->pending[job];
    const set_paths paths = paths_of_set(item->set->name);
    const file_path checkpoint = path_join(work->run->path, paths.checkpoint.text);
    fit_plan plan = {.head = &work->head,
                     .cache = &work->cache,
                     .set = item->set,
                     .protocol = work->options->protocol,
                     .checkpoint = checkpoint.text,
                     .seconds_between_checkpoints = SECONDS_BETWEEN_CHECKPOINTS,
                     .meter = &work->meter};
    plan.protocol.shape = HEED_GAIN_FULL;
    plan.protocol.intensity = 1;
    SCOPED_ARENA(scratch);
    fitted_gain fitted;
    TRY(document_checksum(item->recipe, &plan.identity, error));
    TRY(fit_gain(&scratch, &plan, &work->passes[lane], &fitted, error));
    TRY(save_set(work, item, &paths, &fitted, error));
    unlink(checkpoint.text);
    return HEED_OK;
}

static int compare_largest_first(const void *first, const void *second) {
    const pending_set *a = first, *b = second;
    return a->examples != b->examples ? COMPARE(b->examples, a->examples) : COMPARE(a->set, b->set);
}

static heed_status train_pending(trainer *work, size_t examples, heed_error *error) {
    SCOPED_ARENA(scratch);
    const heed_runtime *runtime = work->run->runtime;
    weights_file weights;
    TRY(weights_open_for(&scratch, &work->cache, work->options->model, runtime, &weights, error));
    TRY(head_load(&scratch, &weights, HEAD_TRAINABLE, runtime, &work->head, error));

    bool wanted[HEED_CLASS_COUNT] = {0};
    for (size_t i = 0; i < work->pending_count; i++)
        for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
            wanted[label] |= work->pending[i].set->has[label];
    work->similarity = ARENA_NEW(&scratch, similarity_matrix, 1);
    TRY(arena_check(&scratch, error));
    TRY(measure_similarity(&work->head, &work->cache, wanted, runtime, work->similarity, error));

    TRY(head_passes(&scratch, &work->head, lane_count(runtime, work->pending_count), &work->passes,
                    error));
    qsort(work->pending, work->pending_count, sizeof *work->pending, compare_largest_first);
    const heed_protocol *protocol = &work->options->protocol;
    work->meter =
        progress_start(runtime, "train", "examples", (double)(examples * protocol->epochs));
    work->meter.state.may_end_early = protocol->holdout > 0;
    TRY(jobs_run(runtime, work->pending_count, train_set, work, error));
    progress_finish(&work->meter);
    return HEED_OK;
}

heed_status train_into(output_folder *run, const heed_train_options *options, pending_work *pending,
                       heed_error *error) {
    SCOPED_ARENA(scratch);
    trainer work = {.run = run, .options = options};
    TRY(cache_open(&scratch, options->train, &work.cache, error));
    TRY(find_pending(&scratch, &work, error));
    *pending = (pending_work){.sets = work.pending_count};
    for (size_t i = 0; i < work.pending_count; i++)
        pending->examples += work.pending[i].examples;
    if (pending->sets == 0 || run->policy == FOLDER_PREVIEW)
        return HEED_OK;
    return train_pending(&work, pending->examples, error);
}

heed_status heed_train(const heed_train_options *options, const heed_runtime *runtime,
                       heed_error *error) {
    SCOPED_ARENA(scratch);
    output_folder run;
    pending_work pending;
    TRY(protocol_check(&options->protocol, error));
    TRY(folder_open(&scratch, options->out, FOLDER_PROTECT, runtime, &run, error));
    return train_into(&run, options, &pending, error);
}
