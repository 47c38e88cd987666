#include "models/gain/report/page.h"

#include "engine/core/numbers.h"
#include "io/labels/classes.h"
#include "io/plot/html.h"

#include <math.h>
#include <stdlib.h>

enum { RANKED_OVERALL = 10, RANKED_IN_A_SET = 3 };

static const char INTRODUCTION[] =
    "<p>For each task set, a non-negative gain on a frozen network's convolutional features was "
    "trained for that set's classes. This page shows how much the gain changed top-1 accuracy, on "
    "those classes and on the others. The method and the published values are from Bickford "
    "Smith, Luo, Roads and Love (2020), <i>The perceptual boost of visual attention is "
    "task-dependent in naturalistic settings</i>.</p>\n";

static heed_status write_figure(FILE *page, const char *path, heed_error *error) {
    fputs("<h2>Figure 2: the boost by task</h2>\n<figure>", page);
    TRY(html_image_file(page, "image/svg+xml", path,
                        "The change in accuracy against difficulty, size and similarity", error));
    fputs(
        "<figcaption>Each set's accuracy with its gain, less the base network's. Broken lines are "
        "least-squares fits; for covarying sets, with the other two properties at their means. "
        "Bars, where the numbers of images are known, are 95% binomial "
        "intervals of the accuracy with the gain.</figcaption></figure>\n",
        page);
    return HEED_OK;
}

/* Classes */

typedef struct {
    size_t label;
    double change;
} class_change;

static int compare_changes(const void *first, const void *second) {
    const class_change *a = first, *b = second;
    return a->change != b->change ? COMPARE(b->change, a->change) : COMPARE(a->label, b->label);
}

/* The classes whose change has the given sign, the largest first. Returns how many. */
static size_t rank_classes(const double *changes, double sign, class_change *ranked) {
    size_t count = 0;
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        if (sign * changes[label] > 0)
            ranked[count++] = (class_change){label, sign * changes[label]};
    qsort(ranked, count, sizeof *ranked, compare_changes);
    return count;
}

static void write_class(FILE *page, size_t label) {
    fprintf(page, "<span title=\"%s\">", heed_class_id(label));
    html_text(page, class_short_name(label).text);
    fputs("</span>", page);
}

/* Each class's mean change over the sets that have it, or that do not; 0 if there are none. */
static void average_changes(const page_content *content, bool inside, double *means) {
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++) {
        double sum = 0, count = 0;
        for (size_t i = 0; i < content->analysis->results.count; i++) {
            const set_evidence *set = &content->evidence->sets[i];
            if (set->set.has[label] == inside && !isnan(set->changes[label])) {
                sum += set->changes[label];
                count++;
            }
        }
        means[label] = count > 0 ? sum / count : 0;
    }
}

static void write_ranking(FILE *page, const page_content *content, bool helped) {
    double means[HEED_CLASS_COUNT];
    class_change ranked[HEED_CLASS_COUNT];
    average_changes(content, helped, means);
    const size_t count = min_size(rank_classes(means, helped ? 1 : -1, ranked), RANKED_OVERALL);
    fprintf(
        page,
        "<table><thead><tr><th class=\"text\">%s</th><th>Mean change</th></tr></thead><tbody>\n",
        helped ? "Most helped, when in the set" : "Most hurt, when out of the set");
    for (size_t i = 0; i < count; i++) {
        fputs("<tr><td class=\"text\">", page);
        write_class(page, ranked[i].label);
        fprintf(page, "</td><td>%+.3f</td></tr>\n", means[ranked[i].label]);
    }
    fputs(count ? "</tbody></table>\n" : "<tr><td class=\"text\">none</td></tr></tbody></table>\n",
          page);
}

/* Sets */

void write_number_cell(FILE *page, int digits, double value) {
    fputs("<td>", page);
    if (isnan(value))
        fputs("–", page);
    else
        fprintf(page, "%.*f", digits, value);
    fputs("</td>", page);
}

static void write_accuracy_cell(FILE *page, double accuracy, double trials) {
    if (isnan(accuracy) || isnan(trials)) {
        write_number_cell(page, 3, accuracy);
        return;
    }
    const interval bounds = binomial_interval(accuracy, trials);
    fprintf(page, "<td>%.3f <small>%.2f–%.2f</small></td>", accuracy, bounds.low, bounds.high);
}

static void write_results(FILE *page, result_list results) {
    fputs(
        "<h2>Accuracy by set</h2>\n<table><thead><tr><th colspan=\"5\"></th>"
        "<th colspan=\"2\">In set</th><th colspan=\"2\">Out of set</th></tr>\n"
        "<tr><th class=\"text\">Set</th><th>Size</th><th>Difficulty</th><th>Similarity</th>"
        "<th>Epochs</th><th>base</th><th>attended</th><th>base</th><th>attended</th></tr></thead>\n"
        "<tbody>\n",
        page);
    for (size_t i = 0; i < results.count; i++) {
        const heed_result *result = &results.rows[i];
        fprintf(page, "<tr><td class=\"text\"><a href=\"#set-%zu\">", i);
        html_text(page, result->set);
        fputs("</a></td>", page);
        write_number_cell(page, 0, result->properties[HEED_SIZE]);
        write_number_cell(page, 3, result->properties[HEED_DIFFICULTY]);
        write_number_cell(page, 3, result->properties[HEED_SIMILARITY]);
        write_number_cell(page, 0, result->epochs);
        for (heed_test test = 0; test < HEED_TEST_COUNT; test++) {
            write_accuracy_cell(page, result->base[test], result->trials[test]);
            write_accuracy_cell(page, result->accuracy[test], result->trials[test]);
        }
        fputs("</tr>\n", page);
    }
    fputs(
        "</tbody></table>\n<p class=\"note\">Accuracies are means over classes. The small figures "
        "are 95% binomial intervals (Wilson's), where the numbers of images are known.</p>\n",
        page);
}

