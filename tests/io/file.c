#include "tests/support/support.h"

#include <locale.h>
#include <stdlib.h>

Test(file, a_decimal_comma_is_refused_before_it_can_garble_a_number) {
    const char *path = scratch_file("table.csv", "0.5\n");
    scratch_file("map", "CHARMAP\n<U002C> \\x2c\nEND CHARMAP\n");
    scratch_file(
        "source",
        "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n");
    shell("localedef -c -f ./map -i ./source ./comma"); /* which warns of the other categories */
    setenv("LOCPATH", scratch(""), true);
    cr_assert_not_null(setlocale(LC_NUMERIC, "comma"));
    cr_assert_str_eq(text_of("%.1f", 0.5), "0,5");
    ASSERT_FAILS(file_read_text(test_arena, path, &(char *){0}, &test_error), HEED_BAD_ARGUMENT,
                 "setlocale(LC_NUMERIC");
    ASSERT_FAILS(file_write(path, "", 0, &test_error), HEED_BAD_ARGUMENT, "setlocale(LC_NUMERIC");
    setlocale(LC_NUMERIC, "C");
    cr_assert_str_eq(read_text(path), "0.5\n");
}

Test(file, a_file_is_no_folder) {
    ASSERT_FAILS(make_folders(scratch_file("sets.csv", ""), &test_error), HEED_BAD_INPUT,
                 "sets.csv: is a file");
}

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
