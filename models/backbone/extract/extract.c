#include "models/backbone/extract/extract.h"

#include "engine/core/progress.h"
#include "io/cache/cache_writer.h"
#include "io/fs/inputs.h"
#include "models/backbone/extract/fill.h"
#include "models/backbone/extract/key.h"

/* A preview reads inputs up to this size, to learn whether their images are still the same. */
enum { PREVIEWED_BYTES = 1 << 30 };

typedef struct {
    output_folder *folder;
    const heed_extract_options *options;
    stream_plan plan;
    product cache;
    json_t *old_recipe, *finished; /* of the folder's record; either may be NULL */
} extraction;

static heed_status check_skipped(const char *path, heed_error *error) {
    SCOPED_ARENA(scratch);
    feature_cache cache;
    TRY(cache_open(&scratch, path, &cache, error));
    const size_t skipped = cache.summary.skipped, total = skipped + cache.summary.images;
    if (100 * skipped > total)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: %zu of %zu images were skipped, which is more than 1%%; the cache of the "
                    "rest is finished, and its " CACHE_SKIPPED " gives the causes",
                    path, skipped, total);
    return HEED_OK;
}

static bool is_whole(const extraction *work) {
    for (const char *const *name = work->cache.files; *name; name++)
        if (!path_exists(path_join(work->folder->path, *name).text))
            return false;
    return work->finished != NULL;
}

/* Finds the inputs. A study may go on with its cache if they are all *gone, as when a mount is down
 * or the images were deleted to make room. */
static heed_status find_inputs(arena *owner, extraction *work, bool *gone, heed_error *error) {
    const heed_extract_options *options = work->options;
    input_list *inputs = &work->plan.inputs;
    const heed_status status = inputs_resolve(owner, options->inputs, options->input_count,
                                              work->folder->path, inputs, error);
    bool absent = status != HEED_OK;
    for (size_t i = 0; i < options->input_count; i++)
        absent = absent && !path_exists(options->inputs[i]);
    const bool empty = status == HEED_OK && inputs->bytes == 0 && !inputs->piped;
    *gone = (absent || empty) && work->folder->policy != FOLDER_PROTECT && is_whole(work) &&
            key_asks_the_same(work->old_recipe, work->cache.recipe);
    if (*gone || status != HEED_OK)
        return *gone ? HEED_OK : status;
    return json_object_set(work->cache.recipe, "inputs", inputs->description) == 0
               ? HEED_OK
               : FAIL_MEMORY(error);
}

static heed_status preview(const extraction *work, key_change change, bool *current,
                           heed_error *error) {
    const input_list *inputs = &work->plan.inputs;
    if (change != KEY_IMAGES || !is_whole(work) || inputs->piped || inputs->bytes > PREVIEWED_BYTES)
        return HEED_OK;
    const heed_status status = cache_confirm(work->folder, &work->cache, work->plan, error);
    *current = status == HEED_OK;
    return status == HEED_CONFLICT ? HEED_OK : status;
}

/* Changes nothing but the record of a finished cache that may not be superseded. */
static heed_status confirm(const extraction *work, const char *what, heed_error *error) {
    const heed_status status = cache_confirm(work->folder, &work->cache, work->plan, error);
    if (status != HEED_CONFLICT)
        return status;
    return FAIL(
        error, status, "%s: was made with other %s (%s); choose another output, or remove it",
        work->folder->path, strcmp(what, "decoder") == 0 ? "inputs or an earlier decoder" : what,
        error->message);
}

