#include "io/formats/table.h"
#include "models/stats/statistics.h"
#include "tests/support/support.h"

#include <math.h>

static const char *const STATISTICS[] = {"n",       "rho",       "rho_p",       "tau_b",
                                         "tau_p",   "intercept", "intercept_p", "slope",
                                         "slope_p", "r2",        NULL};
enum { LINES = 6 };

static double cell(const char *file, size_t line, const char *column) {
    table sheet;
    double number;
    ASSERT_OK(
        table_read(test_arena, scratch(file), (const char *[]){column, NULL}, &sheet, &test_error));
    cr_assert(line < sheet.row_count);
    ASSERT_OK(table_number(&sheet, &sheet.rows[line], column, &number, &test_error));
    return number;
}

/* The report on `results` has a table whose columns hold the answer of that name. */
static void compare_table(const char *results, const char *file, const char *const *columns,
                          const char *name) {
    npy_array expected;
    ASSERT_OK(npy_open(test_arena, answer(text_of("trends/%s.npy", name)), &expected, &test_error));
    shell_ok("heed report '%s' --out report", results);
    const size_t lines = expected.shape.sizes[0], width = expected.shape.sizes[1];
    cr_assert_str_eq(shell_ok("wc -l <%s", file), text_of("%zu\n", lines + 1));
    for (size_t i = 0; i < lines * width; i++) {
        const double actual = cell(file, i / width, columns[i % width]),
                     wanted = npy_value(&expected, i);
        cr_expect(isnan(wanted) ? isnan(actual) : fabs(actual - wanted) <= 1e-9 * fabs(wanted),
                  "%s: %.12g, not %.12g", columns[i % width], actual, wanted);
    }
}

static void compare_with_scipy(const char *results, const char *name) {
    compare_table(results, "report/statistics.csv", STATISTICS, name);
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

Test(report, trends_against_a_baseline_match_scipy) {
    shell_ok(
        "awk -F, -v OFS=, 'NR == 1 { print $0, \"offset_accuracy_in,offset_accuracy_out\"; next } "
        "{ $13 = $6; $14 = $7; $6 = $7 = 0.125; print }' '%s' >moved.csv",
        answer("trends/tied.csv"));
    compare_table("moved.csv", "report/baselines.csv", STATISTICS, "tied");
    ASSERT_CONTAINS(read_text(scratch("report/report.html")), "The slopes against the baselines");
}

Test(report, a_multiple_regression_matches_scipy) {
    compare_table(answer("trends/covarying.csv"), "report/regression.csv",
                  (const char *[]){"n", "estimate", "standard_error", "p", "low", "high",
                                   "standardised", "r2"},
                  "regression");
    const char *page = read_text(scratch("report/report.html"));
    ASSERT_CONTAINS(page, "37 covarying sets");
    cr_assert_null(strstr(page, "Table 1"));

    const shell_result twins = shell("awk -F, -v OFS=, 'NR > 1 { $5 = $4 } 1' '%s' >twins.csv && "
                                     "heed report twins.csv --out report",
                                     answer("trends/covarying.csv"));
    ASSERT_CONTAINS(twins.err,
                    "no regression for accuracy_in: one property follows from the others");
    cr_assert_str_eq(shell_ok("wc -l <report/regression.csv"), "1\n");
}

Test(report, a_sweeps_intervals_over_seeds_match_scipy) {
    shell_ok("heed report '%s' --out report", answer("trends/tied.csv"));
    compare_table(answer("trends/sweep.csv"), "report/cells.csv",
                  (const char *[]){"seeds", "mean", "low", "high", "change"}, "cells");
    ASSERT_CONTAINS(read_text(scratch("report/report.html")), "&lt;b&gt;&#39;pool5");
    shell_ok("test ! -e report/statistics.csv && ls report/superseded/*/statistics.csv");
}

Test(detection, rates_of_0_and_1_move_by_half_a_trial) {
    const double z_99 = 2.3263478740408408, z_975 = 1.959963984540054; /* SciPy's norm.ppf */
    const detection found = measure_detection((observed_rate){1, 50}, (observed_rate){0, 20});
    cr_assert_float_eq(found.d_prime, z_99 + z_975, 1e-12);
    cr_assert_float_eq(found.criterion, (z_975 - z_99) / 2, 1e-12);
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
