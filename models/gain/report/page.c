#include "models/gain/report/page.h"

#include "io/labels/classes.h"
#include "io/plot/html.h"

#include <math.h>

void write_number(FILE *page, int digits, double value) {
    if (isnan(value))
        fputs("–", page);
    else
        fprintf(page, "%.*f", digits, value);
}

void write_number_cell(FILE *page, int digits, double value) {
    fputs("<td>", page);
    write_number(page, digits, value);
    fputs("</td>", page);
}

void write_p(FILE *page, double p) {
    if (p < 0.001)
        fputs("&lt;0.001", page);
    else
        write_number(page, 3, p);
}

void write_class(FILE *page, size_t label) {
    fprintf(page, "<span title=\"%s\">", heed_class_id(label));
    html_text(page, class_short_name(label).text);
    fputs("</span>", page);
}

/* Figures */

static void begin_figure(FILE *page, const char *heading, const buffer *svg,
                         const char *description) {
    fprintf(page, "<h2>%s</h2>\n<figure>", heading);
    html_image(page, "image/svg+xml", (byte_span){svg->data, svg->size}, description);
    fputs("<figcaption>", page);
}

static void end_figure(FILE *page, bool bars) {
    fputs(bars ? " Bars are paired 95% intervals of the change." : "", page);
    fputs("</figcaption></figure>\n", page);
}

static void write_figure_2(FILE *page, const page_content *content) {
    const figure_2 *plan = content->plan;
    if (plan->count == 0)
        return;
    begin_figure(page, "Figure 2: the boost by task", content->by_property,
                 "The change in accuracy against the sets' properties");
    fputs("Each set's accuracy with its gain, less the base network's. Broken lines are "
          "least-squares fits",
          page);
    fputs(plan->panels->covarying ? ", with the other two properties at their means." : ".", page);
    end_figure(page, plan->bars);
}

static void write_comparison(FILE *page, const page_content *content) {
    const bool named = content->compared.count <= MOST_NAMED_SETS;
    if (content->compared.count == 0)
        return;
    begin_figure(page,
                 content->plan->count ? "The other sets: base against attended"
                                      : "Base against attended",
                 content->comparison, "Each set's accuracy without its gain and with it");
    fputs(named ? "Top-1 accuracy without each set's gain and with it."
                : "A point for each set. Above the diagonal, its gain raised top-1 accuracy.",
          page);
    end_figure(page, named && has_paired_changes(content->compared));
}

/* Means */

static void write_ranking(FILE *page, const char *heading, const class_change *ranked) {
    fprintf(
        page,
        "<table><thead><tr><th class=\"text\">%s</th><th>Mean change</th></tr></thead><tbody>\n",
        heading);
    for (size_t i = 0; i < RANKED_OVERALL && ranked[i].change != 0; i++) {
        fputs("<tr><td class=\"text\">", page);
        write_class(page, ranked[i].label);
        fprintf(page, "</td><td>%+.3f</td></tr>\n", ranked[i].change);
    }
    fputs(ranked->change == 0 ? "<tr><td class=\"text\" colspan=\"2\">none</td></tr>" : "", page);
    fputs("</tbody></table>\n", page);
}

static void write_means(FILE *page, const page_content *content, summary_list means) {
    const class_evidence *classes = content->classes;
    if (has_detection(content->analysis->results)) {
        fputs("<h2>Sensitivity and bias</h2>\n", page);
        write_measures(page, means);
        explain_measures(page, means);
    }
    if (classes->has_changes) {
        fputs("<h2>Classes most helped and most hurt</h2>\n<div class=\"columns\">\n", page);
        write_ranking(page, "Most helped, when in the set", classes->ranked[MOST_HELPED]);
        write_ranking(page, "Most hurt, when out of the set", classes->ranked[MOST_HURT]);
        fputs("</div>\n", page);
    }
}

/* Provenance */

static void write_fact(FILE *page, const char *group, const char *name, const json_t *value) {
    fputs("<tr><td>", page);
    html_text(page, group);
    fputs(*group ? ": " : "", page);
    html_text(page, name);
    fputs("</td>", page);
    html_element(page, "td", json_doc_describe(value).text);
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
    const gain_analysis *analysis = content->analysis;
    cell_summary summary = summarise_run(analysis->results);
    const summary_list means = {&summary, 1};
    html_begin(page, "Gain attention by task");
    write_method(page, content->evidence->provenance);
    write_convergence(page, means, "<a href=\"#sets\">The table of sets</a> names them.");
    write_left_out(page, analysis->results);
    write_figure_2(page, content);
    write_table_1(page, analysis);
    write_baseline_slopes(page, analysis);
    write_regression_table(page, analysis);
    write_comparison(page, content);
    write_set_table(page, content);
    write_means(page, content, means);
    TRY(write_set_details(page, content, error));
    write_provenance(page, content->evidence->provenance);
    html_end(page);
    return output_commit(output, error);
}
