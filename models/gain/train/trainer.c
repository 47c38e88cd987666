#include "models/gain/train/trainer.h"

#include "engine/core/numbers.h"
#include "engine/sched/jobs.h"
#include "io/formats/npy.h"
#include "io/formats/table.h"
#include "models/assist.h"
#include "models/gain/gain_shape.h"
#include "models/gain/shared_head.h"
#include "models/gain/train/offset.h"
#include "models/gain/train/optimizer.h"
#include "models/gain/train/protocol.h"

#include <stdlib.h>
#include <string.h>

enum { SECONDS_BETWEEN_CHECKPOINTS = 30 };

typedef struct {
    output_folder run;
    const feature_cache *cache;
    const network_head *head;
    const pending_fit *fits;
    size_t count;
    head_pass *passes;
    progress_meter meter;
} trainer;

heed_status product_of_fit(arena *owner, const feature_cache *cache, const pending_fit *fit,
                           set_paths *paths, product *made, heed_error *error) {
    *paths = paths_of_network(fit->network, fit->set.name);
    *made = (product){
        paths->training_record.text, {paths->gain.text, paths->curve.text}, .summed = true};
    if (fit->network == HEED_OFFSET) /* one number, which its record holds */
        made->files[0] = NULL;
    TRY(gain_recipe(owner, cache, &fit->set, &fit->protocol, &made->recipe, error));
    if (fit->network == HEED_ATTENDED)
        return HEED_OK;
    return baseline_recipe(owner, made->recipe, fit->network, &made->recipe, error);
}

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
                             const pending_fit *fit, const set_paths *paths, head_pass *pass,
                             json_t **result, heed_error *error) {
    const array_shape z = work->cache->shape;
    const char *run = work->run.path;
    fitted_gain fitted;
    float *full = ARENA_NEW(owner, float, shape_count(z));
    TRY(arena_check(owner, error));
    TRY(fit_gain(owner, plan, pass, &fitted, error));
    TRY(npy_save(path_join(run, paths->gain.text).text, "<f4",
                 parameter_shape(plan->protocol.shape, z), fitted.gain, error));
    TRY(write_curve(path_join(run, paths->curve.text).text, &fitted, error));

    gain_expand(plan->protocol.shape, z, fitted.gain, full);
    /* json_real gives NULL for NaN, which becomes null. */
    return json_doc_pack(owner, result, error, "{s:i, s:i, s:b, s:o?, s:o*, s:s, s:s, s:O}",
                         "epochs", (int)fitted.epochs, "kept_epoch", (int)fitted.kept_epoch,
                         "converged", fitted.converged, "similarity", json_real(fit->similarity),
                         "difficulty", json_real(fit->difficulty), "checksum",
                         gain_checksum(full, z).text, "kernels", work->head->kernels.vector->name,
                         "cache", work->cache->description);
}

/* A record that does not say is of the paper's protocol, whose rule the epochs show. */
bool gain_converged(const json_t *result) {
    const json_t *stated = json_object_get(result, "converged");
    const stop_rule rule = {.epochs = (size_t)json_integer_value(json_object_get(result, "epochs")),
                            .best_epoch =
                                (size_t)json_integer_value(json_object_get(result, "kept_epoch"))};
    return stated ? json_is_true(stated) : stop_rule_fired(&rule);
}

static heed_status make_offset(arena *owner, const fit_plan *plan, head_pass *pass, json_t **result,
                               heed_error *error) {
    float offset;
    TRY(fit_offset(plan, pass, &offset, error));
    return json_doc_pack(owner, result, error, "{s:f}", "offset", (double)offset);
}

static heed_status train_one(void *state, size_t job, size_t worker, heed_error *error) {
    SCOPED_ARENA(scratch);
    trainer *work = state;
    const pending_fit *fit = &work->fits[job];
    set_paths paths;
    product made;
    TRY(product_of_fit(&scratch, work->cache, fit, &paths, &made, error));
    const file_path checkpoint = path_join(work->run.path, paths.checkpoint.text);
    const task_set present = classes_present(work->cache);
    fit_plan plan = {.head = work->head,
                     .cache = work->cache,
                     .set = &fit->set,
                     .protocol = fit->protocol,
                     .checkpoint = checkpoint.text,
                     .seconds_between_checkpoints = SECONDS_BETWEEN_CHECKPOINTS,
                     .meter = &work->meter,
                     .answers =
                         restricts_answers(&fit->protocol, work->cache) ? present.has : NULL};
    if (fit->network == HEED_ALL_CLASSES)
        plan.protocol.intensity = 1;
    head_pass *pass = &work->passes[worker];
    json_t *result;
    TRY(json_doc_checksum(made.recipe, &plan.identity, error));
    TRY(fit->network == HEED_OFFSET
            ? make_offset(&scratch, &plan, pass, &result, error)
            : make_gain(&scratch, work, &plan, fit, &paths, pass, &result, error));
    TRY(product_finish(&work->run, &made, result, error));
    file_remove(checkpoint.text);
    return HEED_OK;
}

static heed_status take_share(trainer work, heed_error *error) {
    SCOPED_ARENA(scratch);
    const heed_runtime *runtime = work.run.runtime;
    RANKS_PASS(runtime, work.count);
    TRY(ranks_pass_array(&scratch, runtime, &work.fits, work.count * sizeof *work.fits, error));
    TRY(ranks_pass_text(&scratch, runtime, &work.run.path, error));
    TRY(pass_head(&scratch, runtime, &work.cache, &work.head, error));
    TRY(head_passes(&scratch, work.head, worker_count(runtime, work.count), &work.passes, error));

    double examples = 0;
    for (size_t i = 0; i < work.count; i++)
        examples += (double)work.fits[i].examples;
    work.meter = progress_start(runtime, "train", "examples", examples);
    work.meter.state.may_end_early =
        planned_epochs(&work.fits->protocol) > typical_epochs(&work.fits->protocol);
    TRY(jobs_share(&work.meter, work.count, train_one, &work, error));
    progress_finish(&work.meter);
    ranks_dismiss(runtime);
    return HEED_OK;
}

static int compare_largest_first(const void *first, const void *second) {
    const pending_fit *a = first, *b = second;
    return a->examples != b->examples ? COMPARE(b->examples, a->examples)
                                      : strcmp(a->set.name, b->set.name);
}

heed_status train_fits(const output_folder *run, const feature_cache *cache,
                       const network_head *head, pending_fit *fits, size_t count,
                       heed_error *error) {
    qsort(fits, count, sizeof *fits, compare_largest_first);
    TRY(ranks_begin_stage(run->runtime, SHARE_TRAINING, error));
    return take_share((trainer){*run, cache, head, fits, count}, error);
}

heed_status assist_training(const heed_runtime *runtime, heed_error *error) {
    return take_share((trainer){.run.runtime = runtime}, error);
}
