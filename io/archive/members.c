#include "io/archive/members.h"

#include "engine/core/numbers.h"
#include "io/archive/archive_file.h"
#include "io/archive/gzip.h"
#include "io/image/image.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_NESTING = 8, TAR_BLOCK = 512, MAX_TAR_PADDING = 16 << 20 };

typedef struct {
    struct archive *archive;
    size_t place_length; /* of the archive's own place */
    bool gzipped;
} open_archive;

struct member_reader {
    FTS *walk;    /* NULL for standard input */
    FTSENT *file; /* the current one on the disk */
    size_t root_length, bytes_passed;
    open_archive stack[MAX_NESTING];
    size_t depth;
    file_path place, target;
    arena outermost; /* owns `source` */
    archive_file *source;
};

size_t archive_suffix_length(const char *path) {
    static const char *const SUFFIXES[] = {".tar",     ".tgz",  ".tar.gz",  ".tar.xz", ".txz",
                                           ".tar.zst", ".tzst", ".tar.bz2", ".tbz2",   ".zip"};
    for (size_t i = 0; i < COUNT_OF(SUFFIXES); i++)
        if (path_has_suffix(path, (const char *[]){SUFFIXES[i], NULL}))
            return strlen(SUFFIXES[i]);
    return 0;
}

bool path_is_archive(const char *path) {
    return archive_suffix_length(path) > 0;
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
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    /* Or else `cat *.tar` would end, without a word, with the first. */
    archive_read_set_format_option(archive, "tar", "read_concatenated_archives", "1");
    bool *gzipped = &reader->stack[reader->depth - 1].gzipped;
    const int outcome = outer ? gzip_open_archive(archive, read_from_outer, outer, gzipped)
                              : archive_file_attach(reader->source, archive, gzipped);
    return outcome == ARCHIVE_OK ? HEED_OK : pass_on_failure(reader, error);
}

static heed_status open_outermost(member_reader *reader, const char *path, heed_error *error) {
    arena_release(&reader->outermost);
    TRY(archive_file_open(&reader->outermost, path, &reader->source, error));
    return descend(reader, error);
}

/* libarchive takes a tar that stops between two members as complete, although it lacks its
 * closing blocks. Then nothing has been read since the last header's position. Far more than those
 * is what a download leaves that made room for the whole file and then stopped. */
static heed_status ascend(member_reader *reader, heed_error *error) {
    struct archive *archive = innermost(reader);
    const bool is_tar = (archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
    const la_int64_t zeros =
        archive_filter_bytes(archive, 0) - archive_read_header_position(archive);
    if (is_tar && zeros < TAR_BLOCK)
        return blame_archive(reader, "it is truncated: the closing blocks are missing", error);
    if (is_tar && zeros > MAX_TAR_PADDING)
        return blame_archive(reader, "it ends in over 16 MiB of zeros, like an unfinished download",
                             error);
    archive_read_free(archive);
    reader->depth--;
    return HEED_OK;
}

/* A hard link names its target from the archive's root, and a symbolic one from its own folder. */
static const char *find_target(member_reader *reader, struct archive_entry *entry) {
    const char *hard = archive_entry_hardlink(entry), *symbolic = archive_entry_symlink(entry);
    const char *place = reader->place.text;
    const int root_length = (int)reader->stack[reader->depth - 1].place_length;
    if (hard)
        reader->target = path_format("%.*s/%s", root_length, place, hard);
    else if (symbolic && archive_entry_filetype(entry) == AE_IFLNK)
        reader->target = path_join(path_parent(place).text, symbolic);
    else
        return NULL;
    return reader->target.text;
}

enum { MAX_UNPACKED_TO_SKIP = 320 << 20 }; /* what gzip gives in under a second */

/* An oversized image is skipped, but in a compressed stream that means unpacking all of it. */
static bool is_too_large_to_skip(const member_reader *reader, const member *found) {
    bool compressed = false;
    for (size_t level = 0; level < reader->depth; level++)
        compressed |=
            reader->stack[level].gzipped || archive_filter_count(reader->stack[level].archive) > 1;
    return compressed && found->size > MAX_UNPACKED_TO_SKIP && path_is_image(found->name);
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
    if (path_is_litter(name))
        return HEED_OK;
    const char *target = find_target(reader, entry);
    if (!target && path_is_archive(name))
        return descend(reader, error);
    *found = (member){reader->place.text, reader->place.text + start + 1,
                      (size_t)archive_entry_size(entry), target, reader->stack[0].place_length};
    if (is_too_large_to_skip(reader, found))
        return FAIL(error, HEED_BAD_INPUT, "%s: past the limit of %d MiB for an image",
                    found->place, MAX_IMAGE_BYTES >> 20);
    return HEED_OK;
}

/* An input that is one file is an archive, whatever it is called, unless it is an image. */
static heed_status enter_file(member_reader *reader, member *found, heed_error *error) {
    reader->place = path_format("%s", reader->file->fts_path);
    const char *place = reader->place.text;
    const bool is_root = reader->file->fts_level == FTS_ROOTLEVEL;
    if (is_root ? !path_is_image(place) : path_is_archive(place))
        return open_outermost(reader, place, error);
    const char *name = is_root ? path_base(place) : place + reader->root_length;
    *found = (member){place, name + strspn(name, "/"), (size_t)reader->file->fts_statp->st_size};
    return HEED_OK;
}

static void close_archives(void *state) {
    member_reader *reader = state;
    for (; reader->depth > 0; reader->depth--)
        archive_read_free(innermost(reader));
    arena_release(&reader->outermost);
}

heed_status members_open(arena *owner, const char *path, member_reader **reader,
                         heed_error *error) {
    *reader = ARENA_NEW(owner, member_reader, 1);
    TRY(arena_adopt(owner, *reader, close_archives, error));
    (*reader)->root_length = strlen(path);

    if (!path_is_standard_input(path))
        return walk_open(owner, path, &(*reader)->walk, error);
    (*reader)->place = path_format("standard input");
    return open_outermost(*reader, path, error);
}

heed_status members_next(member_reader *reader, member *found, heed_error *error) {
    *found = (member){0};
    while (!found->place) {
        if (reader->depth > 0) {
            archive_file_read_ahead(reader->source);
            TRY(step_in_archive(reader, found, error));
            continue;
        }
        if (reader->file)
            reader->bytes_passed += (size_t)reader->file->fts_statp->st_size;
        if (reader->walk)
            TRY(walk_next(reader->walk, &reader->file, error));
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
    return reader->bytes_passed + (reader->depth ? archive_file_position(reader->source) : 0);
}
