/* heed_evaluate: which gains need scoring, and the record of what the results rest on. */
#include "engine/progress.h"
#include "io/checksum.h"
#include "models/gain/gain_file.h"
#include "models/gain/stages.h"
#include "models/gain/tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Scores that are still to compute, for a gain or for the base network. */
typedef struct {
    product record;
    class_scores *scores;
} pending_scores;

typedef struct {
    arena *memory;
    output_folder *out;
    const heed_evaluate_options *options;
    feature_cache val;
    set_list sets;
    class_scores base;
    scored_set *scored;
    pending_scores *pending;
    const float **pending_gains;
    size_t pending_count;
    json_t *gains;     /* [name, group, checksum] for each set */
    json_t *trainings; /* each distinct way in which the gains were trained */
} evaluator;

/* Takes the scores from their record if they are there, or else lists them as pending. */
static heed_status claim_scores(evaluator *work, const char *record, const float *gain,
                                const char *gain_checksum, class_scores *scores,
                                heed_error *error) {
    product wanted = {.record = arena_printf(work->memory, "%s", record)};
    json_t *done, *counts;
    TRY(arena_check(work->memory, error));
    TRY(document_pack(work->memory, &wanted.recipe, error, "{s:s, s:s?}", "validation cache",
                      work->val.checksum, "gain", gain_checksum));
    TRY(product_claim(work->memory, work->out, &wanted, &done, error));
    if (!done) {
        work->pending_gains[work->pending_count] = gain;
        work->pending[work->pending_count++] = (pending_scores){wanted, scores};
        return HEED_OK;
    }
    TRY(document_unpack(done, record, error, "{s:o}", "correct", &counts));
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        scores->correct[label] = (uint32_t)json_integer_value(json_array_get(counts, label));
    return HEED_OK;
}

static heed_status note_training(evaluator *work, json_t *recipe, json_t *result,
                                 heed_error *error) {
    json_t *training = json_copy(recipe), *known;
    TRY(arena_adopt(work->memory, training, document_release, error));
    json_object_del(training, "classes");
    json_object_set(training, "kernels", json_object_get(result, "kernels"));
    json_object_set(training, "cache", json_object_get(result, "cache"));
    size_t index;
    json_array_foreach (work->trainings, index, known)
        if (json_equal(known, training))
            return HEED_OK;
    return document_append(work->trainings, json_incref(training), error);
}

/* A gain without a record came from elsewhere, such as the authors' repository. */
static heed_status read_training(evaluator *work, const set_paths *paths, const char *gain_checksum,
                                 scored_set *scored, heed_error *error) {
    const file_path path = path_join(work->options->run, paths->training_record.text);
    json_t *recipe, *result, *similarity;
    scored->similarity = scored->epochs = NAN;
    if (!path_exists(path.text))
        return HEED_OK;
    TRY(record_read(work->memory, path.text, &recipe, &result, error));
    if (!result)
        return FAIL(error, HEED_BAD_INPUT, "%s: set '%s' is unfinished; run 'heed train' again",
                    path.text, scored->set->name);

    feature_origin origin = {0};
    const char *classes, *cache, *recorded;
    TRY(document_unpack(recipe, path.text, error, "{s:s, s:s}", "classes", &classes, "cache",
                        &cache));
    TRY(document_unpack(result, path.text, error, "{s:F, s:o, s:s, s:{s:s, s:s, s:s, s?s}}",
                        "epochs", &scored->epochs, "similarity", &similarity, "checksum", &recorded,
                        "cache", "model", &origin.model, "weights", &origin.weights, "resize",
                        &origin.resize, "place", &origin.place));
    const file_path gain = path_join(work->options->run, paths->gain.text);
    if (strcmp(recorded, gain_checksum) != 0)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: damaged, or changed since it was trained; if that is meant, remove %s",
                    gain.text, path.text);
    if (strcmp(classes, set_class_ids(scored->set).text) != 0)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: was trained on other classes than " SETS_FILE " lists", gain.text);
    TRY(cache_check_origin(&work->val, origin, gain.text, error));
    TRY(check_kept_apart(&work->val, cache, error));
    scored->similarity = json_is_real(similarity) ? json_real_value(similarity) : NAN;
    return note_training(work, recipe, result, error);
}

static heed_status check_coverage(const evaluator *work, const task_set *set, heed_error *error) {
    size_t covered = 0;
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        covered += set->has[label] && cache_class_size(&work->val, label) > 0;
    if (covered == 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: has no images of any class of set '%s'",
                    work->val.path, set->name);
    if (covered < set_size(set))
        notify(work->out->runtime, "%s: has images of only %zu of the %zu classes of set '%s'",
               work->val.path, covered, set_size(set), set->name);
    return HEED_OK;
}

static heed_status load_set(evaluator *work, scored_set *scored, float *gain, checksum_text *sum,
                            heed_error *error) {
    const task_set *set = scored->set;
    const set_paths paths = paths_of_set(set->name);
    const file_path path = path_join(work->options->run, paths.gain.text);
    if (!path_exists(path.text))
        return FAIL(error, HEED_BAD_INPUT, "%s: missing; run 'heed train' to finish set '%s'",
                    path.text, set->name);
    TRY(gain_read(path.text, work->val.shape, gain, error));
    *sum = checksum_format(checksum(gain, shape_count(work->val.shape) * sizeof *gain, 0));
    TRY(read_training(work, &paths, sum->text, scored, error));
    TRY(check_coverage(work, set, error));
    return document_append(
        work->gains, json_pack("[ssss]", set->name, set->group, set_class_ids(set).text, sum->text),
        error);
}

