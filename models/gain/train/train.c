/* heed_train: which gains and baselines need training. */
#include "engine/core/progress.h"
#include "io/store/reuse.h"
#include "models/gain/eval/overlap.h"
#include "models/gain/sets/similarity.h"
#include "models/gain/stages.h"
#include "models/gain/train/examples.h"
#include "models/gain/train/protocol.h"
#include "models/gain/train/trainer.h"

#include <math.h>
#include <string.h>

#define SIMILARITY_CHECKPOINT RECORDS_FOLDER "/train.similarity"

typedef struct {
    output_folder *run;
    const heed_train_options *options;
    const run_relatives *relatives;
    feature_cache cache;
    pending_fit *pending;
    size_t pending_count;
    pending_work *left;
    bool explained; /* that the protocol has changed */
} training_list;

static heed_status claim_fit(training_list *work, heed_network network, const task_set *set,
                             heed_error *error) {
    const heed_protocol *protocol = &work->options->protocol;
    SCOPED_ARENA(scratch);
    pending_fit fit = {network, *set, *protocol, .similarity = NAN, .difficulty = NAN};
    set_paths paths;
    product wanted;
    TRY(product_of_fit(&scratch, &work->cache, &fit, &paths, &wanted, error));
    json_t *done;
    TRY(explain_new_protocol(work->run, &wanted, &work->explained, error));
    TRY(product_claim_or_reuse(&scratch, work->run, work->relatives->sources[network], &wanted,
                               &done, error));
    if (done && work->run->policy != FOLDER_PREVIEW) /* a kill just after the record leaves it */
        file_remove(path_join(work->run->path, paths.checkpoint.text).text);
    if (done)
        return HEED_OK;
    const size_t examples = count_examples(&work->cache, set, protocol).training;
    fit.examples = network == HEED_OFFSET ? examples : examples * planned_epochs(protocol);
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

static heed_status find_pending(arena *owner, training_list *work, heed_error *error) {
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
        TRY(claim_fit(work, HEED_ATTENDED, &sets.sets[i], error));
    for (size_t i = 0; options->baselines & HEED_OFFSET_BASELINE && i < sets.count; i++)
        TRY(claim_fit(work, HEED_OFFSET, &sets.sets[i], error));
    task_set all_classes = classes_present(&work->cache);
    stpcpy(all_classes.name, NETWORK_NAMES[HEED_ALL_CLASSES]);
    if (options->baselines & HEED_ALL_CLASSES_BASELINE)
        TRY(claim_fit(work, HEED_ALL_CLASSES, &all_classes, error));
    return grown && work->run->policy != FOLDER_PREVIEW ? sets_write(&merged, listing.text, error)
                                                        : HEED_OK;
}

static double set_training_error(const training_list *work, const task_set *set,
                                 const class_measures *measures) {
    double sum = 0;
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        if (set->has[label])
            sum += training_error(measures, &work->cache, label, work->options->protocol.answers);
    return sum / (double)set_size(set);
}

/* They take a pass over the cache, unless a design has made it already. */
static heed_status find_properties(training_list *work, const network_head *head,
                                   heed_error *error) {
    SCOPED_ARENA(scratch);
    class_measures *measures = ARENA_NEW(&scratch, class_measures, 1);
    TRY(arena_check(&scratch, error));
    bool wanted[HEED_CLASS_COUNT] = {0}, found;
    pending_fit *end = work->pending + work->pending_count;
    for (const pending_fit *fit = work->pending; fit < end; fit++)
        for (size_t label = 0; fit->network == HEED_ATTENDED && label < HEED_CLASS_COUNT; label++)
            wanted[label] |= fit->set.has[label];
    const char *design = work->relatives->design;
    TRY(design_measures(design ? design : work->run->path, &work->cache, design != NULL, measures,
                        &found, error));
    if (!found && work->left->count[HEED_ATTENDED] > 0)
        TRY(measure_classes(head, &work->cache, wanted,
                            path_join(work->run->path, SIMILARITY_CHECKPOINT).text, measures,
                            error));
    for (pending_fit *fit = work->pending; fit < end; fit++)
        if (fit->network == HEED_ATTENDED) {
            fit->similarity = set_similarity(&fit->set, &measures->similarity);
            if (fit->protocol.kind == HEED_CONVERGED)
                fit->difficulty = set_training_error(work, &fit->set, measures);
        }
    return HEED_OK;
}

/* From the records, since other ranks may have made them. */
static heed_status report_convergence(const training_list *work, heed_error *error) {
    enum { MOST_NAMED = 10 };
    const heed_runtime *runtime = work->run->runtime;
    size_t gains = 0, unconverged = 0;
    for (const pending_fit *fit = work->pending; fit < work->pending + work->pending_count; fit++) {
        SCOPED_ARENA(scratch);
        json_t *recipe, *result;
        if (fit->network == HEED_OFFSET)
            continue;
        TRY(record_find(&scratch, work->run->path,
                        paths_of_network(fit->network, fit->set.name).training_record.text, &recipe,
                        &result, error));
        gains++;
        if (!gain_converged(result) && ++unconverged <= MOST_NAMED)
            notify(runtime, "the gain for '%s' has not converged: %s", fit->set.name,
                   fit->protocol.holdout > 0 ? "it reached the cap on epochs first"
                                             : "without a hold-out, nothing shows when to stop");
    }
    if (gains > 0)
        notify(runtime, "%zu of %zu gains converged", gains - unconverged, gains);
    return HEED_OK;
}

static heed_status train_pending(training_list *work, heed_error *error) {
    SCOPED_ARENA(scratch);
    const heed_runtime *runtime = work->run->runtime;
    weights_file weights;
    network_head head;
    TRY(weights_open_for(&scratch, &work->cache, work->options->model, runtime, &weights, error));
    TRY(head_load(&scratch, &weights, HEAD_TRAINABLE, runtime, &head, error));
    TRY(find_properties(work, &head, error));
    TRY(train_fits(work->run, &work->cache, &head, work->pending, work->pending_count, error));
    return report_convergence(work, error);
}

heed_status train_into(output_folder *run, const heed_train_options *options,
                       const run_relatives *relatives, pending_work *pending, heed_error *error) {
    SCOPED_ARENA(scratch);
    training_list work = {.run = run,
                          .options = options,
                          .relatives = relatives,
                          .left = pending,
                          .explained = relatives->design != NULL};
    *pending = (pending_work){0};
    TRY(cache_open(&scratch, options->train, &work.cache, error));
    TRY(find_pending(&scratch, &work, error));
    if (run->policy == FOLDER_PREVIEW)
        return HEED_OK;
    TRY(remember_training(run, &work.cache, error));
    if (work.pending_count > 0)
        TRY(train_pending(&work, error));
    file_remove(path_join(run->path, SIMILARITY_CHECKPOINT).text);
    return HEED_OK;
}

heed_status heed_train(const heed_train_options *options, const heed_runtime *runtime,
                       heed_error *error) {
    heed_train_options given = *options;
    if (given.protocol.intensity == 0)
        given.protocol.intensity = 1;
    TRY(protocol_check(&given.protocol, error));
    given.protocol = protocol_resolve(given.protocol);
    if (given.baselines > HEED_BOTH_BASELINES)
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "baselines must be none, all-classes, offset or both");
    SCOPED_ARENA(scratch);
    output_folder run;
    pending_work pending;
    TRY(folder_open(&scratch, given.out, FOLDER_PROTECT, runtime, &run, error));
    return train_into(&run, &given, &(run_relatives){0}, &pending, error);
}