/* Results from elsewhere may have accuracies alone. */
static bool has_detection(result_list results) {
    return !isnan(mean_measure(results, HEED_ATTENDED, HEED_HIT_RATE));
}

static void write_mean_measures(FILE *page, result_list results) {
    if (!has_detection(results))
        return;
    const cell_summary means = summarise_run(results);
    fputs("<h2>Sensitivity and bias</h2>\n", page);
    write_measures(page, &means, 1);
    fprintf(page, "<p class=\"note\">Means over the sets. %s</p>\n", MEASURES_NOTE);
}

static void write_extremes(FILE *page, const char *heading, const double *changes, double sign) {
    class_change ranked[HEED_CLASS_COUNT];
    const size_t count = min_size(rank_classes(changes, sign, ranked), RANKED_IN_A_SET);
    for (size_t i = 0; i < count; i++) {
        fputs(i == 0 ? heading : ", ", page);
        write_class(page, ranked[i].label);
        fprintf(page, " %+.2f%s", changes[ranked[i].label], i + 1 == count ? "." : "");
    }
}

static void write_set(FILE *page, const page_content *content, size_t index) {
    const heed_result *result = &content->analysis->results.rows[index];
    const set_evidence *evidence = &content->evidence->sets[index];
    const buffer *chart = &content->set_charts[index];
    fputs(index == 0 ? "<details open><summary>" : "<details><summary>", page);
    html_text(page, result->set);
    fputs(" <small>", page);
    html_text(page, result->group);
    fprintf(page, " group, %+.3f in set</small></summary>\n<p id=\"set-%zu\">",
            accuracy_change(result, HEED_IN_SET), index);
    const char *lead = "<b>Classes:</b> ";
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        if (evidence->set.has[label]) {
            fputs(lead, page);
            write_class(page, label);
            lead = ", ";
        }
    fputs(set_size(&evidence->set) ? "." : "Its classes are not listed beside the results.", page);
    write_extremes(page, "<br><b>Most helped:</b> ", evidence->changes, 1);
    write_extremes(page, "<br><b>Most hurt:</b> ", evidence->changes, -1);
    fputs("</p>\n", page);
    const result_list alone = {content->analysis->results.rows + index, 1};
    const cell_summary measures = summarise_run(alone);
    if (has_detection(alone))
        write_measures(page, &measures, 1);
    if (chart->size > 0) {
        fputs("<figure>", page);
        html_image(page, "image/svg+xml", (byte_span){chart->data, chart->size},
                   "The learning curve, and the mean gain by position and by channel");
        fputs("</figure>", page);
    }
    fputs("</details>\n", page);
}

/* Provenance */

static void write_fact(FILE *page, const char *group, const char *name, const json_t *value) {
    fputs("<tr><td>", page);
    html_text(page, group);
    fputs(*group ? ": " : "", page);
    html_text(page, name);
    fputs("</td>", page);
    html_element(page, "td", document_describe(value).text);
    fputs("</tr>\n", page);
}

static void write_facts(FILE *page, const char *heading, json_t *facts) {
    fputs("<table class=\"text\"><thead><tr><th colspan=\"2\" class=\"text\">", page);
    html_text(page, heading);
    fputs("</th></tr></thead><tbody>\n", page);
    const char *name, *inner_name;
    json_t *value, *inner_value;
    json_object_foreach (facts, name, value) {
        if (!json_is_object(value))
            write_fact(page, "", name, value);
        json_object_foreach (value, inner_name, inner_value)
            write_fact(page, name, inner_name, inner_value);
    }
    fputs("</tbody></table>\n", page);
}

void write_provenance(FILE *page, json_t *provenance) {
    fputs("<h2>Settings, checksums and version</h2>\n<div class=\"columns\">\n", page);
    const char *heading;
    json_t *section, *item;
    size_t index;
    json_object_foreach (provenance, heading, section) {
        if (json_is_object(section))
            write_facts(page, heading, section);
        json_array_foreach (section, index, item)
            write_facts(page, heading, item);
    }
    fputs(
        "</div>\n<p class=\"note\">Checksums are XXH3. A cache's images_checksum covers the bytes "
        "and the class of every input image, and weights covers the model's file.</p>\n",
        page);
}

heed_status page_write(const page_content *content, const char *path, heed_error *error) {
    SCOPED_ARENA(scratch);
    output_file *output;
    TRY(output_open(&scratch, path, &output, error));
    FILE *page = output->stream;
    html_begin(page, "Gain attention by task");
    fputs(INTRODUCTION, page);
    TRY(write_figure(page, content->figure, error));
    if (!content->analysis->only_covarying)
        write_table_1(page, content->analysis);
    write_baseline_slopes(page, content->analysis);
    if (content->analysis->joint->sets > 0)
        write_regression_table(page, content->analysis);
    write_mean_measures(page, content->analysis->results);
    if (content->evidence->has_changes) {
        fputs("<h2>Classes most helped and most hurt</h2>\n<div class=\"columns\">\n", page);
        write_ranking(page, content, true);
        write_ranking(page, content, false);
        fputs("</div>\n", page);
    }
    write_results(page, content->analysis->results);
    fputs("<h2>Classes, learning curve and gain of each set</h2>\n", page);
    for (size_t i = 0; i < content->analysis->results.count; i++)
        write_set(page, content, i);
    write_provenance(page, content->evidence->provenance);
    html_end(page);
    return output_commit(output, error);
}
