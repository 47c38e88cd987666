#include "io/members.h"

#include "io/checksum.h"
#include "io/image.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_NESTING = 8, READ_BLOCK = 1 << 20, TAR_BLOCK = 512 };

typedef struct {
    struct archive *archive;
    size_t place_length; /* of the archive's own place */
} open_archive;

struct member_reader {
    FTS *walk;
    FTSENT *file; /* the current one on the disk */
    size_t root_length, bytes_passed;
    open_archive stack[MAX_NESTING];
    size_t depth;
    file_path place;
};

/* macOS keeps a file's metadata beside it, under the same extension. */
static bool is_metadata(const char *path) {
    return strncmp(path_base(path), "._", 2) == 0;
}

/* Walking the disk */

static int compare_names(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void close_walk(void *walk) {
    fts_close(walk);
}

static heed_status open_walk(arena *owner, const char *path, FTS **walk, heed_error *error) {
    if (!path_exists(path))
        return FAIL_ERRNO(error, path, "open");
    *walk = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, compare_names);
    return arena_adopt(owner, *walk, close_walk, error);
}

/* Follows links, except one that leads back up the tree. *file is NULL after the last. */
static heed_status next_file(FTS *walk, FTSENT **file, heed_error *error) {
    while ((*file = fts_read(walk))) {
        const int kind = (*file)->fts_info;
        if (is_metadata((*file)->fts_path))
            continue;
        if (kind == FTS_F || (kind == FTS_DEFAULT && (*file)->fts_level == FTS_ROOTLEVEL))
            return HEED_OK;
        errno = kind == FTS_SLNONE ? ENOENT : (*file)->fts_errno;
        if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS || kind == FTS_SLNONE)
            return FAIL_ERRNO(error, (*file)->fts_path, "open");
    }
    return HEED_OK;
}

heed_status input_summarise(const char *path, input_summary *summary, heed_error *error) {
    SCOPED_ARENA(scratch);
    FTS *walk;
    TRY(open_walk(&scratch, path, &walk, error));
    *summary = (input_summary){0};
    for (FTSENT *file;;) {
        TRY(next_file(walk, &file, error));
        if (!file)
            return HEED_OK;
        const struct stat *status = file->fts_statp;
        const int64_t facts[] = {status->st_size, status->st_mtim.tv_sec, status->st_mtim.tv_nsec};
        const char *within = file->fts_path + strlen(path);
        within += strspn(within, "/");
        summary->bytes += (size_t)status->st_size;
        summary->stamp = checksum(within, strlen(within), summary->stamp);
        summary->stamp = checksum(facts, sizeof facts, summary->stamp);
    }
}

/* Archives */

bool path_is_archive(const char *path) {
    static const char *const SUFFIXES[] = {".tar",     ".tgz",     ".tar.gz", ".tar.xz", ".txz",
                                           ".tar.zst", ".tar.bz2", ".zip",    NULL};
    return path_has_suffix(path, SUFFIXES);
}

static struct archive *innermost(const member_reader *reader) {
    return reader->stack[reader->depth - 1].archive;
}

static heed_status blame_archive(const member_reader *reader, const char *cause,
                                 heed_error *error) {
    return FAIL(error, HEED_BAD_INPUT, "%.*s: cannot read the archive: %s",
                (int)reader->stack[reader->depth - 1].place_length, reader->place.text,
                cause ? cause : "it is damaged or truncated");
}

static heed_status pass_on_failure(const member_reader *reader, heed_error *error) {
    return blame_archive(reader, archive_error_string(innermost(reader)), error);
}

static la_ssize_t read_from_outer(struct archive *inner, void *outer, const void **block) {
    size_t size;
    la_int64_t offset;
    const int outcome = archive_read_data_block(outer, block, &size, &offset);
    if (outcome == ARCHIVE_EOF)
        return 0;
    if (outcome == ARCHIVE_OK)
        return (la_ssize_t)size;
    archive_copy_error(inner, outer);
    return ARCHIVE_FATAL;
}

/* Opens the current member, or file, as an archive. */
static heed_status descend(member_reader *reader, heed_error *error) {
    if (reader->depth == MAX_NESTING)
        return FAIL(error, HEED_BAD_INPUT, "%s: archives are nested more than %d deep",
                    reader->place.text, MAX_NESTING);
    struct archive *outer = reader->depth > 0 ? innermost(reader) : NULL;
    struct archive *archive = archive_read_new();
    if (!archive)
        return FAIL_MEMORY(error);
    reader->stack[reader->depth++] = (open_archive){archive, strlen(reader->place.text)};
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip(archive);
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    const int outcome = outer ? archive_read_open(archive, outer, NULL, read_from_outer, NULL)
                              : archive_read_open_filename(archive, reader->place.text, READ_BLOCK);
    return outcome == ARCHIVE_OK ? HEED_OK : pass_on_failure(reader, error);
}

