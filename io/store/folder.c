#include "io/store/folder.h"

#include "engine/core/arguments.h"
#include "engine/core/progress.h"
#include "io/fs/checksum.h"

#include <stdlib.h>
#include <time.h>

#define SUPERSEDED_FOLDER "superseded"

enum { RECORD_FORMAT = 1 };

heed_status folder_open(arena *owner, const char *path, folder_policy policy,
                        const heed_runtime *runtime, output_folder *folder, heed_error *error) {
    TRY(runtime_check(runtime, error));
    if (!path || !*path)
        return FAIL(error, HEED_BAD_ARGUMENT, "no output folder was given");
    *folder = (output_folder){
        .path = arena_printf(owner, "%s", path), .policy = policy, .runtime = runtime};
    TRY(arena_check(owner, error));
    if (policy == FOLDER_PREVIEW)
        return HEED_OK;

    bool taken;
    TRY(make_folders(path, error));
    TRY(file_try_lock(owner, path_join(path, ".lock").text, &taken, error));
    return taken ? HEED_OK : FAIL(error, HEED_CONFLICT, "%s: another heed is writing there", path);
}

static void choose_aside(output_folder *folder) {
    char stamp[32];
    const time_t now = time(NULL);
    strftime(stamp, sizeof stamp, SUPERSEDED_FOLDER "/%Y-%m-%d-%H%M%S",
             localtime_r(&now, &(struct tm){0}));
    folder->aside = path_join(folder->path, stamp);
    for (int copy = 2; path_exists(folder->aside.text); copy++)
        folder->aside = path_join(folder->path, path_format("%s-%d", stamp, copy).text);
    notify(folder->runtime, "moving superseded results to %s", folder->aside.text);
}

heed_status folder_set_aside(output_folder *folder, const char *name, heed_error *error) {
    const file_path from = path_join(folder->path, name);
    if (folder->policy == FOLDER_PREVIEW || !path_exists(from.text))
        return HEED_OK;
    if (!folder->aside.text[0])
        choose_aside(folder);
    const file_path to = path_join(folder->aside.text, name);
    TRY(make_folders(path_parent(to.text).text, error));
    return rename(from.text, to.text) == 0 ? HEED_OK : FAIL_ERRNO(error, from.text, "move aside");
}

heed_status list_superseded(arena *owner, const char *folder, name_list *paths, heed_error *error) {
    const file_path aside = path_join(folder, SUPERSEDED_FOLDER);
    name_list times;
    TRY(list_names(owner, aside.text, "[0-9]*", &times, error));
    const char **newest_first = ARENA_NEW(owner, const char *, times.count);
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < times.count; i++)
        newest_first[i] =
            arena_printf(owner, "%s", path_join(aside.text, times.names[times.count - 1 - i]).text);
    *paths = (name_list){newest_first, times.count};
    return arena_check(owner, error);
}

/* Each is NULL if the record lacks it. */
typedef struct {
    json_t *recipe, *checksums, *result;
} record_parts;

static heed_status read_parts(arena *owner, const char *path, record_parts *parts,
                              heed_error *error) {
    json_t *record;
    int format;
    TRY(json_doc_read(owner, path, &record, error));
    TRY(json_doc_unpack(record, path, error, "{s:i}", "format", &format));
    if (format != RECORD_FORMAT)
        return FAIL(error, HEED_BAD_INPUT, "%s: format %d needs a newer heed; this one reads %d",
                    path, format, RECORD_FORMAT);
    return json_doc_unpack(record, path, error, "{s:o, s?o, s?o}", "recipe", &parts->recipe,
                           "files", &parts->checksums, "result", &parts->result);
}

static heed_status find_parts(arena *owner, const char *folder, const char *name,
                              record_parts *parts, heed_error *error) {
    const file_path path = path_join(folder, name);
    *parts = (record_parts){0};
    const heed_status status =
        path_exists(path.text) ? read_parts(owner, path.text, parts, error) : HEED_OK;
    if (status == HEED_BAD_INPUT)
        return FAIL(error, status, "%s; if it is removed, its work is done again", error->message);
    return status;
}

heed_status record_read(arena *owner, const char *path, json_t **recipe, json_t **result,
                        heed_error *error) {
    record_parts parts = {0};
    TRY(read_parts(owner, path, &parts, error));
    *recipe = parts.recipe;
    *result = parts.result;
    return HEED_OK;
}

heed_status record_find(arena *owner, const char *folder, const char *name, json_t **recipe,
                        json_t **result, heed_error *error) {
    record_parts parts;
    TRY(find_parts(owner, folder, name, &parts, error));
    *recipe = parts.recipe;
    *result = parts.result;
    return HEED_OK;
}

static heed_status sum_files(arena *owner, const char *folder, const product *made,
                             json_t **checksums, heed_error *error) {
    TRY(json_doc_pack(owner, checksums, error, "[]"));
    for (const char *const *name = made->files; *name; name++) {
        checksum_text sum;
        TRY(checksum_file(path_join(folder, *name).text, &sum, error));
        TRY(json_doc_append(*checksums, json_string(sum.text), error));
    }
    return HEED_OK;
}

