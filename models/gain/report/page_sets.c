/* The table with a row for every set. */
#include "models/gain/report/page.h"

#include "io/plot/html.h"

/* A longer table scrolls, and leaves each accuracy's own interval to accuracies.csv. */
enum { SHORT_TABLE = 100 };

/* A column that no set fills is left out. */
typedef struct {
    bool training, tests[HEED_TEST_COUNT], trials, paired;
} column_choice;

static column_choice choose_columns(result_list results) {
    column_choice shown = {.paired = has_paired_changes(results)};
    for (const heed_result *result = results.rows; result < results.rows + results.count;
         result++) {
        for (heed_test test = 0; test < HEED_TEST_COUNT; test++)
            shown.tests[test] |= !isnan(accuracy_change(result, test));
        shown.training |= !isnan(result->converged) || !isnan(result->epochs);
        shown.trials |= results.count <= SHORT_TABLE && !isnan(result->trials[HEED_IN_SET]);
    }
    return shown;
}

static void write_header(FILE *page, const column_choice *shown) {
    fprintf(page, "<thead><tr><th colspan=\"%d\"></th>", 3 + shown->training);
    for (heed_test test = 0; test < HEED_TEST_COUNT; test++)
        if (shown->tests[test])
            fprintf(page, "<th colspan=\"%d\" class=\"span\">%s</th>", 3 + shown->paired,
                    TEST_STYLES[test].title);
    fputs("</tr>\n<tr><th class=\"text\">Set</th><th>Size</th>"
          "<th>Difficulty<small>similarity</small></th>",
          page);
    fputs(shown->training ? "<th>Converged<small>epochs</small></th>" : "", page);
    for (heed_test test = 0; test < HEED_TEST_COUNT; test++)
        if (shown->tests[test])
            fprintf(page, "<th>base</th><th>attended</th><th>change</th>%s",
                    shown->paired ? "<th>p</th>" : "");
    fputs("</tr></thead>\n", page);
}

/* Ends a cell, with a second line if the value exists. */
static void end_cell(FILE *page, const char *format, double value) {
    if (!isnan(value)) {
        fputs("<small>", page);
        fprintf(page, format, value);
        fputs("</small>", page);
    }
    fputs("</td>", page);
}

static void write_accuracy(FILE *page, double accuracy, double trials) {
    const interval bounds = binomial_interval(accuracy, trials);
    fputs("<td>", page);
    write_number(page, 3, accuracy);
    if (!isnan(accuracy) && !isnan(trials))
        fprintf(page, "<small>%.2f–%.2f</small>", bounds.low, bounds.high);
    fputs("</td>", page);
}

static void write_test(FILE *page, const heed_result *result, heed_test test,
                       const column_choice *shown) {
    const heed_paired_change *pairs = &result->changes[test];
    const double change = accuracy_change(result, test);
    const double trials = shown->trials ? result->trials[test] : NAN;
    write_accuracy(page, result->base[test], trials);
    write_accuracy(page, result->accuracy[test], trials);
    fprintf(page, isnan(change) ? "<td>–" : "<td><b>%+.3f</b>", change);
    if (!isnan(pairs->low + pairs->high))
        fprintf(page, "<small>%+.3f, %+.3f</small>", pairs->low, pairs->high);
    fputs("</td>", page);
    if (!shown->paired)
        return;
    fputs("<td>", page);
    write_p(page, pairs->p);
    if (!isnan(pairs->gained + pairs->lost))
        fprintf(page, "<small>%.0f : %.0f</small>", pairs->gained, pairs->lost);
    fputs("</td>", page);
}

static void write_row(FILE *page, const page_content *content, size_t row,
                      const column_choice *shown) {
    const heed_result *result = &content->analysis->results.rows[row];
    const bool linked = content->detailed[row];
    fputs("<tr><td class=\"text\">", page);
    if (linked)
        fprintf(page, "<a href=\"#set-%zu\">", row);
    html_text(page, result->set);
    fputs(linked ? "</a></td>" : "</td>", page);
    write_number_cell(page, 0, result->properties[HEED_SIZE]);
    fputs("<td>", page);
    write_number(page, 3, result->properties[HEED_DIFFICULTY]);
    end_cell(page, "%.3f", result->properties[HEED_SIMILARITY]);
    if (shown->training) {
        fprintf(page, "<td>%s",
                isnan(result->converged) ? "–"
                : result->converged == 0 ? "<mark>no</mark>"
                                         : "yes");
        end_cell(page, "%.6g", round(10 * result->epochs) / 10);
    }
    for (heed_test test = 0; test < HEED_TEST_COUNT; test++)
        if (shown->tests[test])
            write_test(page, result, test, shown);
    fputs("</tr>\n", page);
}

void write_set_table(FILE *page, const page_content *content) {
    const result_list results = content->analysis->results;
    const column_choice shown = choose_columns(results);
    fprintf(page, "<h2 id=\"sets\">Accuracy by set</h2>\n<table class=\"stacked%s\">",
            results.count > SHORT_TABLE ? " long" : "");
    write_header(page, &shown);
    fputs("<tbody>\n", page);
    for (size_t row = 0; row < results.count; row++)
        write_row(page, content, row, &shown);
    fputs("</tbody></table>\n", page);
    if (!shown.trials && !shown.paired)
        return;
    fputs("<p class=\"note\">Accuracies are means over classes.", page);
    if (shown.trials)
        fputs(" Under each is its own 95% interval (Wilson's), which says nothing of the change.",
              page);
    if (shown.paired)
        fputs(
            " Under the change is its paired 95% interval, from the two networks' answers to the "
            "same images. p is McNemar's exact test, uncorrected for the number of sets. Under it "
            "are the images that only the attended network got right, and those that only the "
            "base did.",
            page);
    fputs("</p>\n", page);
}
