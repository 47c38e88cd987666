/* heed_design: measures the classes, gets the sets, and records what they span. */
#include "engine/core/progress.h"
#include "io/formats/npy.h"
#include "io/formats/table.h"
#include "io/fs/checksum.h"
#include "io/store/reuse.h"
#include "models/gain/eval/overlap.h"
#include "models/gain/eval/results.h"
#include "models/gain/eval/score_record.h"
#include "models/gain/sets/search.h"
#include "models/gain/stages.h"
#include "models/gain/train/protocol.h"

#include <math.h>
#include <string.h>

#define CHECKPOINT "records/design.similarity"
#define CLASSES_FILE "classes.csv"
#define SIMILARITY_FILE "similarity.npy"

const char *const heed_design_names[] = {"separate", COVARYING_GROUP, NULL};

static const double WIDEST_HELD_SPAN = 0.02;

/* Twenty times chance, and far below any sound use of a trained network. */
static const double LEAST_ACCURACY = 0.02;

/* The keys of the record's result. */
static const char CORRECT[] = "training images correct";
static const char CORRECT_AMONG_PRESENT[] = "training images correct among those present";

typedef struct {
    const heed_design_options *options;
    const heed_runtime *runtime;
    heed_protocol protocol; /* its kind and answers */
    feature_cache train, val;
    scored_images scored;
    bool present[HEED_CLASS_COUNT]; /* in both caches */
    class_pool pool;
    class_measures *measures;
    uint32_t val_correct[HEED_CLASS_COUNT];
    set_list sets;
} designer;

static heed_status find_classes(designer *work, heed_error *error) {
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++) {
        const bool trained = cache_class_size(&work->train, label) > 0;
        work->present[label] = trained && work->scored.class_size[label] > 0;
        if (work->present[label])
            work->pool.labels[work->pool.count++] = (uint16_t)label;
        for (size_t i = 0; i < work->sets.count; i++)
            if (work->sets.sets[i].has[label] && !work->present[label])
                return FAIL(error, HEED_BAD_INPUT,
                            "%s: has no images of %s (%s), which set '%s' needs",
                            trained ? work->val.path : work->train.path, heed_class_id(label),
                            heed_class_names(label), work->sets.sets[i].name);
    }
    return work->sets.count > 0
               ? HEED_OK
               : check_pool_size(work->pool.count, work->train.path, work->val.path, error);
}

/* `correct` is by class, over all outputs. */
static heed_status check_accuracy(const designer *work, const char *path, const uint32_t *correct,
                                  size_t images, heed_error *error) {
    size_t total = 0;
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        total += correct[label];
    if (work->options->allow_chance || (double)total >= LEAST_ACCURACY * (double)images)
        return HEED_OK;
    return FAIL(error, HEED_BAD_INPUT,
                "%s: the network gets only %zu of %zu images right, under %g%%. Either the labels "
                "are not ImageNet's (a subset numbered anew, or classes in another order), or the "
                "weights expect other pixels (BGR, or 0 to 255). For a deliberate control, set "
                "allow_chance = yes",
                path, total, images, 100 * LEAST_ACCURACY);
}

enum { OVER_ALL_OUTPUTS, OVER_THE_ANSWERS, BASE_VIEWS };

static heed_status keep_base(void *state, size_t view, const class_scores *scores,
                             heed_error *error) {
    designer *work = state;
    if (view == OVER_ALL_OUTPUTS)
        return check_accuracy(work, work->val.path, scores->counts[TOP_1],
                              work->val.summary.images - work->scored.left_out_count, error);
    memcpy(work->val_correct, scores->counts[TOP_1], sizeof work->val_correct);
    return HEED_OK;
}

static heed_status score_base(designer *work, const network_head *head, heed_error *error) {
    bool answers[HEED_CLASS_COUNT];
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        answers[label] =
            work->protocol.answers == HEED_ALL_ANSWERS ||
            cache_class_size(&work->train, label) + cache_class_size(&work->val, label) > 0;
    const network_view views[BASE_VIEWS] = {[OVER_THE_ANSWERS] = {.answers = answers}};
    const scoring_order order = {views, BASE_VIEWS, work->scored.left_out, keep_base, work};
    return score_views(head, &work->val, order, work->runtime, error);
}

