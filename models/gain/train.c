/* heed_train: which gains and baselines need training, and what is kept of each. */
#include "engine/jobs.h"
#include "engine/numbers.h"
#include "io/npy.h"
#include "io/table.h"
#include "models/gain/borrow.h"
#include "models/gain/gain_file.h"
#include "models/gain/gain_shape.h"
#include "models/gain/offset.h"
#include "models/gain/overlap.h"
#include "models/gain/protocol.h"
#include "models/gain/similarity.h"
#include "models/gain/stages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SECONDS_BETWEEN_CHECKPOINTS = 30 };

typedef struct {
    heed_network network;
    const task_set *set;
    json_t *recipe;
    size_t examples; /* that it trains on, if it runs all its epochs */
    size_t order;
} pending_fit;

typedef struct {
    output_folder *run;
    const heed_train_options *options;
    const run_relatives *relatives;
    feature_cache cache;
    task_set all_classes;
    pending_fit *pending;
    size_t pending_count;
    pending_work *left;
    network_head head;
    head_pass *passes;
    similarity_matrix *similarity;
    progress_meter meter;
} trainer;

/* Finding what to do */

static product product_of(const pending_fit *fit, const set_paths *paths) {
    if (fit->network == HEED_OFFSET)
        return (product){.record = paths->training_record.text, .recipe = fit->recipe};
    return (product){
        paths->training_record.text, {paths->gain.text, paths->curve.text}, fit->recipe};
}

static heed_status claim_fit(arena *owner, trainer *work, heed_network network, const task_set *set,
                             heed_error *error) {
    const heed_protocol *protocol = &work->options->protocol;
    pending_fit fit = {network, set, .order = work->pending_count};
    TRY(gain_recipe(owner, &work->cache, set, protocol, &fit.recipe, error));
    if (network != HEED_ATTENDED)
        TRY(baseline_recipe(owner, fit.recipe, network, &fit.recipe, error));

    SCOPED_ARENA(scratch);
    const set_paths paths = paths_of_network(network, set->name);
    const product wanted = product_of(&fit, &paths);
    json_t *done;
    TRY(product_claim_or_borrow(&scratch, work->run, work->relatives->lenders[network], &wanted,
                                &done, error));
    if (done)
        return HEED_OK;
    const size_t examples = count_examples(&work->cache, set, protocol->holdout).training;
    fit.examples = network == HEED_OFFSET ? examples : examples * protocol->epochs;
    work->pending[work->pending_count++] = fit;
    work->left->count[network]++;
    work->left->examples[network] += examples;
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
    const heed_train_options *options = work->options;
    set_list sets, merged;
    bool grown;
    const file_path listing = path_join(work->run->path, SETS_FILE);
    TRY(sets_read(owner, options->sets, options->sets_count, &sets, error));
    for (size_t i = 0; i < sets.count; i++)
        TRY(check_trainable(&work->cache, &sets.sets[i], options, error));
    TRY(merge_sets(owner, listing.text, &sets, &merged, &grown, error));

    work->pending = ARENA_NEW(owner, pending_fit, 2 * sets.count + 1);
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < sets.count; i++)
        TRY(claim_fit(owner, work, HEED_ATTENDED, &sets.sets[i], error));
    for (size_t i = 0; options->baselines & HEED_OFFSET_BASELINE && i < sets.count; i++)
        TRY(claim_fit(owner, work, HEED_OFFSET, &sets.sets[i], error));
    work->all_classes = contrasted_classes(&work->cache, &(task_set){0}, 0);
    stpcpy(work->all_classes.name, NETWORK_NAMES[HEED_ALL_CLASSES]);
    if (options->baselines & HEED_ALL_CLASSES_BASELINE)
        TRY(claim_fit(owner, work, HEED_ALL_CLASSES, &work->all_classes, error));
    return grown && work->run->policy != FOLDER_PREVIEW ? sets_write(&merged, listing.text, error)
                                                        : HEED_OK;
}

/* Training */

static heed_status write_curve(const char *path, const fitted_gain *fitted, heed_error *error) {
    SCOPED_ARENA(scratch);
    output_file *output;
    TRY(output_open(&scratch, path, &output, error));
    fputs("epoch,training_loss,holdout_loss\n", output->stream);
    for (size_t epoch = 0; epoch < fitted->epochs; epoch++) {
        fprintf(output->stream, "%zu", epoch + 1);
        table_write_number(output->stream, fitted->curve[epoch].training);
        table_write_number(output->stream, fitted->curve[epoch].holdout);
        fputc('\n', output->stream);
    }
    return output_commit(output, error);
}

static heed_status make_gain(arena *owner, const trainer *work, const fit_plan *plan,
                             const set_paths *paths, head_pass *pass, json_t **result,
                             heed_error *error) {
    const array_shape z = work->cache.shape;
    const char *run = work->run->path;
    fitted_gain fitted;
    float *full = ARENA_NEW(owner, float, shape_count(z));
    TRY(arena_check(owner, error));
    TRY(fit_gain(owner, plan, pass, &fitted, error));
    TRY(npy_save(path_join(run, paths->gain.text).text, "<f4",
                 parameter_shape(plan->protocol.shape, z), fitted.gain, error));
    TRY(write_curve(path_join(run, paths->curve.text).text, &fitted, error));

    gain_expand(plan->protocol.shape, z, fitted.gain, full);
    const double similarity =
        plan->set == &work->all_classes ? NAN : set_similarity(plan->set, work->similarity);
    /* json_real gives NULL for NaN, which becomes null. */
    return document_pack(owner, result, error, "{s:i, s:i, s:o?, s:s, s:s, s:O}", "epochs",
                         (int)fitted.epochs, "kept_epoch", (int)fitted.kept_epoch, "similarity",
                         json_real(similarity), "checksum", gain_checksum(full, z).text, "kernels",
                         work->head.kernels.vector->name, "cache", work->cache.description);
}

