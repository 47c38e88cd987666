#include "models/gain/report/page.h"

#include "io/plot/html.h"

enum { TABLE_COLUMNS = 5 };

static const char *const TESTS[] = {"in set", "out of set"};

/* Table 1 of Bickford Smith, Luo, Roads and Love (2020), as printed: ρ, τ-b, β0, β1 and R². */
static const char *const PUBLISHED[HEED_PROPERTY_COUNT][HEED_TEST_COUNT][TABLE_COLUMNS] = {
    {{"0.96", "0.85", "0.04", "0.30", "0.92"}, {"-0.85", "-0.67", "-0.09", "-0.08", "0.71"}},
    {{"-0.97", "-0.91", "0.39", "-0.04", "0.94"}, {"0.69", "0.59", "-0.19", "(0.02)", "0.27"}},
    {{"-0.52", "-0.38", "0.21", "-0.11", "0.37"}, {"(0.38)", "(0.28)", "-0.15", "0.06", "0.30"}},
};

static void write_bounds(FILE *page, interval bounds) {
    if (isnan(bounds.low))
        fputs("none: an exact fit", page);
    else
        fprintf(page, "%.3f to %.3f", bounds.low, bounds.high);
}

static void write_trend(FILE *page, const trend *found,
                        const char *const published[TABLE_COLUMNS]) {
    const tested_value cells[TABLE_COLUMNS] = {
        found->rho, found->tau, found->intercept, found->slope, {found->r2, 0}};
    for (size_t column = 0; column < TABLE_COLUMNS; column++) {
        const tested_value cell = cells[column];
        fprintf(page, cell.p < 0.001 ? "<td>%.2f" : "<td>(%.2f)", cell.value);
        if (cell.p >= 0.001)
            fprintf(page, "<br><small>p %.3f</small>", cell.p);
        fputs("</td>", page);
        fprintf(page, "<td class=\"text\"><small>%s</small></td>", published[column]);
    }
    fputs("<td>", page);
    write_bounds(page, found->slope_interval);
    fputs("</td>", page);
}

static void write_table_1_note(FILE *page, bool small_groups) {
    fputs("<p class=\"note\">Spearman's ρ, Kendall's τ<sub>b</sub>, and the "
          "least-squares intercept β<sub>0</sub> and slope β<sub>1</sub> of the change in accuracy "
          "against the property, with size as its logarithm to base 2. A value in parentheses has "
          "p ≥ 0.001. The interval is the central 95% of a bootstrap over the sets",
          page);
    if (small_groups)
        fprintf(page,
                "; but for %d sets or fewer it is Student's, and the rank tests are exact. They "
                "cannot reach 0.001 with fewer than 7 sets",
                SMALL_SAMPLE);
    fputs(". Sets share classes and images, so they are less independent than the tests "
          "assume.</p>\n",
          page);
}

void write_table_1(FILE *page, const gain_analysis *analysis) {
    static const char *const HEADINGS[TABLE_COLUMNS] = {"ρ", "τ<sub>b</sub>", "β<sub>0</sub>",
                                                        "β<sub>1</sub>", "R²"};
    bool any = false, small_groups = false;
    for (heed_property property = 0; property < HEED_PROPERTY_COUNT; property++)
        for (heed_test test = 0; test < HEED_TEST_COUNT; test++) {
            const table_line *line = &analysis->lines[property][test];
            any |= !line->obstacle[0];
            small_groups |= !line->obstacle[0] && line->sets <= SMALL_SAMPLE;
        }
    if (!any)
        return;
    fputs("<h2>Table 1: this run beside the paper</h2>\n"
          "<table><thead><tr><th class=\"text\">Property</th><th "
          "class=\"text\">Test</th><th>Sets</th>",
          page);
    for (size_t column = 0; column < TABLE_COLUMNS; column++)
        fprintf(page, "<th>%s</th><th class=\"text\"><small>paper</small></th>", HEADINGS[column]);
    fputs("<th>Interval of β<sub>1</sub></th></tr></thead>\n<tbody>\n", page);
    for (heed_property property = 0; property < HEED_PROPERTY_COUNT; property++)
        for (heed_test test = 0; test < HEED_TEST_COUNT; test++) {
            const table_line *line = &analysis->lines[property][test];
            if (line->sets == 0)
                continue;
            fprintf(page, "<tr><th>%s</th><td class=\"text\">%s</td><td>%zu</td>",
                    test == HEED_IN_SET ? heed_property_names[property] : "", TESTS[test],
                    line->sets);
            if (line->obstacle[0])
                fprintf(page, "<td colspan=\"%d\" class=\"text\">No statistics: %s.</td>",
                        2 * TABLE_COLUMNS + 1, line->obstacle);
            else
                write_trend(page, &line->found, PUBLISHED[property][test]);
            fputs("</tr>\n", page);
        }
    fputs("</tbody></table>\n", page);
    write_table_1_note(page, small_groups);
}