static double validation_accuracy(const designer *work, size_t label) {
    return work->val_correct[label] / (double)work->scored.class_size[label];
}

static heed_status measure_pool(designer *work, const char *folder, heed_error *error) {
    SCOPED_ARENA(scratch);
    weights_file weights;
    network_head head;
    report_left_out(&work->scored, work->runtime);
    TRY(weights_open_for(&scratch, &work->train, work->options->model, work->runtime, &weights,
                         error));
    TRY(head_load(&scratch, &weights, HEAD_FORWARD_ONLY, work->runtime, &head, error));
    TRY(score_base(work, &head, error));
    TRY(measure_classes(&head, &work->train, work->present, path_join(folder, CHECKPOINT).text,
                        work->measures, error));
    work->pool.similarity = &work->measures->similarity;
    size_t training_images = 0;
    for (size_t i = 0; i < work->pool.count; i++) {
        const size_t label = work->pool.labels[i];
        training_images += cache_class_size(&work->train, label);
        work->pool.difficulty[label] =
            work->protocol.kind == HEED_PAPER
                ? 1 - validation_accuracy(work, label)
                : training_error(work->measures, &work->train, label, work->protocol.answers);
    }
    return check_accuracy(work, work->train.path, work->measures->correct, training_images, error);
}

static heed_status check_variety(const designer *work, heed_error *error) {
    const class_pool *pool = &work->pool;
    const double first = pool->difficulty[pool->labels[0]];
    for (size_t i = 1; i < pool->count; i++)
        if (pool->difficulty[pool->labels[i]] != first)
            return HEED_OK;
    return FAIL(error, HEED_BAD_INPUT,
                "%s: every class has the same accuracy, %g, so difficulty cannot vary; a design "
                "needs more images",
                work->protocol.kind == HEED_PAPER ? work->val.path : work->train.path, 1 - first);
}

static heed_status write_classes(const designer *work, const char *folder, heed_error *error) {
    SCOPED_ARENA(scratch);
    const class_pool *pool = &work->pool;
    float *matrix = ARENA_NEW(&scratch, float, pool->count * pool->count);
    output_file *output;
    TRY(output_open(&scratch, path_join(folder, CLASSES_FILE).text, &output, error));
    TRY(arena_check(&scratch, error));
    fputs("class,name,training_images,images,correct,accuracy,difficulty\n", output->stream);
    for (size_t row = 0; row < pool->count; row++) {
        const size_t label = pool->labels[row];
        fprintf(output->stream, "%s,", heed_class_id(label));
        table_write_text(output->stream, heed_class_names(label));
        fprintf(output->stream, ",%zu,%zu,%u", cache_class_size(&work->train, label),
                work->scored.class_size[label], work->val_correct[label]);
        table_write_number(output->stream, validation_accuracy(work, label));
        table_write_number(output->stream, pool->difficulty[label]);
        fputc('\n', output->stream);
        for (size_t column = 0; column < pool->count; column++)
            matrix[row * pool->count + column] = pool->similarity->at[label][pool->labels[column]];
    }
    TRY(output_commit(output, error));
    return npy_save(path_join(folder, SIMILARITY_FILE).text, "<f4", SHAPE(pool->count, pool->count),
                    matrix, error);
}

