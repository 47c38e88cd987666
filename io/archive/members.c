#include "io/archive/members.h"

#include "engine/core/numbers.h"
#include "io/archive/archive_file.h"
#include "io/archive/container.h"
#include "io/image/image.h"

#include <string.h>
#include <sys/stat.h>

enum { MAX_NESTING = 8 };

typedef struct {
    arena memory;
    container archive;
    size_t place_length; /* of the archive's own place */
} open_archive;

struct member_reader {
    FTS *walk;    /* NULL for standard input */
    FTSENT *file; /* the current one on the disk */
    size_t root_length, bytes_passed;
    open_archive stack[MAX_NESTING];
    size_t depth;
    file_path place, target;
    archive_file source; /* of the outermost archive */
    byte_stream *source_bytes;
};

size_t archive_suffix_length(const char *path) {
    static const char *const SUFFIXES[] = {".tar",  ".tgz",     ".tar.gz",   ".tar.xz",
                                           ".txz",  ".tar.zst", ".tzst",     ".tar.bz2",
                                           ".tbz2", ".tbz",     ".tar.zstd", ".zip"};
    for (size_t i = 0; i < COUNT_OF(SUFFIXES); i++)
        if (path_has_suffix(path, (const char *[]){SUFFIXES[i], NULL}))
            return strlen(SUFFIXES[i]);
    return 0;
}

bool path_is_archive(const char *path) {
    return archive_suffix_length(path) > 0;
}

static container *innermost(member_reader *reader) {
    return &reader->stack[reader->depth - 1].archive;
}

/* Puts the innermost archive's place before the cause of a failure. */
static heed_status blame_archive(const member_reader *reader, heed_status status,
                                 heed_error *error) {
    if (status == HEED_OK)
        return HEED_OK;
    return FAIL(error, status, "%.*s: cannot read the archive: %s",
                (int)reader->stack[reader->depth - 1].place_length, reader->place.text,
                error->message);
}

/* Opens the current member, or file, as an archive. `length` is as for stream_open. */
static heed_status descend(member_reader *reader, stream_source *source, void *state, size_t length,
                           heed_error *error) {
    if (reader->depth == MAX_NESTING)
        return FAIL(error, HEED_BAD_INPUT, "%s: archives are nested more than %d deep",
                    reader->place.text, MAX_NESTING);
    open_archive *level = &reader->stack[reader->depth++];
    level->place_length = strlen(reader->place.text);
    byte_stream *bytes;
    TRY(blame_archive(reader, stream_open(&level->memory, source, state, length, &bytes, error),
                      error));
    if (reader->depth == 1)
        reader->source_bytes = bytes;
    return blame_archive(reader, container_open(&level->memory, bytes, &level->archive, error),
                         error);
}

static void ascend(member_reader *reader) {
    arena_release(&reader->stack[--reader->depth].memory);
}

static heed_status open_outermost(member_reader *reader, const char *path, heed_error *error) {
    TRY(archive_file_open(&reader->stack[0].memory, path, &reader->source, error));
    return descend(reader, archive_file_read, &reader->source, reader->source.size, error);
}

/* How many of the outermost archive's bytes have been passed. */
static size_t source_position(const member_reader *reader) {
    const container *outermost = &reader->stack[0].archive;
    return outermost->compressed ? stream_position(reader->source_bytes)
                                 : (size_t)archive_filter_bytes(outermost->reader.archive, 0);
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
        compressed |= reader->stack[level].archive.compressed;
    return compressed && found->size > MAX_UNPACKED_TO_SKIP && path_is_image(found->name);
}

/* Leaves found->place NULL if this step gave no member. */
static heed_status step_in_archive(member_reader *reader, member *found, heed_error *error) {
    struct archive_entry *entry;
    TRY(blame_archive(reader, container_next(innermost(reader), &entry, error), error));
    if (!entry)
        ascend(reader);
    if (!entry || archive_entry_filetype(entry) == AE_IFDIR)
        return HEED_OK;

    const size_t start = reader->stack[reader->depth - 1].place_length;
    const char *name = archive_entry_pathname(entry);
    if (!name || start + strlen(name) >= PATH_MAX)
        return blame_archive(
            reader, FAIL(error, HEED_BAD_INPUT, "a member's name is too long, or unreadable"),
            error);
    sprintf(reader->place.text + start, "/%s", name);
    if (path_is_litter(name))
        return HEED_OK;
    const char *target = find_target(reader, entry);
    if (!target && path_is_archive(name))
        return descend(reader, reader_read_entry, &innermost(reader)->reader, 0, error);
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
    for (size_t level = MAX_NESTING; level-- > 0;)
        arena_release(&reader->stack[level].memory);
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
            archive_file_read_ahead(&reader->source, source_position(reader));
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
        buffer chunk = {buffer_end(bytes), 0, CHUNK};
        TRY(blame_archive(reader, reader_read_entry(&innermost(reader)->reader, 0, &chunk, error),
                          error));
        if (chunk.size == 0)
            return HEED_OK;
        bytes->size += chunk.size;
    }
    return FAIL(error, HEED_BAD_INPUT, "%s: larger than the limit of %zu MiB", reader->place.text,
                limit >> 20);
}

size_t members_position(const member_reader *reader) {
    return reader->bytes_passed + (reader->depth ? source_position(reader) : 0);
}

heed_status member_refuse_link(const member *link, heed_error *error) {
    return FAIL(
        error, HEED_BAD_INPUT,
        "%s: a link that cannot be followed; pack it with tar --dereference --hard-dereference",
        link->place);
}
