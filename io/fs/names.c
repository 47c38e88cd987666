#include "io/fs/names.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static void close_folder(void *folder) {
    closedir(folder);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

heed_status list_names(arena *owner, const char *folder, const char *pattern, name_list *list,
                       heed_error *error) {
    SCOPED_ARENA(scratch);
    *list = (name_list){0};
    DIR *entries = opendir(folder);
    if (!entries)
        return errno == ENOENT ? HEED_OK : FAIL_ERRNO(error, folder, "open");
    TRY(arena_adopt(&scratch, entries, close_folder, error));
    buffer *names;
    TRY(buffer_create(owner, &names, error));
    for (const struct dirent *entry; (entry = readdir(entries));) {
        if (fnmatch(pattern, entry->d_name, 0) != 0)
            continue;
        const char *name = arena_printf(owner, "%s", entry->d_name);
        TRY(buffer_append(names, &name, sizeof name, error));
    }
    TRY(arena_check(owner, error));
    *list = (name_list){names->data, names->size / sizeof(char *)};
    if (list->count > 0)
        qsort(names->data, list->count, sizeof(char *), compare_names);
    return HEED_OK;
}