/* libarchive takes a tar that stops between two members as complete, although it lacks its
 * closing blocks. Then nothing has been read since the last header's position. */
static heed_status ascend(member_reader *reader, heed_error *error) {
    struct archive *archive = innermost(reader);
    if ((archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR &&
        archive_filter_bytes(archive, 0) - archive_read_header_position(archive) < TAR_BLOCK)
        return blame_archive(reader, "it is truncated: the closing blocks are missing", error);
    archive_read_free(archive);
    reader->depth--;
    return HEED_OK;
}

/* Leaves found->place NULL if this step gave no member. */
static heed_status step_in_archive(member_reader *reader, member *found, heed_error *error) {
    struct archive_entry *entry;
    const int outcome = archive_read_next_header(innermost(reader), &entry);
    if (outcome == ARCHIVE_EOF)
        return ascend(reader, error);
    if (outcome != ARCHIVE_OK && outcome != ARCHIVE_WARN) /* a warning is about a name's encoding */
        return pass_on_failure(reader, error);
    if (archive_entry_filetype(entry) == AE_IFDIR)
        return HEED_OK;

    const size_t start = reader->stack[reader->depth - 1].place_length;
    const char *name = archive_entry_pathname(entry);
    if (!name || start + strlen(name) >= PATH_MAX)
        return blame_archive(reader, "a member's name is too long, or unreadable", error);
    sprintf(reader->place.text + start, "/%s", name);
    if (is_metadata(name))
        return HEED_OK;
    if (path_is_archive(name))
        return descend(reader, error);
    *found = (member){reader->place.text, reader->place.text + start + 1,
                      (size_t)archive_entry_size(entry)};
    return HEED_OK;
}

/* An input that is one file is an archive, whatever it is called, unless it is an image. */
static heed_status enter_file(member_reader *reader, member *found, heed_error *error) {
    reader->place = path_format("%s", reader->file->fts_path);
    const char *place = reader->place.text;
    const bool is_root = reader->file->fts_level == FTS_ROOTLEVEL;
    if (is_root ? !path_is_image(place) : path_is_archive(place))
        return descend(reader, error);
    const char *name = is_root ? path_base(place) : place + reader->root_length;
    *found = (member){place, name + strspn(name, "/"), (size_t)reader->file->fts_statp->st_size};
    return HEED_OK;
}

static void close_archives(void *state) {
    member_reader *reader = state;
    for (; reader->depth > 0; reader->depth--)
        archive_read_free(innermost(reader));
}

heed_status members_open(arena *owner, const char *path, member_reader **reader,
                         heed_error *error) {
    *reader = ARENA_NEW(owner, member_reader, 1);
    TRY(arena_adopt(owner, *reader, close_archives, error));
    (*reader)->root_length = strlen(path);
    return open_walk(owner, path, &(*reader)->walk, error);
}

heed_status members_next(member_reader *reader, member *found, heed_error *error) {
    *found = (member){0};
    while (!found->place) {
        if (reader->depth > 0) {
            TRY(step_in_archive(reader, found, error));
            continue;
        }
        if (reader->file)
            reader->bytes_passed += (size_t)reader->file->fts_statp->st_size;
        TRY(next_file(reader->walk, &reader->file, error));
        if (!reader->file)
            break;
        TRY(enter_file(reader, found, error));
    }
    return HEED_OK;
}

heed_status members_read(member_reader *reader, size_t limit, buffer *bytes, heed_error *error) {
    enum { CHUNK = 128 << 10 };
    if (reader->depth == 0)
        return file_read(reader->place.text, limit, bytes, error);
    for (const size_t start = bytes->size; bytes->size - start <= limit;) {
        TRY(buffer_reserve(bytes, CHUNK, error));
        const la_ssize_t got = archive_read_data(innermost(reader), buffer_end(bytes), CHUNK);
        if (got <= 0)
            return got == 0 ? HEED_OK : pass_on_failure(reader, error);
        bytes->size += (size_t)got;
    }
    return FAIL(error, HEED_BAD_INPUT, "%s: larger than the limit of %zu MiB", reader->place.text,
                limit >> 20);
}

size_t members_position(const member_reader *reader) {
    const la_int64_t within =
        reader->depth ? archive_filter_bytes(reader->stack[0].archive, -1) : 0;
    return reader->bytes_passed + (size_t)within;
}
