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

Test(report, few_sets_get_exact_rank_tests_and_students_interval) {
    compare_with_scipy(answer("trends/small.csv"), "small");
    cr_assert_float_eq(cell("report/statistics.csv", 0, "rho_p"), 1 / 12.0, 1e-12);
    cr_assert_float_eq(cell("report/statistics.csv", 0, "tau_p"), 1 / 12.0, 1e-12);
    const float *intervals = load_floats(answer("trends/small-slopes.npy"), NULL);
    for (size_t line = 0; line < LINES; line++) {
        cr_expect_float_eq(cell("report/slopes.csv", line, "low"), intervals[2 * line], 1e-6);
        cr_expect_float_eq(cell("report/slopes.csv", line, "high"), intervals[2 * line + 1], 1e-6);
    }
}

Test(statistics, an_exact_fit_is_as_likely_as_its_order) {
    const double x[] = {.1, .2, .3, .4, .5, .6, .7, .8, .9, .9};
    const struct {
        size_t count;
        double p;
    } cases[] = {{3, 2 / 6.0}, {9, 2 / 362880.0}, {10, 4 / 3628800.0}};
    double y[COUNT_OF(x)];
    for (size_t i = 0; i < COUNT_OF(x); i++)
        y[i] = 0.7 - 0.3 * x[i];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        trend found;
        random_stream stream = random_open(0, "test", 0);
        ASSERT_OK(
            measure_trend((paired_sample){x, y, cases[i].count}, &stream, &found, &test_error));
        cr_expect_float_eq(found.rho.p / cases[i].p, 1, 1e-9);
        cr_expect_float_eq(found.slope.p / cases[i].p, 1, 1e-9);
        cr_expect(found.rho.value == -1 && isnan(found.intercept.p) &&
                  isnan(found.slope_interval.low));
    }
    regression fit;
    ASSERT_OK(regress((regression_sample){{x}, y, 1, COUNT_OF(x)}, &fit, &test_error));
    cr_assert_float_eq(fit.slopes->estimate.value, -0.3, 1e-12);
    cr_assert(isnan(fit.slopes->estimate.p) && isnan(fit.slopes->bounds.low));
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

/* With more trials, a rate of 0 or 1 moves less, and the measure goes towards the true one. */
Test(detection, a_bound_points_to_where_more_trials_lead) {
    const double rates[] = {0, 0.4, 1};
    for (size_t i = 0; i < 9; i++) {
        const double hit = rates[i / 3], alarm = rates[i % 3];
        const detection few = measure_detection((observed_rate){hit, 9}, (observed_rate){alarm, 9});
        const detection more[] = {
            measure_detection((observed_rate){hit, 99}, (observed_rate){alarm, 9}),
            measure_detection((observed_rate){hit, 9}, (observed_rate){alarm, 99})};
        bound_kind d_prime = NO_BOUND, criterion = NO_BOUND;
        for (const detection *next = more; next < more + COUNT_OF(more); next++) {
            d_prime |= (next->d_prime > few.d_prime) * LOWER_BOUND |
                       (next->d_prime < few.d_prime) * UPPER_BOUND;
            criterion |= (next->criterion > few.criterion) * LOWER_BOUND |
                         (next->criterion < few.criterion) * UPPER_BOUND;
        }
        cr_expect_eq(d_prime_bound(hit, alarm), d_prime);
        cr_expect_eq(criterion_bound(hit, alarm), criterion);
    }
}

#define COLUMNS_NEEDED                                                                             \
    "set,group,size,difficulty,similarity,base_in,base_out,accuracy_in,accuracy_out"
#define HEADER COLUMNS_NEEDED "\n"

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
    cr_assert_null(strstr(result.err, "for similarity"));
    cr_assert_float_eq(cell("report/statistics.csv", 0, "slope"), 0.1, 1e-9);
    cr_assert_eq(
        shell("sed 's/base64,[^\"]*//' report/*.csv report/*.html | grep -iwE 'nan|inf'").status,
        1);

    scratch_file("results.csv", HEADER "a,size,5,10,50,90,50,91,40\n");
    ASSERT_CONTAINS(shell("heed report results.csv --out report").err,
                    "line 2: difficulty is 10, outside 0 to 1");
}

