#include "tests/support/support.h"

#include "engine/core/random.h"

#include <ftw.h>
#include <math.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static arena memory;
static char scratch_folder[] = "/tmp/heed-test-XXXXXX";
static bool scratch_made;

arena *const test_arena = &memory;
heed_error test_error;

void *test_allocate(size_t count, size_t size) {
    void *block = arena_allocate(test_arena, count, size);
    if (!block)
        abort();
    return block;
}

static char *format_list(const char *format, va_list arguments) {
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        abort();
    ASSERT_OK(arena_adopt(test_arena, text, free, &test_error));
    return text;
}

char *text_of(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_scratch(void) {
    nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch(const char *name) {
    if (!scratch_made) {
        cr_assert_not_null(mkdtemp(scratch_folder));
        atexit(remove_scratch);
        scratch_made = true;
    }
    return text_of("%s/%s", scratch_folder, name);
}

const char *scratch_file(const char *name, const char *text) {
    const char *path = scratch(name);
    ASSERT_OK(file_write(path, text, strlen(text), &test_error));
    return path;
}

char *read_text(const char *path) {
    buffer *bytes;
    ASSERT_OK(buffer_create(test_arena, &bytes, &test_error));
    ASSERT_OK(file_read(path, SIZE_MAX, bytes, &test_error));
    return bytes->data;
}

static const char *absolute(const char *path) {
    char resolved[PATH_MAX];
    cr_assert_not_null(realpath(path, resolved), "%s is missing", path);
    return text_of("%s", resolved);
}

void skip_unless(bool available, const char *reason) {
    if (!available)
        cr_skip_test("%s", reason);
}

const char *shared_data(const char *name) {
    skip_unless(path_exists("../shared/data"), "../shared/data is absent");
    return absolute(text_of("../shared/data/%s", name));
}

const char *answer(const char *name) {
    return absolute(text_of("build/answers/%s", name));
}

float *load_floats(const char *path, size_t *count) {
    npy_array array;
    ASSERT_OK(npy_open(test_arena, path, &array, &test_error));
    const size_t size = shape_count(array.shape);
    float *values = NEW(float, size);
    for (size_t i = 0; i < size; i++)
        values[i] = (float)npy_value(&array, i);
    if (count)
        *count = size;
    return values;
}

float *random_floats(size_t count, double density, uint64_t seed) {
    random_stream stream = random_open(seed, "test", 0);
    float *values = NEW(float, count);
    for (size_t i = 0; i < count; i++)
        if (random_between(&stream, 0, 1) < density)
            values[i] = (float)random_between(&stream, -1, 1);
    return values;
}

double relative_error(const float *actual, const float *expected, size_t count) {
    double gap = 0, size = 0;
    for (size_t i = 0; i < count; i++) {
        gap += pow((double)actual[i] - expected[i], 2);
        size += pow(expected[i], 2);
    }
    return sqrt(gap / size);
}

double worst_row_error(const float *actual, const float *expected, size_t rows, size_t columns) {
    double worst = rows > 0 ? 0 : NAN;
    for (size_t start = 0; start < rows * columns; start += columns) {
        const double error = relative_error(actual + start, expected + start, columns);
        if (isnan(error) || error > worst)
            worst = error;
    }
    return worst;
}

size_t every_kernel_set(kernel_set sets[HEED_ISA_AVX512]) {
    size_t count = 0;
    for (heed_isa isa = HEED_ISA_BASELINE; isa <= HEED_ISA_AVX512; isa++)
        count += kernels_open(test_arena, isa, &sets[count], &test_error) == HEED_OK;
    cr_assert(count > 0);
    return count;
}

void run_if_chosen(const char *name, int (*program)(void)) {
    const char *chosen = getenv("HEED_TEST_PROGRAM");
    if (chosen && strcmp(chosen, name) == 0)
        exit(program());
}

/* Without BXFI_MAP, by which Criterion would take the process for one of its workers. */
const char *test_program(const char *name) {
    return text_of("env -u BXFI_MAP HEED_TEST_PROGRAM=%s heed-tests", name);
}

/* The statuses are those of a missing program, SIGILL, SIGABRT, SIGBUS, SIGFPE and SIGSEGV. A
 * pipeline's own status would hide a crash behind a later member's failure. */
static const char CRASH_WATCH[] =
    "watch_for_crash() { for status; do case $status in 127|132|134|135|136|139) "
    "echo $status >\"$SCRATCH/.crash\";; esac; done; }; "
    "set -E -o pipefail; trap 'watch_for_crash ${PIPESTATUS[*]}' ERR EXIT";

static shell_result run_shell(const char *options, const char *command) {
    const char *programs = text_of("%s", path_parent(absolute("/proc/self/exe")).text);
    char *script = text_of("cd '%s' || exit; exec >.out 2>.err; SCRATCH=$PWD PATH='%s':$PATH\n"
                           "%s; %s\n%s\n",
                           scratch(""), programs, CRASH_WATCH, options, command);
    pid_t process;
    int outcome;
    cr_assert_eq(
        posix_spawnp(&process, "bash", NULL, NULL, (char *[]){"bash", "-c", script, NULL}, environ),
        0);
    cr_assert_eq(waitpid(process, &outcome, 0), process);
    const shell_result result = {WEXITSTATUS(outcome), read_text(scratch(".out")),
                                 read_text(scratch(".err"))};
    cr_assert(WIFEXITED(outcome) && !path_exists(scratch(".crash")), "a crash in: %s\n%s", command,
              result.err);
    return result;
}

shell_result shell(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *command = format_list(format, arguments);
    va_end(arguments);
    return run_shell("", command);
}

char *shell_ok(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *command = format_list(format, arguments);
    va_end(arguments);
    const shell_result result = run_shell("set -e; shopt -s inherit_errexit", command);
    cr_assert_eq(result.status, 0, "%s\n%s%s", command, result.out, result.err);
    return result.out;
}
