/* What the tests share. They run from the project's root. */
#ifndef HEED_TESTS_SUPPORT_H
#define HEED_TESTS_SUPPORT_H

#include "engine/core/numbers.h"
#include "engine/kernels/kernels.h"
#include "io/formats/npy.h"
#include "io/fs/file.h"

#include <criterion/criterion.h>
#include <string.h>

/* Each test is a process of its own, with its own arena, error and scratch folder. */
extern arena *const test_arena;
extern heed_error test_error;

#define NEW(type, count) ((type *)test_allocate((count), sizeof(type)))

#define ASSERT_OK(call) cr_assert_eq((call), HEED_OK, "%s", test_error.message)

#define ASSERT_CONTAINS(text, part)                                                                \
    cr_assert_not_null(strstr((text), (part)), "'%s' is not in: %s", (part), (text))

/* The call fails with this status, and its message holds `cause`. */
#define ASSERT_FAILS(call, status, cause)                                                          \
    do {                                                                                           \
        cr_assert_eq((call), (status), "%s", test_error.message);                                  \
        ASSERT_CONTAINS(test_error.message, (cause));                                              \
    } while (0)

void *test_allocate(size_t count, size_t size);

PRINTF_LIKE(1) char *text_of(const char *format, ...);

/* A path in the test's scratch folder, which is removed afterwards. */
const char *scratch(const char *name);

/* Writes a scratch file, and returns its path. */
const char *scratch_file(const char *name, const char *text);

char *read_text(const char *path);

/* Skips a test that this machine cannot run. */
void skip_unless(bool available, const char *reason);

/* A path under ../shared/data, for a check that is about real data. Skips the test if that folder
 * is absent. */
const char *shared_data(const char *name);

/* A path under build/answers, which tests/reference computes independently. */
const char *answer(const char *name);

/* An NPY file's elements as floats. `count` may be NULL. */
float *load_floats(const char *path, size_t *count);

/* Uniform on [−1, 1); a share 1 − density of them is zero. */
float *random_floats(size_t count, double density, uint64_t seed);

/* ‖actual − expected‖ / ‖expected‖. */
double relative_error(const float *actual, const float *expected, size_t count);

/* The largest relative error of any row; NaN if one has that, or if there is no row. */
double worst_row_error(const float *actual, const float *expected, size_t rows, size_t columns);

/* Opens the kernels of each instruction set that this CPU has, and returns how many. */
size_t every_kernel_set(kernel_set sets[HEED_ISA_AVX512]);

typedef struct {
    int status;
    char *out, *err;
} shell_result;

/* Runs a command in the scratch folder, with this build's heed first on the PATH. The shell is bash
 * with pipefail, so read pipes to their end. A crash fails the test. */
PRINTF_LIKE(1) shell_result shell(const char *format, ...);

/* The same, but every step must succeed, as under `set -e`. Returns its standard output. */
PRINTF_LIKE(1) char *shell_ok(const char *format, ...);

/* Defines a program for a test to start where it needs a process with an
 * environment or a launcher of its own. It returns its exit status, and cannot use assertions. */
#define TEST_PROGRAM(name)                                                                         \
    static int name(void);                                                                         \
    __attribute__((constructor)) static void offer_##name(void) {                                  \
        run_if_chosen(#name, name);                                                                \
    }                                                                                              \
    static int name(void)

void run_if_chosen(const char *name, int (*program)(void));

/* The shell command that starts it. */
const char *test_program(const char *name);

#endif
