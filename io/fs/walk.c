#include "io/fs/walk.h"

#include "engine/core/numbers.h"
#include "io/fs/checksum.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

bool path_is_standard_input(const char *path) {
    return strcmp(path, "-") == 0;
}

bool path_is_pipe(const char *path) {
    struct stat status;
    return path_is_standard_input(path) ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

/* Not every hidden name: an archive may well have been packed from under ~/.cache. */
bool path_is_litter(const char *path) {
    static const char *const PATTERNS[] = {"._*",     ".DS_Store",   ".ipynb_checkpoints",
                                           ".Trash*", ".thumbnails", "@eaDir",
                                           ".git",    "Thumbs.db",   "desktop.ini"};
    for (const char *rest = path; rest; rest = strchr(rest, '/')) {
        rest += strspn(rest, "/");
        for (size_t i = 0; i < COUNT_OF(PATTERNS); i++)
            if (fnmatch(PATTERNS[i], rest, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
                return true;
    }
    return false;
}

/* A cache, a run or a report of heed's, whose figures are no input. */
static bool is_output_folder(const FTSENT *file) {
    static const char *const RECORDS[] = {"cache.json", "records", "report.json"};
    if (file->fts_info != FTS_D || !path_exists(path_join(file->fts_path, ".lock").text))
        return false;
    for (size_t i = 0; i < COUNT_OF(RECORDS); i++)
        if (path_exists(path_join(file->fts_path, RECORDS[i]).text))
            return true;
    return false;
}

static int compare_names(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void close_walk(void *walk) {
    fts_close(walk);
}

heed_status walk_open(arena *owner, const char *path, FTS **walk, heed_error *error) {
    if (!path_exists(path))
        return FAIL_ERRNO(error, path, "open");
    *walk = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, compare_names);
    return arena_adopt(owner, *walk, close_walk, error);
}

heed_status walk_next(FTS *walk, FTSENT **file, heed_error *error) {
    while ((*file = fts_read(walk))) {
        const int kind = (*file)->fts_info;
        if ((*file)->fts_level > FTS_ROOTLEVEL &&
            (path_is_litter((*file)->fts_name) || is_output_folder(*file))) {
            fts_set(walk, *file, FTS_SKIP);
            continue;
        }
        if (kind == FTS_F || (kind == FTS_DEFAULT && (*file)->fts_level == FTS_ROOTLEVEL))
            return HEED_OK;
        errno = kind == FTS_SLNONE ? ENOENT : (*file)->fts_errno;
        if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS || kind == FTS_SLNONE)
            return FAIL_ERRNO(error, (*file)->fts_path, "open");
    }
    return HEED_OK;
}

static bool lies_within(const FTSENT *file, const struct stat *folder) {
    for (; file->fts_level > FTS_ROOTLEVEL; file = file->fts_parent)
        if (file->fts_statp->st_dev == folder->st_dev && file->fts_statp->st_ino == folder->st_ino)
            return true;
    return false;
}

heed_status input_summarise(const char *path, const char *output, input_summary *summary,
                            heed_error *error) {
    SCOPED_ARENA(scratch);
    FTS *walk;
    *summary = (input_summary){0};
    if (path_is_pipe(path))
        return HEED_OK;
    struct stat left_out;
    const bool has_output = output && stat(output, &left_out) == 0;
    TRY(walk_open(&scratch, path, &walk, error));
    for (FTSENT *file;;) {
        TRY(walk_next(walk, &file, error));
        if (!file)
            return HEED_OK;
        if (has_output && lies_within(file, &left_out))
            continue;
        const struct stat *status = file->fts_statp;
        const int64_t facts[] = {status->st_size, status->st_mtim.tv_sec, status->st_mtim.tv_nsec};
        const char *within = file->fts_path + strlen(path);
        within += strspn(within, "/");
        summary->bytes += (size_t)status->st_size;
        summary->stamp = checksum(within, strlen(within), summary->stamp);
        summary->stamp = checksum(facts, sizeof facts, summary->stamp);
    }
}