heed_status product_finish(const output_folder *folder, const product *made, json_t *result,
                           heed_error *error) {
    SCOPED_ARENA(scratch);
    json_t *record, *checksums = NULL;
    if (result && made->summed)
        TRY(sum_files(&scratch, folder->path, made, &checksums, error));
    TRY(json_doc_pack(&scratch, &record, error, "{s:i, s:s, s:O, s:O*, s:O*}", "format",
                      RECORD_FORMAT, "heed", HEED_VERSION, "recipe", made->recipe, "files",
                      checksums, "result", result));
    return json_doc_write(path_join(folder->path, made->record).text, record, error);
}

/* The first of the product's files that exists, or that is missing; NULL if there is none. */
static const char *find_file(const char *folder, const product *wanted, bool existing) {
    for (const char *const *name = wanted->files; *name; name++)
        if (path_exists(path_join(folder, *name).text) == existing)
            return *name;
    return NULL;
}

static bool is_complete(const char *folder, const product *wanted, record_parts parts) {
    return parts.result && json_equal(parts.recipe, wanted->recipe) &&
           !find_file(folder, wanted, false);
}

/* The first of a complete product's files that differs from its checksum; NULL if there is none. */
static heed_status find_changed(const char *folder, const product *wanted, record_parts parts,
                                const char **changed, heed_error *error) {
    SCOPED_ARENA(scratch);
    json_t *sums;
    *changed = NULL;
    if (!parts.checksums)
        return HEED_OK;
    TRY(sum_files(&scratch, folder, wanted, &sums, error));
    for (size_t i = json_array_size(sums); i-- > 0;)
        if (!json_equal(json_array_get(sums, i), json_array_get(parts.checksums, i)))
            *changed = wanted->files[i];
    return HEED_OK;
}

heed_status product_find(arena *owner, const char *path, const product *wanted, json_t **result,
                         heed_error *error) {
    record_parts parts;
    const char *changed;
    *result = NULL;
    /* A damaged record is of no use, and no obstacle either. */
    if (find_parts(owner, path, wanted->record, &parts, error) != HEED_OK ||
        !is_complete(path, wanted, parts))
        return HEED_OK;
    TRY(find_changed(path, wanted, parts, &changed, error));
    *result = changed ? NULL : parts.result;
    return HEED_OK;
}

/* The first of the recipe's keys that the other lacks, or has another value for. */
static const char *differing_key(json_t *recipe, const json_t *other) {
    const char *key;
    json_t *value;
    json_object_foreach (recipe, key, value)
        if (!json_equal(value, json_object_get(other, key)))
            return key;
    return NULL;
}

/* A recipe leaves out the later settings where they have their defaults. */
static value_text describe_setting(const json_t *value) {
    return value ? json_doc_describe(value) : (value_text){"at its default"};
}

heed_status recipe_refuse(const char *path, json_t *old_recipe, json_t *new_recipe,
                          heed_error *error) {
    static const char ADVICE[] = "choose another output, or remove it";
    if (!old_recipe)
        return FAIL(error, HEED_CONFLICT, "%s: exists, with no record of how it was made; %s", path,
                    ADVICE);
    const char *key = differing_key(new_recipe, old_recipe);
    key = key ? key : differing_key(old_recipe, new_recipe);
    const json_t *old = json_object_get(old_recipe, key),
                 *wanted = json_object_get(new_recipe, key);
    if (!key || json_is_array(wanted) || json_is_object(wanted))
        return FAIL(error, HEED_CONFLICT, "%s: was made with other %s; %s", path,
                    key ? key : "settings", ADVICE);
    return FAIL(error, HEED_CONFLICT, "%s: was made with %s %s, not %s; %s", path, key,
                describe_setting(old).text, describe_setting(wanted).text, ADVICE);
}

/* The record goes last: if this is cut short, the next claim still sees the files as stale. */
static heed_status supersede(output_folder *folder, const product *wanted, heed_error *error) {
    for (const char *const *name = wanted->files; *name; name++)
        TRY(folder_set_aside(folder, *name, error));
    return folder_set_aside(folder, wanted->record, error);
}

heed_status product_claim(arena *owner, output_folder *folder, const product *wanted,
                          json_t **result, heed_error *error) {
    record_parts old;
    const char *changed = NULL;
    TRY(find_parts(owner, folder->path, wanted->record, &old, error));
    const bool complete = is_complete(folder->path, wanted, old);
    if (complete && folder->policy != FOLDER_PROTECT)
        TRY(find_changed(folder->path, wanted, old, &changed, error));
    *result = complete && !changed ? old.result : NULL;
    if (*result || folder->policy == FOLDER_PREVIEW)
        return HEED_OK;

    if (changed)
        notify(folder->runtime, "%s: has changed since heed wrote it, and is made again",
               path_join(folder->path, changed).text);
    const char *existing = find_file(folder->path, wanted, true);
    const bool same = json_equal(old.recipe, wanted->recipe) && !changed;
    if (!same && (existing || (old.result && !wanted->files[0]))) {
        if (folder->policy == FOLDER_PROTECT)
            return recipe_refuse(path_join(folder->path, existing ? existing : wanted->record).text,
                                 old.recipe, wanted->recipe, error);
        TRY(supersede(folder, wanted, error));
    }
    return product_finish(folder, wanted, NULL, error);
}
