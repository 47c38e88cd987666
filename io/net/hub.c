#include "io/net/hub.h"

#include "engine/core/numbers.h"
#include "io/fs/file.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

/* NULL if it is empty, too. */
static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static file_path cache_folder(void) {
    static const char *const PLACES[][2] = {{"HF_HUB_CACHE", ""},
                                            {"HUGGINGFACE_HUB_CACHE", ""},
                                            {"HF_HOME", "/hub"},
                                            {"XDG_CACHE_HOME", "/huggingface/hub"},
                                            {"HOME", "/.cache/huggingface/hub"}};
    for (size_t i = 0; i < COUNT_OF(PLACES); i++)
        if (variable(PLACES[i][0]))
            return path_format("%s%s", variable(PLACES[i][0]), PLACES[i][1]);
    return (file_path){""};
}

static void free_matches(void *matches) {
    globfree(matches);
}

/* A blob is named by its SHA-256. Snapshots link to blobs, or without symbolic links hold the files
 * themselves; and any revision may have the same file. */
static heed_status list_copies(arena *owner, const hub_file *file, download_source *source,
                               heed_error *error) {
    const int user = (int)strcspn(file->repository, "/");
    const file_path model = path_format("%s/models--%.*s--%s", cache_folder().text, user,
                                        file->repository, file->repository + user + 1);
    const file_path literal = path_as_pattern(model.text);

    glob_t *found = ARENA_NEW(owner, glob_t, 1);
    TRY(arena_adopt(owner, found, free_matches, error));
    glob(path_format("%s/{blobs/%s,snapshots/*/%s}", literal.text, source->digest, file->name).text,
         GLOB_BRACE, NULL, found);
    source->copies = (const char *const *)found->gl_pathv;
    source->copy_count = found->gl_pathc;
    return HEED_OK;
}

/* A token that was read from a file often ends with a line break. */
static heed_status read_token(arena *owner, const char **token, heed_error *error) {
    static const char SPACE[] = " \t\r\n";
    const char *text = variable("HF_TOKEN") ? variable("HF_TOKEN") : "";
    text += strspn(text, SPACE);
    const size_t length = strcspn(text, SPACE);
    if (text[length + strspn(text + length, SPACE)])
        return FAIL(error, HEED_BAD_ARGUMENT, "HF_TOKEN has a space or a line break within it");
    *token = length ? arena_printf(owner, "%.*s", (int)length, text) : NULL;
    return arena_check(owner, error);
}

heed_status hub_locate(arena *owner, const hub_file *file, download_source *source,
                       heed_error *error) {
    const char *endpoint =
        variable("HF_ENDPOINT") ? variable("HF_ENDPOINT") : "https://huggingface.co";
    const file_path resource =
        path_format("%s/resolve/%s/%s", file->repository, file->commit, file->name);
    source->url = arena_printf(owner, "%s", path_join(endpoint, resource.text).text);
    TRY(read_token(owner, &source->token, error));
    return list_copies(owner, file, source, error);
}
