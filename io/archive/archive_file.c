#include "io/archive/archive_file.h"

#include "engine/core/numbers.h"
#include "io/fs/walk.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { AHEAD = 64 << 20, ADVICE_STEP = 128 << 10 };

heed_status archive_file_open(arena *owner, const char *path, archive_file *file,
                              heed_error *error) {
    *file = (archive_file){STDIN_FILENO};
    if (path_is_standard_input(path))
        return HEED_OK;
    struct stat status;
    TRY(file_open(owner, path, O_RDONLY, &file->descriptor, error));
    if (fstat(file->descriptor, &status) == 0 && S_ISREG(status.st_mode))
        file->size = (size_t)status.st_size;
    return HEED_OK;
}

heed_status archive_file_read(void *state, size_t offset, buffer *block, heed_error *error) {
    const archive_file *file = state;
    const size_t room = block->capacity - block->size;
    const ssize_t got = TEMP_FAILURE_RETRY(
        file->size ? pread(file->descriptor, buffer_end(block), room, (off_t)offset)
                   : read(file->descriptor, buffer_end(block), room));
    if (got < 0)
        return FAIL(error, HEED_SYSTEM, "%s", strerror(errno));
    block->size += (size_t)got;
    return HEED_OK;
}

/* The kernel cuts a request to its own window, so each is small. */
void archive_file_read_ahead(archive_file *file, size_t position) {
    const size_t end = min_size(position + AHEAD, file->size);
    for (file->advised = max_size(file->advised, position); file->advised < end;
         file->advised += ADVICE_STEP)
        posix_fadvise(file->descriptor, (off_t)file->advised, ADVICE_STEP, POSIX_FADV_WILLNEED);
}
