/* Paths, whole-file reads, and writes that either happen completely or not at all. */
#ifndef HEED_IO_FS_FILE_H
#define HEED_IO_FS_FILE_H

#include "engine/core/buffer.h"

#include <limits.h>
#include <stdint.h>
#include <stdio.h>

/* One byte longer than the system allows, so that a cut path is refused rather than misread. */
typedef struct {
    char text[PATH_MAX + 1];
} file_path;

typedef struct {
    const uint8_t *data;
    size_t size;
} byte_span;

PRINTF_LIKE(1) file_path path_format(const char *format, ...);

/* `name` within `folder`; an absolute name stands as it is. */
file_path path_join(const char *folder, const char *name);

/* A pattern for glob, with or without GLOB_BRACE, that matches this path alone. */
file_path path_as_pattern(const char *path);

/* What follows the last slash. */
const char *path_base(const char *path);

/* What precedes the last slash, or ".". */
file_path path_parent(const char *path);

/* Without ".", ".." and spare slashes, going by the text alone; so also without a leading slash. */
file_path path_simplify(const char *path);

/* Whether `path` ends in one of a NULL-terminated list of suffixes, in any letter case. */
bool path_has_suffix(const char *path, const char *const *suffixes);

bool path_exists(const char *path);

bool path_is_folder(const char *path);

/* Makes the folder and any missing parents. */
heed_status make_folders(const char *path, heed_error *error);

/* Opens a descriptor that the arena closes. */
heed_status file_open(arena *owner, const char *path, int flags, int *descriptor,
                      heed_error *error);

/* Locks the file at `path` for the arena's lifetime, creating it if need be. *taken is false if
 * another holds it, on any host. Hosts may differ in whether flock works, or reaches the others, so
 * this also takes a lease (io/fs/lease.h), which may wait to see whether a holder is alive. */
heed_status file_try_lock(arena *owner, const char *path, bool *taken, heed_error *error);

/* From now on, this process waits for a file or folder that another is writing. */
void file_wait_for_locks(void);

/* Writes all of `data` to a descriptor that is open on `path`, from `offset` on. */
heed_status descriptor_write_at(int descriptor, const void *data, size_t size, uint64_t offset,
                                const char *path, heed_error *error);

/* Maps a regular file for reading, for the arena's lifetime. */
heed_status file_map(arena *owner, const char *path, byte_span *bytes, heed_error *error);

/* Appends a file or pipe of at most `limit` bytes. A NUL follows, which the size leaves out. */
heed_status file_read(const char *path, size_t limit, buffer *bytes, heed_error *error);

/* Reads UTF-8 text of at most 64 MiB into the arena, without a byte-order mark or no-break spaces.
 */
heed_status file_read_text(arena *owner, const char *path, char **text, heed_error *error);

/* Write to `stream` without checking: output_commit reports any failure. */
typedef struct {
    FILE *stream;
    file_path path, draft;
    arena lock; /* holds a lease on the draft, where there is no flock */
} output_file;

/* Starts a draft beside `path`, making folders as needed. The arena removes an abandoned draft.
 * Fails with HEED_CONFLICT while another is writing the same path. */
heed_status output_open(arena *owner, const char *path, output_file **output, heed_error *error);

/* Flushes the draft to the disk and renames it into place. */
heed_status output_commit(output_file *output, heed_error *error);

/* output_open, one write, and output_commit. */
heed_status file_write(const char *path, const void *data, size_t size, heed_error *error);

/* Removes the file if it is there, and any draft of it that a kill has left. */
void file_remove(const char *path);

#endif
