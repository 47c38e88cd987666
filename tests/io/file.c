#include "tests/support/support.h"

Test(file, an_output_has_one_writer_and_replaces_what_a_kill_left) {
    const char *path = scratch("a");
    output_file *first;
    scratch_file("a.part", "a longer draft");
    ASSERT_OK(output_open(test_arena, path, &first, &test_error));
    fputs("first", first->stream);
    ASSERT_FAILS(file_write(path, "second", 6, &test_error), HEED_CONFLICT, "another heed");
    ASSERT_OK(output_commit(first, &test_error));
    cr_assert_str_eq(shell_ok("cat a*"), "first");
}