heed_status design_measures(const char *folder, const feature_cache *train, bool same_images,
                            class_measures *measures, bool *found, heed_error *error) {
    SCOPED_ARENA(scratch);
    const file_path path = path_join(folder, SIMILARITY_FILE);
    json_t *recipe, *result;
    *found = false;
    TRY(record_find(&scratch, folder, DESIGN_RECORD, &recipe, &result, error));
    if (!result || !path_exists(path.text) ||
        !counts_from_json(result, CORRECT, measures->correct, HEED_CLASS_COUNT) ||
        !counts_from_json(result, CORRECT_AMONG_PRESENT, measures->correct_among_present,
                          HEED_CLASS_COUNT))
        return HEED_OK;
    const value_text cache = json_doc_describe(json_object_get(recipe, "training cache"));
    const value_text recorded = json_doc_describe(json_object_get(result, "similarity"));
    checksum_text sum;
    TRY(checksum_file(path.text, &sum, error));
    if (strcmp(recorded.text, sum.text) != 0 ||
        !(same_images || strcmp(cache.text, train->checksum) == 0))
        return HEED_OK;

    npy_array matrix;
    TRY(npy_open(&scratch, path.text, &matrix, error));
    *found = shape_count(matrix.shape) == train->summary.classes * train->summary.classes;
    size_t next = 0;
    for (size_t a = 0; *found && a < HEED_CLASS_COUNT; a++)
        for (size_t b = 0; cache_class_size(train, a) > 0 && b < HEED_CLASS_COUNT; b++)
            if (cache_class_size(train, b) > 0)
                measures->similarity.at[a][b] = (float)npy_value(&matrix, next++);
    return HEED_OK;
}

/* The record lists each set as [group, difficulty, size, similarity]. */
static heed_status describe_sets(arena *owner, const designer *work, const char *folder,
                                 json_t **result, heed_error *error) {
    checksum_text sum;
    TRY(checksum_file(path_join(folder, SIMILARITY_FILE).text, &sum, error));
    TRY(json_doc_pack(owner, result, error, "{s:s, s:[]}", "similarity", sum.text, "sets"));
    TRY(counts_to_json(*result, CORRECT, work->measures->correct, HEED_CLASS_COUNT, error));
    TRY(counts_to_json(*result, CORRECT_AMONG_PRESENT, work->measures->correct_among_present,
                       HEED_CLASS_COUNT, error));
    for (const task_set *set = work->sets.sets; set < work->sets.sets + work->sets.count; set++)
        TRY(json_doc_append(json_object_get(*result, "sets"),
                            json_pack("[sfio?]", set->group, set_difficulty(set, &work->pool),
                                      (int)set_size(set),
                                      json_real(set_similarity(set, work->pool.similarity))),
                            error));
    return HEED_OK;
}

static void find_ranges(const json_t *result, heed_group_range ranges[HEED_GROUP_COUNT]) {
    for (size_t group = 0; group < HEED_GROUP_COUNT; group++)
        ranges[group] = (heed_group_range){0, {NAN, NAN, NAN}, {NAN, NAN, NAN}};
    size_t index;
    json_t *set;
    json_array_foreach (json_object_get(result, "sets"), index, set) {
        heed_group_range *range =
            &ranges[group_property(json_doc_describe(json_array_get(set, 0)).text)];
        range->sets++;
        for (heed_property property = 0; property < HEED_PROPERTY_COUNT; property++) {
            const json_t *cell = json_array_get(set, 1 + property);
            const double value = json_is_number(cell) ? json_number_value(cell) : NAN;
            range->lowest[property] = fmin(range->lowest[property], value);
            range->highest[property] = fmax(range->highest[property], value);
        }
    }
}

static void report_loose_holds(const heed_runtime *runtime, const heed_group_range *ranges) {
    for (heed_property varied = 0; varied < HEED_PROPERTY_COUNT; varied++)
        for (heed_property held = 0; held < HEED_PROPERTY_COUNT; held++) {
            const double span = ranges[varied].highest[held] - ranges[varied].lowest[held];
            if (held != varied && held != HEED_SIZE && span > WIDEST_HELD_SPAN)
                notify(runtime, "the %s sets span %.3f in %s, which should be held within %g",
                       heed_property_names[varied], span, heed_property_names[held],
                       WIDEST_HELD_SPAN);
        }
}

static heed_status make_design(arena *owner, designer *work, const char *folder, json_t **result,
                               heed_error *error) {
    work->measures = ARENA_NEW(owner, class_measures, 1);
    TRY(arena_check(owner, error));
    TRY(measure_pool(work, folder, error));
    if (work->sets.count == 0) {
        TRY(check_variety(work, error));
        TRY((work->options->kind == HEED_COVARYING ? search_covarying_sets : search_sets)(
            &work->pool, work->options->seed, work->runtime, &work->sets, error));
    }
    TRY(write_classes(work, folder, error));
    TRY(sets_write(&work->sets, path_join(folder, SETS_FILE).text, error));
    return describe_sets(owner, work, folder, result, error);
}

