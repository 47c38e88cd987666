#include "io/archive/tar_writer.h"

#include <archive.h>
#include <archive_entry.h>

static heed_status check(const tar_writer *tar, bool succeeded, heed_error *error) {
    if (succeeded)
        return HEED_OK;
    return FAIL(error, HEED_SYSTEM, "%s: cannot write: %s", tar->output->path.text,
                archive_error_string(tar->archive));
}

static void release_archive(void *archive) {
    archive_write_free(archive);
}

heed_status tar_open(arena *owner, const char *path, tar_writer *tar, heed_error *error) {
    TRY(output_open(owner, path, &tar->output, error));
    tar->archive = archive_write_new();
    TRY(arena_adopt(owner, tar->archive, release_archive, error));
    archive_write_set_format_pax_restricted(tar->archive);
    return check(tar, archive_write_open_FILE(tar->archive, tar->output->stream) == ARCHIVE_OK,
                 error);
}

heed_status tar_add(tar_writer *tar, const char *name, byte_span content, heed_error *error) {
    struct archive_entry *entry = archive_entry_new();
    if (!entry)
        return FAIL_MEMORY(error);
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)content.size);
    const bool written =
        archive_write_header(tar->archive, entry) >= ARCHIVE_WARN &&
        archive_write_data(tar->archive, content.data, content.size) == (la_ssize_t)content.size;
    archive_entry_free(entry);
    return check(tar, written, error);
}

heed_status tar_commit(tar_writer *tar, heed_error *error) {
    TRY(check(tar, archive_write_close(tar->archive) == ARCHIVE_OK, error));
    return output_commit(tar->output, error);
}
