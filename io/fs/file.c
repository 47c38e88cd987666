#include "io/fs/file.h"

#include "io/fs/lease.h"

#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <stdarg.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <unistr.h>

file_path path_format(const char *format, ...) {
    file_path path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
}

file_path path_join(const char *folder, const char *name) {
    if (name[0] == '/' || folder[0] == '\0' || strcmp(folder, ".") == 0)
        return path_format("%s", name);
    return path_format("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
}

file_path path_as_pattern(const char *path) {
    const file_path bounded = path_format("%s", path);
    char quoted[2 * sizeof bounded.text], *end = quoted;
    for (const char *at = bounded.text; *at; *end++ = *at++)
        if (strchr("\\*?[{", *at))
            *end++ = '\\';
    *end = '\0';
    return path_format("%s", quoted);
}

const char *path_base(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

file_path path_parent(const char *path) {
    const int length = (int)(path_base(path) - path);
    return length == 0 ? path_format(".") : path_format("%.*s", length > 1 ? length - 1 : 1, path);
}

file_path path_simplify(const char *path) {
    file_path parts = path_format("%s", path), simple = {""};
    char *end = simple.text, *rest;
    for (char *part = strtok_r(parts.text, "/", &rest); part; part = strtok_r(NULL, "/", &rest))
        if (strcmp(part, "..") == 0) {
            char *slash = strrchr(simple.text, '/');
            *(end = slash ? slash : simple.text) = '\0';
        } else if (strcmp(part, ".") != 0) {
            end = stpcpy(stpcpy(end, end > simple.text ? "/" : ""), part);
        }
    return simple;
}

bool path_has_suffix(const char *path, const char *const *suffixes) {
    const size_t length = strlen(path);
    for (; *suffixes; suffixes++)
        if (length >= strlen(*suffixes) &&
            strcasecmp(path + length - strlen(*suffixes), *suffixes) == 0)
            return true;
    return false;
}

bool path_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

heed_status make_folders(const char *path, heed_error *error) {
    file_path partial = path_format("%s/", path);
    for (char *slash = partial.text; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(partial.text, 0777) != 0 && errno != EEXIST)
            return FAIL_ERRNO(error, partial.text, "make the folder");
    }
    return path_is_folder(path)
               ? HEED_OK
               : FAIL(error, HEED_BAD_INPUT, "%s: is a file, where a folder is needed", path);
}

static void close_descriptor(void *descriptor) {
    close(*(int *)descriptor);
}

heed_status file_open(arena *owner, const char *path, int flags, int *descriptor,
                      heed_error *error) {
    int *kept = ARENA_NEW(owner, int, 1);
    TRY(arena_check(owner, error));
    *descriptor = *kept = open(path, flags | O_CLOEXEC, 0666);
    if (*kept < 0)
        return FAIL_ERRNO(error, path, "open");
    return arena_adopt(owner, kept, close_descriptor, error);
}

static _Atomic bool waits_for_locks;

void file_wait_for_locks(void) {
    waits_for_locks = true;
}

/* After a lock was refused. Returns whether to try again. */
static bool wait_for_lock(void) {
    enum { MICROSECONDS = 200000 };
    if (waits_for_locks)
        usleep(MICROSECONDS);
    return waits_for_locks;
}

typedef enum { FLOCK_TAKEN, FLOCK_REFUSED, FLOCK_UNSUPPORTED } flock_outcome;

/* File systems say "unsupported" in many ways: Lustre with ENOSYS, NFS with ENOLCK, and Cray's DVS
 * with the kernel's own ENOTSUPP, 524. NFS also needs the descriptor to be open for writing. */
static flock_outcome try_flock(int descriptor) {
    return flock(descriptor, LOCK_EX | LOCK_NB) == 0 ? FLOCK_TAKEN
           : errno == EWOULDBLOCK                    ? FLOCK_REFUSED
                                                     : FLOCK_UNSUPPORTED;
}

heed_status file_try_lock(arena *owner, const char *path, bool *taken, heed_error *error) {
    int descriptor;
    TRY(file_open(owner, path, O_RDWR | O_CREAT, &descriptor, error));
    do {
        const flock_outcome outcome = try_flock(descriptor);
        *taken = false;
        if (outcome != FLOCK_REFUSED)
            TRY(lease_try(owner, path, outcome == FLOCK_TAKEN, taken, error));
    } while (!*taken && wait_for_lock());
    if (!*taken)
        flock(descriptor, LOCK_UN);
    return HEED_OK;
}

heed_status descriptor_write_at(int descriptor, const void *data, size_t size, uint64_t offset,
                                const char *path, heed_error *error) {
    TRY(leases_check(path, error));
    for (size_t written = 0; written < size;) {
        const ssize_t step = pwrite(descriptor, (const char *)data + written, size - written,
                                    (off_t)(offset + written));
        if (step < 0)
            return FAIL_ERRNO(error, path, "write");
        written += (size_t)step;
    }
    return HEED_OK;
}

static void unmap(void *span) {
    const byte_span *bytes = span;
    munmap((void *)bytes->data, bytes->size);
}

heed_status file_map(arena *owner, const char *path, byte_span *bytes, heed_error *error) {
    SCOPED_ARENA(scratch);
    int descriptor;
    struct stat status;
    TRY(file_open(&scratch, path, O_RDONLY | O_NONBLOCK, &descriptor, error));
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return FAIL(error, HEED_BAD_INPUT, "%s: %s", path,
                    path_is_folder(path) ? "is a folder, where a file is needed"
                                         : "not a regular file");
    if (status.st_size == 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: the file is empty", path);

    byte_span *kept = ARENA_NEW(owner, byte_span, 1);
    TRY(arena_check(owner, error));
    void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED, descriptor, 0);
    if (data == MAP_FAILED)
        return FAIL_ERRNO(error, path, "map");
    *bytes = *kept = (byte_span){data, (size_t)status.st_size};
    return arena_adopt(owner, kept, unmap, error);
}

heed_status file_read(const char *path, size_t limit, buffer *bytes, heed_error *error) {
    enum { CHUNK = 64 << 10 };
    SCOPED_ARENA(scratch);
    int descriptor;
    struct stat status;
    TRY(file_open(&scratch, path, O_RDONLY, &descriptor, error));
    const bool may_fit = fstat(descriptor, &status) != 0 || (size_t)status.st_size <= limit;
    for (const size_t start = bytes->size; may_fit && bytes->size - start <= limit;) {
        TRY(buffer_reserve(bytes, CHUNK, error));
        const ssize_t got = read(descriptor, buffer_end(bytes), CHUNK);
        if (got < 0)
            return FAIL_ERRNO(error, path, "read");
        if (got == 0) {
            *(char *)buffer_end(bytes) = '\0';
            return HEED_OK;
        }
        bytes->size += (size_t)got;
    }
    return FAIL(error, HEED_BAD_INPUT, "%s: larger than the limit of %zu MiB", path, limit >> 20);
}

/* Numbers go through strtod and printf, and a decimal comma would split the cells of a table. */
static heed_status check_locale(const char *path, heed_error *error) {
    if (strcmp(nl_langinfo(RADIXCHAR), ".") != 0)
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "%s: the program's locale has '%s' for a decimal point; call "
                    "setlocale(LC_NUMERIC, \"C\") before heed",
                    path, nl_langinfo(RADIXCHAR));
    return HEED_OK;
}