static heed_status write_recipe(arena *owner, const designer *work, json_t **recipe,
                                heed_error *error) {
    const set_list *given = &work->sets;
    const heed_design_kind kind = work->options->kind;
    const checksum_text sum =
        checksum_format(checksum(given->sets, given->count * sizeof(task_set), 0));
    return json_doc_pack(owner, recipe, error, "{s:s, s:s, s:s, s:I, s:s*, s:s*, s:s*, s:s*}",
                         "training cache", work->train.checksum, "validation cache",
                         work->val.checksum, "sets", given->count ? sum.text : "searched", "seed",
                         given->count ? 0 : (json_int_t)work->options->seed, "design",
                         kind == HEED_SEPARATE ? NULL : heed_design_names[kind], "protocol",
                         protocol_in_recipe(&work->protocol), "answers",
                         answers_in_recipe(&work->protocol, &work->train), "weights",
                         weights_in_recipe(&work->protocol, &work->train));
}

heed_status design_check(const heed_design_options *options, heed_error *error) {
    if (options->kind > HEED_COVARYING)
        return FAIL(error, HEED_BAD_ARGUMENT, "design must be separate or covarying");
    if (options->kind == HEED_COVARYING && options->sets_count > 0)
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "a covarying design searches for its sets, so it cannot be given any; for a "
                    "regression on your own sets, name their group " COVARYING_GROUP);
    return choices_check(options->protocol, options->answers, error);
}

heed_status design_into(output_folder *run, const heed_design_options *options,
                        heed_group_range ranges[HEED_GROUP_COUNT], bool *was_current,
                        heed_error *error) {
    SCOPED_ARENA(scratch);
    designer work = {.options = options,
                     .runtime = run->runtime,
                     .protocol = protocol_resolve(
                         (heed_protocol){.kind = options->protocol, .answers = options->answers})};
    TRY(cache_open(&scratch, options->train, &work.train, error));
    TRY(cache_open(&scratch, options->val, &work.val, error));
    TRY(cache_check_origin(&work.val, work.train.origin, work.train.path, error));
    TRY(scored_images_open(&scratch, &work.val, &work.scored, error));
    TRY(leave_out_cache(&work.scored, &work.train, error));
    TRY(options->sets_count
            ? sets_read(&scratch, options->sets, options->sets_count, &work.sets, error)
            : sets_create(&scratch, &work.sets, error));
    TRY(find_classes(&work, error));

    product design = {.record = DESIGN_RECORD,
                      .files = {SETS_FILE, CLASSES_FILE, SIMILARITY_FILE},
                      .summed = true};
    json_t *result;
    TRY(write_recipe(&scratch, &work, &design.recipe, error));
    TRY(explain_new_protocol(run, &design, &(bool){false}, error));
    TRY(product_claim_or_reuse(&scratch, run, NULL, &design, &result, error));
    *was_current = result != NULL;
    if (!result && run->policy != FOLDER_PREVIEW) {
        TRY(make_design(&scratch, &work, run->path, &result, error));
        TRY(product_finish(run, &design, result, error));
    }
    if (run->policy != FOLDER_PREVIEW)
        file_remove(path_join(run->path, CHECKPOINT).text);
    find_ranges(result, ranges);
    if (!*was_current)
        report_loose_holds(run->runtime, ranges);
    return HEED_OK;
}

heed_status heed_design(const heed_design_options *options,
                        heed_group_range ranges[HEED_GROUP_COUNT], const heed_runtime *runtime,
                        heed_error *error) {
    SCOPED_ARENA(scratch);
    output_folder run;
    bool was_current;
    TRY(design_check(options, error));
    TRY(folder_open(&scratch, options->out, FOLDER_PROTECT, runtime, &run, error));
    return design_into(&run, options, ranges, &was_current, error);
}
