#include "io/archive/archive_file.h"

#include "engine/core/numbers.h"
#include "io/archive/gzip.h"
#include "io/fs/walk.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK = 1 << 20, AHEAD = 64 << 20, ADVICE_STEP = 128 << 10 };

struct archive_file {
    int descriptor;
    size_t size;            /* 0 for a pipe */
    struct archive *seeker; /* the archive, if it reads the descriptor itself */
    size_t streamed;        /* or else how much has gone through `block` */
    size_t advised;
    uint8_t *block;
};

static size_t block_size(const archive_file *file) {
    return file->size > 0 ? min_size(file->size, BLOCK) : BLOCK;
}

heed_status archive_file_open(arena *owner, const char *path, archive_file **file,
                              heed_error *error) {
    archive_file *fresh = *file = ARENA_NEW(owner, archive_file, 1);
    TRY(arena_check(owner, error));
    fresh->descriptor = STDIN_FILENO;
    if (!path_is_standard_input(path)) {
        struct stat status;
        TRY(file_open(owner, path, O_RDONLY, &fresh->descriptor, error));
        if (fstat(fresh->descriptor, &status) == 0 && S_ISREG(status.st_mode))
            fresh->size = (size_t)status.st_size;
    }
    fresh->block = ARENA_NEW(owner, uint8_t, block_size(fresh));
    return arena_check(owner, error);
}

static la_ssize_t read_block(struct archive *archive, void *state, const void **block) {
    archive_file *file = state;
    const ssize_t got = TEMP_FAILURE_RETRY(read(file->descriptor, file->block, block_size(file)));
    if (got < 0) {
        archive_set_error(archive, errno, "%s", strerror(errno));
        return ARCHIVE_FATAL;
    }
    *block = file->block;
    file->streamed += (size_t)got;
    return got;
}

int archive_file_attach(archive_file *file, struct archive *archive, bool *unpacked) {
    uint8_t start[2];
    if (file->size == 0 || pread(file->descriptor, start, sizeof start, 0) != sizeof start ||
        gzip_starts(start, sizeof start))
        return gzip_open_archive(archive, read_block, file, unpacked);
    file->seeker = archive;
    return archive_read_open_fd(archive, file->descriptor, block_size(file));
}

size_t archive_file_position(const archive_file *file) {
    return file->seeker ? (size_t)archive_filter_bytes(file->seeker, -1) : file->streamed;
}

/* The kernel cuts a request to its own window, so each is small. */
void archive_file_read_ahead(archive_file *file) {
    const size_t position = archive_file_position(file);
    const size_t end = min_size(position + AHEAD, file->size);
    for (file->advised = max_size(file->advised, position); file->advised < end;
         file->advised += ADVICE_STEP)
        posix_fadvise(file->descriptor, (off_t)file->advised, ADVICE_STEP, POSIX_FADV_WILLNEED);
}
