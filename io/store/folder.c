#include "io/store/folder.h"

#include "engine/core/arguments.h"
#include "engine/core/progress.h"

#include <stdlib.h>
#include <time.h>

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
    strftime(stamp, sizeof stamp, "superseded/%Y-%m-%d-%H%M%S", localtime_r(&now, &(struct tm){0}));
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

heed_status record_read(arena *owner, const char *path, json_t **recipe, json_t **result,
                        heed_error *error) {
    json_t *record;
    int format;
    TRY(document_read(owner, path, &record, error));
    TRY(document_unpack(record, path, error, "{s:i}", "format", &format));
    if (format != RECORD_FORMAT)
        return FAIL(error, HEED_BAD_INPUT, "%s: format %d needs a newer heed; this one reads %d",
                    path, format, RECORD_FORMAT);
    *result = NULL;
    return document_unpack(record, path, error, "{s:o, s?o}", "recipe", recipe, "result", result);
}

heed_status record_find(arena *owner, const char *folder, const char *name, json_t **recipe,
                        json_t **result, heed_error *error) {
    const file_path path = path_join(folder, name);
    *recipe = *result = NULL;
    return path_exists(path.text) ? record_read(owner, path.text, recipe, result, error) : HEED_OK;
}

heed_status product_finish(const output_folder *folder, const product *made, json_t *result,
                           heed_error *error) {
    SCOPED_ARENA(scratch);
    json_t *record;
    TRY(document_pack(&scratch, &record, error, "{s:i, s:s, s:O, s:O*}", "format", RECORD_FORMAT,
                      "heed", HEED_VERSION, "recipe", made->recipe, "result", result));
    return document_write(path_join(folder->path, made->record).text, record, error);
}

/* The first of the product's files that exists, or that is missing; NULL if there is none. */
static const char *find_file(const output_folder *folder, const product *wanted, bool existing) {
    for (const char *const *name = wanted->files; *name; name++)
        if (path_exists(path_join(folder->path, *name).text) == existing)
            return *name;
    return NULL;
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
    return value ? document_describe(value) : (value_text){"at its default"};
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
    json_t *recipe, *recorded;
    TRY(record_find(owner, folder->path, wanted->record, &recipe, &recorded, error));
    const bool same = json_equal(recipe, wanted->recipe);
    *result = same && !find_file(folder, wanted, false) ? recorded : NULL;
    if (*result || folder->policy == FOLDER_PREVIEW)
        return HEED_OK;

    const char *existing = find_file(folder, wanted, true);
    if (!same && (existing || (recorded && !wanted->files[0]))) {
        if (folder->policy == FOLDER_PROTECT)
            return recipe_refuse(path_join(folder->path, existing ? existing : wanted->record).text,
                                 recipe, wanted->recipe, error);
        TRY(supersede(folder, wanted, error));
    }
    return product_finish(folder, wanted, NULL, error);
}