static heed_status make(arena *owner, extraction *work, key_change change, const char *what,
                        heed_error *error) {
    output_folder *folder = work->folder;
    const bool protected = folder->policy == FOLDER_PROTECT;
    if (work->finished && change == KEY_IMAGES)
        notify(folder->runtime, "%s: %s; reading the images to see which are the same",
               folder->path,
               strcmp(what, "decoder") == 0 ? "made with another decoder"
                                            : "its inputs may have changed");
    if (work->finished && change == KEY_SETTINGS && !protected)
        notify(folder->runtime, "%s: made with another setting of %s", folder->path, what);
    if (protected && is_whole(work) && change == KEY_IMAGES)
        return confirm(work, what, error);
    /* Otherwise the finished cache stands until the next is whole. */
    if (protected || !work->finished)
        TRY(product_claim(owner, folder, &work->cache, &(json_t *){0}, error));
    return cache_fill(folder, &work->cache, work->options, work->plan, error);
}

static heed_status bring_up_to_date(arena *owner, extraction *work, bool *was_current,
                                    heed_error *error) {
    const output_folder *folder = work->folder;
    const char *what = "inputs";
    key_change change = key_compare(work->old_recipe, work->cache.recipe, &what);
    if (work->plan.inputs.piped && change < KEY_IMAGES) { /* a pipe has no stamp */
        change = KEY_IMAGES;
        what = "inputs";
    }
    *was_current = change < KEY_IMAGES && is_whole(work);
    if (folder->policy == FOLDER_PREVIEW)
        return preview(work, change, was_current, error);
    if (change == KEY_MOVED)
        TRY(product_finish(folder, &work->cache, work->finished, error));
    if (*was_current)
        return cache_writer_tidy(folder, work->finished, error);
    TRY(make(owner, work, change, what, error));
    json_t *recipe, *finished;
    TRY(record_find(owner, folder->path, CACHE_RECORD, &recipe, &finished, error));
    *was_current = json_equal(finished, work->finished);
    return HEED_OK;
}

heed_status extract_into(output_folder *folder, const heed_extract_options *options,
                         bool *was_current, heed_error *error) {
    SCOPED_ARENA(scratch);
    label_table labels;
    if (options->labels)
        TRY(labels_read(&scratch, options->labels, &labels, error));
    extraction work = {
        folder,
        options,
        {.rules = {options->labels ? &labels : NULL, options->match}, .resize = options->resize},
        {.record = CACHE_RECORD, .files = {CACHE_INDEX, CACHE_FEATURES, CACHE_SKIPPED}}};
    TRY(record_find(&scratch, folder->path, CACHE_RECORD, &work.old_recipe, &work.finished, error));
    TRY(key_write(&scratch, options, work.plan.rules.labels, &work.cache.recipe, error));
    TRY(find_inputs(&scratch, &work, was_current, error));
    if (*was_current) {
        notify(folder->runtime, "%s is empty or gone, so %s stays as it is", *options->inputs,
               folder->path);
        return HEED_OK;
    }
    TRY(bring_up_to_date(&scratch, &work, was_current, error));
    /* A study stops once, so that the causes are seen. Run again, it goes on with the rest. */
    if (folder->policy == FOLDER_PREVIEW || (folder->policy == FOLDER_SUPERSEDE && *was_current))
        return HEED_OK;
    return check_skipped(folder->path, error);
}

heed_status heed_extract(const heed_extract_options *options, heed_cache_summary *summary,
                         const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    network_place place;
    /* These fail before any folder is made. */
    if (options->input_count == 0)
        return FAIL(error, HEED_BAD_ARGUMENT, "no inputs were given");
    if (options->labels && !path_exists(options->labels))
        return FAIL_ERRNO(error, options->labels, "open");
    TRY(resize_check(options->resize, error));
    TRY(weights_find_place(options->model, options->place, &place, error));
    TRY(inputs_check(options->inputs, options->input_count, error));
    output_folder folder;
    bool was_current;
    TRY(folder_open(&scratch, options->out, FOLDER_PROTECT, runtime, &folder, error));
    TRY(extract_into(&folder, options, &was_current, error));
    feature_cache cache;
    TRY(cache_open(&scratch, options->out, &cache, error));
    *summary = cache.summary;
    return HEED_OK;
}