static heed_status find_pending(evaluator *work, heed_error *error) {
    const size_t count = work->sets.count;
    const size_t features = shape_count(work->val.shape);
    float *gains = ARENA_NEW(work->memory, float, count *features);
    checksum_text *sums = ARENA_NEW(work->memory, checksum_text, count);
    work->scored = ARENA_NEW(work->memory, scored_set, count);
    work->pending = ARENA_NEW(work->memory, pending_scores, count + 1);
    work->pending_gains = ARENA_NEW(work->memory, const float *, count + 1);
    TRY(arena_check(work->memory, error));
    TRY(document_pack(work->memory, &work->gains, error, "[]"));
    TRY(document_pack(work->memory, &work->trainings, error, "[]"));
    for (size_t i = 0; i < count; i++) {
        work->scored[i].set = &work->sets.sets[i];
        TRY(load_set(work, &work->scored[i], gains + i * features, &sums[i], error));
    }

    /* The base network's record ties the folder to one validation cache. Beyond that, results
     * follow the gains as sets are added or trained again, and the earlier ones move aside. */
    TRY(claim_scores(work, RECORDS_FOLDER "/base.json", NULL, NULL, &work->base, error));
    if (work->out->policy == FOLDER_PROTECT)
        work->out->policy = FOLDER_SUPERSEDE;
    for (size_t i = 0; i < count; i++)
        TRY(claim_scores(work, paths_of_set(work->sets.sets[i].name).score_record.text,
                         gains + i * features, sums[i].text, &work->scored[i].scores, error));
    return HEED_OK;
}

static heed_status save_scores(const evaluator *work, const pending_scores *item,
                               heed_error *error) {
    SCOPED_ARENA(scratch);
    json_t *result;
    TRY(document_pack(&scratch, &result, error, "{s:[]}", "correct"));
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        TRY(document_append(json_object_get(result, "correct"),
                            json_integer(item->scores->correct[label]), error));
    return product_finish(work->out, &item->record, result, error);
}

static heed_status score_pending(evaluator *work, heed_error *error) {
    SCOPED_ARENA(scratch);
    const heed_runtime *runtime = work->out->runtime;
    weights_file weights;
    network_head head;
    class_scores *scores = ARENA_NEW(&scratch, class_scores, work->pending_count);
    TRY(weights_open_for(&scratch, &work->val, work->options->model, runtime, &weights, error));
    TRY(head_load(&scratch, &weights, HEAD_FORWARD_ONLY, runtime, &head, error));
    TRY(score_gains(&head, &work->val, work->pending_gains, work->pending_count, runtime, scores,
                    error));
    for (size_t i = 0; i < work->pending_count; i++) {
        *work->pending[i].scores = scores[i];
        TRY(save_scores(work, &work->pending[i], error));
    }
    return HEED_OK;
}

static heed_status publish(evaluator *work, heed_error *error) {
    product tables = {.record = RESULTS_RECORD, .files = {RESULTS_FILE, CLASS_RESULTS_FILE}};
    uint64_t gains_sum;
    json_t *done, *result;
    TRY(document_checksum(work->gains, &gains_sum, error));
    TRY(document_pack(work->memory, &tables.recipe, error, "{s:s, s:O, s:O}", "gains",
                      checksum_format(gains_sum).text, "training", work->trainings, "validation",
                      work->val.description));
    TRY(product_claim(work->memory, work->out, &tables, &done, error));
    if (done)
        return HEED_OK;
    TRY(write_tables(work->out->path, &work->val, &work->base, work->scored, work->sets.count,
                     error));

    char run[PATH_MAX] = "."; /* from the results, for the report to find the gains */
    if (strcmp(work->out->path, work->options->run) != 0 && !realpath(work->options->run, run))
        return FAIL_ERRNO(error, work->options->run, "open");
    TRY(document_pack(work->memory, &result, error, "{s:s, s:s}", "run", run, "heed",
                      HEED_VERSION));
    return product_finish(work->out, &tables, result, error);
}

heed_status evaluate_into(output_folder *out, const heed_evaluate_options *options,
                          pending_work *pending, heed_error *error) {
    SCOPED_ARENA(scratch);
    evaluator work = {.memory = &scratch, .out = out, .options = options};
    const file_path listing = path_join(options->run, SETS_FILE);
    TRY(sets_read(&scratch, (const char *[]){listing.text}, 1, &work.sets, error));
    TRY(cache_open(&scratch, options->val, &work.val, error));
    TRY(find_pending(&work, error));
    *pending = (pending_work){work.pending_count, work.pending_count * work.val.summary.images};
    if (out->policy == FOLDER_PREVIEW)
        return HEED_OK;
    if (work.pending_count > 0)
        TRY(score_pending(&work, error));
    return publish(&work, error);
}

heed_status heed_evaluate(const heed_evaluate_options *options, const heed_runtime *runtime,
                          heed_error *error) {
    if (!options->run)
        return FAIL(error, HEED_BAD_ARGUMENT, "no run was given");
    if (!path_exists(path_join(options->run, SETS_FILE).text))
        return FAIL(error, HEED_BAD_INPUT, "%s: not a run: it has no " SETS_FILE, options->run);
    SCOPED_ARENA(scratch);
    output_folder out;
    pending_work pending;
    TRY(folder_open(&scratch, options->out ? options->out : options->run, FOLDER_PROTECT, runtime,
                    &out, error));
    return evaluate_into(&out, options, &pending, error);
}