/* The page for this results.csv, which must be made without a notice. */
static const char *page_for(const char *results) {
    scratch_file("results.csv", results);
    const shell_result made = shell("rm -rf report; heed report results.csv --out report");
    cr_assert(made.status == 0 && !*made.err, "%s", made.err);
    return read_text(scratch("report/report.html"));
}

Test(report, own_sets_get_base_against_attended_under_their_own_names) {
    const char *page = page_for(HEADER "100%s %n `id` @x,custom,2,.1,,.9,.5,.95,.4\n"
                                       "a'b\\n <i>&#x41;]]>,dogs,2,.1,,.8,.5,.7,.45\n"
                                       "éééééééééééééééééééééééééé-1,dogs,2,.1,,.8,.5,.7,.45\n");
    ASSERT_CONTAINS(page, "Base against attended");
    ASSERT_CONTAINS(page, "<b>+0.050</b>");
    ASSERT_CONTAINS(page, "do not say whether their gains converged");
    const char *absent[] = {"Table 1", "Figure 2", "Bars", "McNemar", "left out", "protocol"};
    for (size_t i = 0; i < COUNT_OF(absent); i++)
        cr_expect_null(strstr(page, absent[i]), "%s", absent[i]);
    const char *drawn = shell_ok("\"$HEED_PYTHON\" -c 'import xml.etree.ElementTree as xml; "
                                 "print(*xml.parse(\"report/figure2.svg\").getroot().itertext())'");
    ASSERT_CONTAINS(drawn, "100%s %n `id` @x");
    ASSERT_CONTAINS(drawn, "a'b\\n <i>&\u2060#x41;]]\u2060>");
    ASSERT_CONTAINS(drawn, "éééééééééééé…ééééééééé-1");

    cr_assert_null(strstr(page_for(HEADER "all,custom,9,.1,,.9,,.95,\n"), "Out of set"));
    cr_assert_null(strstr(read_text(scratch("report/figure2.svg")), "Out of set"));
}

#define CAVEATS ",converged,left_out,hit_rate,false_alarm_rate,d_prime,criterion"

Test(report, shows_paired_changes_convergence_leaks_and_bounds) {
    const char *page = page_for(COLUMNS_NEEDED CAVEATS
                                ",gained_in,lost_in,change_low_in,change_high_in,mcnemar_p_in\n"
                                "a,custom,2,.1,,.7,.5,.9,.4,1,7,1,.1,3.5,-0.5,9,1,.051,.349,.0215\n"
                                "b,custom,2,.1,,.7,.5,.7,.4,0,7,.5,.1,1.3,0.7,2,2,-.1,.1,1\n");
    const char *parts[] = {"class=\"alert\"><strong>1 of the 2 gains did not converge",
                           "<td>yes</td>",
                           "<td><mark>no</mark></td>",
                           "7 validation images were left out",
                           "<small>+0.051, +0.349</small>",
                           "0.021<small>9 : 1</small>",
                           "<td>≥3.50</td><td>≤-0.50</td>",
                           "<td>1.30</td><td>0.70</td>",
                           "<td>≥2.40</td><td>≤0.10</td>"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        cr_expect_not_null(strstr(page, parts[i]), "%s", parts[i]);
}

Test(report, a_sweep_carries_bounds_and_convergence_into_its_means) {
    const char *page = page_for("place,shape,intensity,seed," COLUMNS_NEEDED CAVEATS "\n"
                                "p,full,1,0,a,g,2,.1,,.7,.5,.9,.4,1,0,1,.1,3,0\n"
                                "p,full,5%s,0,a,g,2,.1,,.7,.5,.9,.4,1,0,.5,0,2,1\n"
                                "p,full,1,1,a,g,2,.1,,.7,.5,.9,.4,0,0,.5,1,-1,-1\n");
    ASSERT_CONTAINS(page, "1 of the 3 gains did not converge");
    cr_assert_str_eq(
        shell_ok("grep -E 'd_prime|criterion' report/cells.csv | cut -d, -f3,5,11,12"),
        "1,d_prime,mixed,1\n1,criterion,upper,1\n5%s,d_prime,lower,0\n5%s,criterion,lower,0\n");
    const char *figure = read_text(scratch("report/sweep.svg"));
    ASSERT_CONTAINS(figure, "≥");
    ASSERT_CONTAINS(figure, ">5%s<");
}

Test(report, describes_the_method_that_the_run_had) {
    const char *cases[][4] = {
        {"{}", "", "paper's protocol", "All 1,000"},
        {"{}", "\"answers\": \"present\"", "paper's protocol", "Only the classes"},
        {"{\"protocol\": \"converged\", \"answers\": \"present\"}", "", "on the training images",
         "Only the classes"},
        {"{}, {\"protocol\": \"converged\"}", "", "differ in <code>protocol", "All 1,000"}};
    shell_ok("mkdir records");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scratch_file("records/results.json",
                     text_of("{\"format\": 1, \"recipe\": {\"training\": [%s]}, \"result\": {%s}}",
                             cases[i][0], cases[i][1]));
        const char *page = page_for(HEADER "a,custom,2,.1,,.7,.5,.9,.4\n");
        ASSERT_CONTAINS(page, cases[i][2]);
        ASSERT_CONTAINS(page, cases[i][3]);
    }
}