static void write_slope(FILE *page, const table_line *line) {
    if (line->obstacle[0]) {
        write_number_cell(page, 0, NAN);
        return;
    }
    fprintf(page, "<td>%.3f <small>", line->found.slope.value);
    write_bounds(page, line->found.slope_interval);
    fputs("</small></td>", page);
}

void write_baseline_slopes(FILE *page, const gain_analysis *analysis) {
    size_t rows = 0;
    for (heed_property property = 0; property < HEED_PROPERTY_COUNT; property++)
        for (heed_test test = 0; test < HEED_TEST_COUNT; test++) {
            const table_line *tuned = &analysis->beyond[HEED_ALL_CLASSES][property][test];
            const table_line *shifted = &analysis->beyond[HEED_OFFSET][property][test];
            if (tuned->obstacle[0] && shifted->obstacle[0])
                continue;
            if (rows++ == 0)
                fputs("<h2>The slopes against the baselines</h2>\n<table><thead><tr>"
                      "<th class=\"text\">Property</th><th class=\"text\">Test</th><th>Less the "
                      "base</th>"
                      "<th>Less the gain for all classes</th><th>Less the "
                      "offset</th></tr></thead>\n<tbody>\n",
                      page);
            fprintf(page, "<tr><th>%s</th><td class=\"text\">%s</td>",
                    heed_property_names[property], TESTS[test]);
            write_slope(page, &analysis->lines[property][test]);
            write_slope(page, tuned);
            write_slope(page, shifted);
            fputs("</tr>\n", page);
        }
    if (rows > 0)
        fputs(
            "</tbody></table>\n<p class=\"note\">β<sub>1</sub> and its interval, for the attended "
            "accuracy less each of the three others.</p>\n",
            page);
}

static void write_joint_fit(FILE *page, const joint_fit *fit, heed_test test) {
    if (fit->obstacle[0]) {
        fprintf(page,
                "<tr><th>%s</th><td colspan=\"6\" class=\"text\">No regression: %s.</td></tr>\n",
                TESTS[test], fit->obstacle);
        return;
    }
    for (heed_property property = 0; property < HEED_PROPERTY_COUNT; property++) {
        const coefficient *slope = &fit->found.slopes[property];
        fprintf(page, "<tr><th>%s</th><td class=\"text\">%s</td><td>%.3f</td><td>",
                property == 0 ? TESTS[test] : "", heed_property_names[property],
                slope->estimate.value);
        write_bounds(page, slope->bounds);
        fprintf(page, "</td><td>%.2f</td><td>", slope->standardised);
        write_p(page, slope->estimate.p);
        fputs("</td>", page);
        fprintf(page, property == 0 ? "<td>%.2f</td></tr>\n" : "<td></td></tr>\n", fit->found.r2);
    }
}

void write_regression_table(FILE *page, const gain_analysis *analysis) {
    if (analysis->joint->sets == 0)
        return;
    fputs("<h2>The three properties together</h2>\n<table><thead><tr><th class=\"text\">Test</th>"
          "<th class=\"text\">Property</th><th>Slope</th><th>95% interval</th><th>Standardised</th>"
          "<th>p</th><th>R²</th></tr></thead>\n<tbody>\n",
          page);
    for (heed_test test = 0; test < HEED_TEST_COUNT; test++)
        write_joint_fit(page, &analysis->joint[test], test);
    fprintf(
        page,
        "</tbody></table>\n<p class=\"note\">A multiple regression of the change in accuracy over "
        "the %zu covarying sets, with size as its logarithm to base 2. Each slope holds the other "
        "two properties fixed. Sets share classes and images, so they are less independent than "
        "the t-tests and intervals assume.</p>\n",
        analysis->joint->sets);
}