/* Text pasted from a page or a spreadsheet brings no-break spaces, which look like plain ones. */
static void flatten_spaces(char *text) {
    char *out = text;
    for (; *text; text++, out++) {
        const bool no_break = text[0] == '\xC2' && text[1] == '\xA0';
        text += no_break;
        *out = *text;
        if (no_break)
            *out = ' ';
    }
    *out = '\0';
}

heed_status file_read_text(arena *owner, const char *path, char **text, heed_error *error) {
    static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";
    buffer *bytes;
    TRY(check_locale(path, error));
    TRY(buffer_create(owner, &bytes, error));
    TRY(file_read(path, 64 << 20, bytes, error));
    *text = bytes->data;
    if (strlen(*text) != bytes->size || u8_check(bytes->data, bytes->size))
        return FAIL(error, HEED_BAD_INPUT, "%s: not UTF-8 text; save it with that encoding", path);
    if (strncmp(*text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        *text += strlen(BYTE_ORDER_MARK);
    flatten_spaces(*text);
    return HEED_OK;
}

static file_path draft_of(const char *path) {
    return path_format("%s.part", path);
}

static void close_draft(output_file *output) {
    if (output->stream)
        fclose(output->stream);
    output->stream = NULL;
    arena_release(&output->lock);
}

static void discard_draft(void *file) {
    output_file *output = file;
    if (output->stream)
        unlink(output->draft.text);
    close_draft(output);
}

static heed_status lock_draft(output_file *output, int descriptor, bool *taken, heed_error *error) {
    const flock_outcome outcome = try_flock(descriptor);
    *taken = outcome == FLOCK_TAKEN;
    if (outcome == FLOCK_UNSUPPORTED)
        TRY(lease_try(&output->lock, output->draft.text, false, taken, error));
    struct stat held, named; /* its last holder may have just renamed or removed it */
    *taken = *taken && fstat(descriptor, &held) == 0 && stat(output->draft.text, &named) == 0 &&
             held.st_ino == named.st_ino;
    return HEED_OK;
}

/* Leaves the stream NULL if another is writing the draft. */
static heed_status open_draft(output_file *output, heed_error *error) {
    const int descriptor = open(output->draft.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0 || !(output->stream = fdopen(descriptor, "w")))
        return FAIL_ERRNO(error, output->path.text, "write");
    bool taken = false;
    const heed_status status = lock_draft(output, descriptor, &taken, error);
    if (!taken)
        close_draft(output);
    return status;
}

heed_status output_open(arena *owner, const char *path, output_file **output, heed_error *error) {
    output_file *file = *output = ARENA_NEW(owner, output_file, 1);
    TRY(arena_adopt(owner, file, discard_draft, error));
    TRY(check_locale(path, error));
    TRY(make_folders(path_parent(path).text, error));
    file->path = path_format("%s", path);
    file->draft = draft_of(path);
    do
        TRY(open_draft(file, error));
    while (!file->stream && wait_for_lock());
    if (!file->stream)
        return FAIL(error, HEED_CONFLICT, "%s: another heed is writing it", path);
    return ftruncate(fileno(file->stream), 0) == 0 ? HEED_OK : FAIL_ERRNO(error, path, "write");
}

heed_status output_commit(output_file *output, heed_error *error) {
    TRY(leases_check(output->path.text, error));
    if (fflush(output->stream) != 0)
        return FAIL_ERRNO(error, output->path.text, "write");
    if (ferror(output->stream)) /* errno no longer says why */
        return FAIL(error, HEED_SYSTEM, "%s: cannot write: a part was refused; was the disk full?",
                    output->path.text);
    if (fsync(fileno(output->stream)) != 0 || rename(output->draft.text, output->path.text) != 0)
        return FAIL_ERRNO(error, output->path.text, "write");
    close_draft(output);
    return HEED_OK;
}

heed_status file_write(const char *path, const void *data, size_t size, heed_error *error) {
    SCOPED_ARENA(scratch);
    output_file *output;
    TRY(output_open(&scratch, path, &output, error));
    fwrite(data, 1, size, output->stream);
    return output_commit(output, error);
}

void file_remove(const char *path) {
    unlink(draft_of(path).text);
    unlink(path);
}