Test(report, one_from_before_the_version_in_its_recipe_is_made_again) {
    page_for("place,shape,intensity,seed," HEADER "p,full,1,0,a,g,2,.1,,.7,.5,.9,.4\n");
    shell_ok("heed report results.csv --out report; test ! -e report/superseded; "
             "sed -i '/\"version\"/d' report/report.json; "
             "heed report results.csv --out report; ls report/superseded/*/report.html");
}

/* The class results are several times what table_scan reads at once. */
Test(report, many_sets_keep_their_rows_and_the_extremes_their_sections) {
    shell_ok(
        "seq 10000 | awk '{ print \"s\" $1 \",custom,1,.5,,.5,.5,\" $1 / 1e4 \",.4\" }' >rows; "
        "seq 10000 | awk 'BEGIN { print \"set,class,test,images,base_correct,correct\" } "
        "{ for (c = 0; c < 8; c++) print \"s\" $1 \",n0\" "
        "substr(\"14407641443537148485014913611494475149633114980411514668\", 1 + 7 * c, 7) "
        "\",\" (c ? \"out\" : \"in\") \",10,5,\" (c ? 5 - (c == 1) : 6 + 2 * ($1 > 7500)) }' "
        ">class-results.csv");
    const char *page = page_for(text_of(HEADER "%s", read_text(scratch("rows"))));
    cr_assert(strlen(page) < 20000000);
    cr_assert_not_null(strstr(page, "tench</span></td><td>+0.150</td>"));
    cr_assert_not_null(strstr(page, "goldfish</span></td><td>-0.100</td>"));
    cr_assert_str_eq(shell_ok("grep -c '<td><b>' report/report.html"), "10000\n");
    cr_assert_str_eq(shell_ok("grep -oP '<summary>s\\K[0-9]+' report/report.html"),
                     shell_ok("seq 50; seq 9951 10000"));
    ASSERT_CONTAINS(
        shell("echo s1,tench,in,x,1,1 >>class-results.csv; heed report results.csv --out report")
            .err,
        "line 80002: images is 'x'");
}

Test(report, a_missing_gnuplot_is_found_before_any_work) {
    scratch_file("results.csv", HEADER "a,custom,2,.1,,.7,.5,.9,.4\n");
    const char *commands[] = {"report results.csv", "dbm study shapes"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const shell_result result =
            shell("heed=$(command -v heed); PATH=/none $heed %s --out out", commands[i]);
        cr_assert(result.status == 1 && !path_exists(scratch("out")));
        ASSERT_CONTAINS(result.err, "gnuplot draws the figures");
    }
}
