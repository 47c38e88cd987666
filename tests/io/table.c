#include "io/formats/table.h"
#include "tests/support/support.h"

#include <math.h>

static const char *const COLUMNS[] = {"set", "base_in", NULL};

static heed_status read_table(const char *text, table *sheet) {
    return table_read(test_arena, scratch_file("table.csv", text), COLUMNS, sheet, &test_error);
}

Test(table, spreadsheets_forms_give_the_same_cells) {
    const char *texts[] = {
        "set,base_in\n\"a, b\",0.25\n",
        "\xEF\xBB\xBFset,base_in\r\n\"a, b\",0.25\r\n",
        "set;base_in\ra, b;0,25",
        "My results\n\n Base In \tSET\tnote\n\t\t\n2.5E-01\t a, b\xC2\xA0\n\n",
        "sep=;\n\"set\";\"base_in\";;\n\"a, b\";\"25 %\";;\n;;;\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        table sheet;
        double number;
        ASSERT_OK(read_table(texts[i], &sheet));
        ASSERT_OK(table_number(&sheet, sheet.rows, "base_in", &number, &test_error));
        cr_assert(sheet.row_count == 1 && number == 0.25, "form %zu", i);
        cr_assert_str_eq(table_text(&sheet, sheet.rows, "set"), "a, b");
    }
}

Test(table, rs_and_spreadsheets_missing_values_are_empty_cells) {
    table sheet;
    ASSERT_OK(read_table("\"\",\"set\",\"base_in\"\n\"1\",\"a\",NA\n2,b,#N/A\n3,c,\n", &sheet));
    cr_assert_eq(sheet.row_count, 3);
    for (size_t i = 0; i < sheet.row_count; i++) {
        double number = 0;
        ASSERT_OK(table_number(&sheet, &sheet.rows[i], "base_in", &number, &test_error));
        cr_assert(isnan(number));
    }
}

Test(table, faults_name_the_file_and_the_cause) {
    const char *cases[][2] = {{"set,other\na,1\n", "no column is named 'base_in'"},
                              {"set,base_in\n", "no rows"},
                              {"set,base_in\n\"a,1\nb,2\n", "never closed"},
                              {"set,base_in\n\na,0,25\n", "line 3: 3 cells"},
                              {"set,base_in,set\na,1,b\n", "two columns"},
                              {"set,base_in\ncaf\xE9,1\n", "not UTF-8"}};
    table sheet;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ASSERT_FAILS(read_table(cases[i][0], &sheet), HEED_BAD_INPUT, cases[i][1]);
        ASSERT_CONTAINS(test_error.message, "table.csv");
    }
    const char *numbers[][2] = {
        {"set,base_in\na,nan\n", "line 2: base_in is 'nan'"},
        {"set,base_in\na,\"1,200\"\n", "'1,200', which may count thousands"},
        {"set;base_in\na;1.200\n", "'1.200', which may count thousands"}};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        ASSERT_OK(read_table(numbers[i][0], &sheet));
        ASSERT_FAILS(table_number(&sheet, sheet.rows, "base_in", &(double){0}, &test_error),
                     HEED_BAD_INPUT, numbers[i][1]);
    }
}

Test(table, text_survives_writing_and_no_cell_starts_as_a_formula) {
    const char *texts[] = {"=1+1", "'=1", "-x", "@a", "it's", "'quoted'", "<b>\"x\"</b>", "a;b,c"};
    output_file *output;
    ASSERT_OK(output_open(test_arena, scratch("out.csv"), &output, &test_error));
    fputs("set,base_in\n", output->stream);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        table_write_text(output->stream, texts[i]);
        fputs(",1\n", output->stream);
    }
    ASSERT_OK(output_commit(output, &test_error));
    cr_assert_eq(shell("grep -E '^\"?[-=+@]' out.csv").status, 1);

    table sheet;
    ASSERT_OK(read_table(read_text(scratch("out.csv")), &sheet));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        cr_assert_str_eq(table_text(&sheet, &sheet.rows[i], "set"), texts[i]);
}
