#include "engine/statistics.h"
#include "io/table.h"
#include "tests/support/support.h"

#include <math.h>

static const char *const STATISTICS[] = {"n",       "rho",       "rho_p",       "tau_b",
                                         "tau_p",   "intercept", "intercept_p", "slope",
                                         "slope_p", "r2",        NULL};
enum { LINES = 6, STATISTIC_COUNT = COUNT_OF(STATISTICS) - 1 };

static double cell(const char *file, size_t line, const char *column) {
    table sheet;
    double number;
    ASSERT_OK(
        table_read(test_arena, scratch(file), (const char *[]){column, NULL}, &sheet, &test_error));
    cr_assert(line < sheet.row_count);
    ASSERT_OK(table_number(&sheet, &sheet.rows[line], column, &number, &test_error));
    return number;
}

static void compare_with_scipy(const char *results, const char *name) {
    npy_array expected;
    ASSERT_OK(npy_open(test_arena, answer(text_of("trends/%s.npy", name)), &expected, &test_error));
    shell_ok("heed report '%s' --out report", results);
    for (size_t i = 0; i < LINES * STATISTIC_COUNT; i++) {
        const char *column = STATISTICS[i % STATISTIC_COUNT];
        const double actual = cell("report/statistics.csv", i / STATISTIC_COUNT, column),
                     wanted = npy_value(&expected, i);
        cr_expect(fabs(actual - wanted) <= 1e-9 * fabs(wanted), "%s: %.12g, not %.12g", column,
                  actual, wanted);
    }
}

Test(report, gives_the_papers_table_1) {
    static const char *const COLUMNS[][2] = {
        {"rho", "rho_p"}, {"tau_b", "tau_p"}, {"intercept", "intercept_p"}, {"slope", "slope_p"}};
    static const char *const PRINTED[LINES] = {
        "0.96 0.85 0.04 0.30 0.92",    "-0.85 -0.67 -0.09 -0.08 0.71",
        "-0.97 -0.91 0.39 -0.04 0.94", "0.69 0.59 -0.19 (0.02) 0.27",
        "-0.52 -0.38 0.21 -0.11 0.37", "(0.38) (0.28) -0.15 0.06 0.30"};
    compare_with_scipy(shared_data("gain-paper/results.csv"), "paper");
    const float *intervals = load_floats(answer("trends/paper-slopes.npy"), NULL);
    for (size_t line = 0; line < LINES; line++) {
        const char *text = "";
        for (size_t i = 0; i < COUNT_OF(COLUMNS); i++)
            text = text_of(cell("report/statistics.csv", line, COLUMNS[i][1]) < 0.001 ? "%s%.2f "
                                                                                      : "%s(%.2f) ",
                           text, cell("report/statistics.csv", line, COLUMNS[i][0]));
        cr_expect_str_eq(text_of("%s%.2f", text, cell("report/statistics.csv", line, "r2")),
                         PRINTED[line]);

        const float low = intervals[2 * line], high = intervals[2 * line + 1]; /* of other draws */
        cr_expect_float_eq(cell("report/slopes.csv", line, "low"), low, 0.05 * (high - low));
        cr_expect_float_eq(cell("report/slopes.csv", line, "high"), high, 0.05 * (high - low));
    }
    ASSERT_CONTAINS(read_text(scratch("report/report.html")), "window shade");
    shell_ok("head -c 4 report/figure2.pdf | grep -q PDF && grep -q Similarity report/figure2.svg");
}

Test(report, matches_scipy_with_ties) {
    compare_with_scipy(answer("trends/tied.csv"), "tied");
    const float *wilson = load_floats(answer("trends/wilson.npy"), NULL);
    cr_assert_float_eq(cell("report/accuracies.csv", 0, "low"), wilson[2 * 8], 1e-7);
    for (size_t hits = 0; hits <= 16; hits++) {
        const interval bounds = binomial_interval((double)hits / 16, 16);
        cr_assert_float_eq(bounds.low, wilson[2 * hits], 1e-7);
        cr_assert_float_eq(bounds.high, wilson[2 * hits + 1], 1e-7);
    }
}

#define HEADER "set,group,size,difficulty,similarity,base_in,base_out,accuracy_in,accuracy_out\n"

Test(report, names_what_has_no_statistics_and_writes_no_nan) {
    scratch_file("results.csv",
                 HEADER "a,difficulty,5,.1,.5,.9,.5,.91,.4\nb,difficulty,5,.2,.5,.8,.6,.82,.5\n"
                        "c,difficulty,5,.3,.5,.7,.7,.73,.6\nd,size,4,.1,,.9,.5,.9,.4\n"
                        "e,size,4,.1,,.9,.5,.8,.3\nf,size,4,.1,,.9,,.7,\n"
                        "g,sise,8,.1,,.9,.5,.9,.4\n");
    const shell_result result = shell("heed report results.csv --out report");
    cr_assert_eq(result.status, 0, "%s", result.err);
    ASSERT_CONTAINS(result.err, "difficulty: accuracy_out less base_out is constant");
    ASSERT_CONTAINS(result.err, "such as 'g', whose group 'sise'");
    ASSERT_CONTAINS(result.err, "the size column is constant");
    ASSERT_CONTAINS(result.err, "similarity: the group is empty");
    cr_assert_float_eq(cell("report/statistics.csv", 0, "slope"), 0.1, 1e-9);
    cr_assert_eq(
        shell("sed 's/base64,[^\"]*//' report/*.csv report/*.html | grep -iwE 'nan|inf'").status,
        1);

    scratch_file("results.csv", HEADER "a,size,5,10,50,90,50,91,40\n");
    ASSERT_CONTAINS(shell("heed report results.csv --out report").err,
                    "line 2: difficulty is 10, outside 0 to 1");
}