static heed_status make_offset(arena *owner, const fit_plan *plan, head_pass *pass, json_t **result,
                               heed_error *error) {
    float offset;
    TRY(fit_offset(plan, pass, &offset, error));
    return document_pack(owner, result, error, "{s:f}", "offset", (double)offset);
}

static heed_status train_one(void *state, size_t job, size_t lane, heed_error *error) {
    trainer *work = state;
    const pending_fit *fit = &work->pending[job];
    const set_paths paths = paths_of_network(fit->network, fit->set->name);
    const file_path checkpoint = path_join(work->run->path, paths.checkpoint.text);
    fit_plan plan = {.head = &work->head,
                     .cache = &work->cache,
                     .set = fit->set,
                     .protocol = work->options->protocol,
                     .checkpoint = checkpoint.text,
                     .seconds_between_checkpoints = SECONDS_BETWEEN_CHECKPOINTS,
                     .meter = &work->meter};
    if (fit->network == HEED_ALL_CLASSES)
        plan.protocol.intensity = 1;
    SCOPED_ARENA(scratch);
    json_t *result;
    TRY(document_checksum(fit->recipe, &plan.identity, error));
    TRY(fit->network == HEED_OFFSET
            ? make_offset(&scratch, &plan, &work->passes[lane], &result, error)
            : make_gain(&scratch, work, &plan, &paths, &work->passes[lane], &result, error));
    const product made = product_of(fit, &paths);
    TRY(product_finish(work->run, &made, result, error));
    unlink(checkpoint.text);
    return HEED_OK;
}

static int compare_largest_first(const void *first, const void *second) {
    const pending_fit *a = first, *b = second;
    return a->examples != b->examples ? COMPARE(b->examples, a->examples)
                                      : COMPARE(a->order, b->order);
}

/* A design has measured it already, which takes a pass over the cache. */
static heed_status find_similarity(trainer *work, heed_error *error) {
    bool wanted[HEED_CLASS_COUNT] = {0}, found;
    for (const pending_fit *fit = work->pending; fit < work->pending + work->pending_count; fit++)
        for (size_t label = 0; fit->network == HEED_ATTENDED && label < HEED_CLASS_COUNT; label++)
            wanted[label] |= fit->set->has[label];
    const char *design = work->relatives->design;
    TRY(design_similarity(design ? design : work->run->path, &work->cache, design != NULL,
                          work->similarity, &found, error));
    if (found || work->left->count[HEED_ATTENDED] == 0)
        return HEED_OK;
    return measure_similarity(&work->head, &work->cache, wanted, work->run->runtime,
                              work->similarity, error);
}

static heed_status train_pending(trainer *work, heed_error *error) {
    SCOPED_ARENA(scratch);
    const heed_runtime *runtime = work->run->runtime;
    weights_file weights;
    TRY(weights_open_for(&scratch, &work->cache, work->options->model, runtime, &weights, error));
    TRY(head_load(&scratch, &weights, HEAD_TRAINABLE, runtime, &work->head, error));
    work->similarity = ARENA_NEW(&scratch, similarity_matrix, 1);
    TRY(arena_check(&scratch, error));
    TRY(find_similarity(work, error));

    TRY(head_passes(&scratch, &work->head, lane_count(runtime, work->pending_count), &work->passes,
                    error));
    qsort(work->pending, work->pending_count, sizeof *work->pending, compare_largest_first);
    double examples = 0;
    for (size_t i = 0; i < work->pending_count; i++)
        examples += (double)work->pending[i].examples;
    work->meter = progress_start(runtime, "train", "examples", examples);
    work->meter.state.may_end_early = work->options->protocol.holdout > 0;
    TRY(jobs_run(runtime, work->pending_count, train_one, work, error));
    progress_finish(&work->meter);
    return HEED_OK;
}

heed_status train_into(output_folder *run, const heed_train_options *options,
                       const run_relatives *relatives, pending_work *pending, heed_error *error) {
    SCOPED_ARENA(scratch);
    trainer work = {.run = run, .options = options, .relatives = relatives, .left = pending};
    *pending = (pending_work){0};
    TRY(cache_open(&scratch, options->train, &work.cache, error));
    TRY(find_pending(&scratch, &work, error));
    if (work.pending_count == 0 || run->policy == FOLDER_PREVIEW)
        return HEED_OK;
    if (!relatives->design) /* which has looked for overlap itself */
        TRY(remember_images(run, &work.cache, error));
    return train_pending(&work, error);
}

heed_status heed_train(const heed_train_options *options, const heed_runtime *runtime,
                       heed_error *error) {
    heed_train_options given = *options;
    if (given.protocol.intensity == 0)
        given.protocol.intensity = 1;
    TRY(protocol_check(&given.protocol, error));
    if (given.baselines > HEED_BOTH_BASELINES)
        return FAIL(error, HEED_BAD_ARGUMENT, "baselines must be none, all-classes, offset or both");
    SCOPED_ARENA(scratch);
    output_folder run;
    pending_work pending;
    TRY(folder_open(&scratch, given.out, FOLDER_PROTECT, runtime, &run, error));
    return train_into(&run, &given, &(run_relatives){0}, &pending, error);
}
