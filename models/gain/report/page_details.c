/* A section for each set: its classes, measures, learning curve and gain. */
#include "models/gain/report/page.h"

#include "io/labels/classes.h"
#include "io/plot/heatmap.h"
#include "io/plot/html.h"
#include "models/gain/gain_file.h"
#include "models/gain/gain_shape.h"

#include <gsl/gsl_sort.h>

/* A section can take 50 kB, and the page must stay quick to open. */
enum { MOST_SECTIONS = 100 };

/* A bare table of accuracies has nothing more to show. */
static bool has_details(const page_content *content) {
    return content->evidence->classes.text[0] || has_detection(content->analysis->results);
}

heed_status choose_detailed(arena *owner, page_content *content, heed_error *error) {
    const result_list results = content->analysis->results;
    bool *chosen = ARENA_NEW(owner, bool, results.count);
    double *changes = ARENA_NEW(owner, double, results.count);
    size_t *order = ARENA_NEW(owner, size_t, results.count);
    TRY(arena_check(owner, error));
    content->detailed = chosen;
    if (!has_details(content))
        return HEED_OK;
    for (size_t i = 0; i < results.count; i++)
        changes[i] = accuracy_change(&results.rows[i], HEED_IN_SET);
    gsl_sort_index(order, changes, 1, results.count);
    for (size_t i = 0; i < results.count; i++)
        chosen[order[i]] = i < MOST_SECTIONS / 2 || i + MOST_SECTIONS / 2 >= results.count;
    return HEED_OK;
}

static void write_extremes(FILE *page, const char *heading, const class_change *ranked) {
    for (size_t i = 0; i < RANKED_IN_A_SET && ranked[i].change != 0; i++) {
        fputs(i == 0 ? heading : ", ", page);
        write_class(page, ranked[i].label);
        fprintf(page, " %+.2f", ranked[i].change);
    }
    fputs(ranked->change != 0 ? "." : "", page);
}

static void write_classes(FILE *page, const set_classes *classes) {
    size_t listed = 0;
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        if (classes->has[label]) {
            fputs(listed++ ? ", " : "<b>Classes:</b> ", page);
            html_text(page, class_short_name(label).text);
        }
    fputs(listed ? "." : "Its classes are not listed beside the results.", page);
    write_extremes(page, "<br><b>Most helped:</b> ", classes->ranked[MOST_HELPED]);
    write_extremes(page, "<br><b>Most hurt:</b> ", classes->ranked[MOST_HURT]);
}

/* Means along an axis that the gain does not have would be flat, and are left out. */
static heed_status write_mean_gain(FILE *page, const float *gain, array_shape shape,
                                   heed_gain_shape by, heed_error *error) {
    SCOPED_ARENA(scratch);
    const size_t count = shape_count(parameter_shape(by, shape)),
                 terms = shape_count(shape) / count;
    float *means = ARENA_NEW(&scratch, float, count);
    TRY(arena_check(&scratch, error));
    if (count == 1)
        return HEED_OK;
    gain_collapse(by, shape, gain, means);
    for (size_t i = 0; i < count; i++)
        means[i] /= (float)terms;
    size_t rows = by == HEED_GAIN_POSITION ? shape.sizes[HEIGHT_AXIS] : 1;
    while (by == HEED_GAIN_CHANNEL && count % (2 * rows) == 0 && 8 * rows * rows <= count)
        rows *= 2;
    const file_path title = by == HEED_GAIN_POSITION
                                ? path_format("Mean gain by position")
                                : path_format("Mean gain by channel, %zu to a row", count / rows);
    return heatmap_write(page, (heatmap){title.text, means, rows, count / rows, .centre = 1},
                         error);
}

static heed_status write_gain(FILE *page, const char *run, const char *set, heed_error *error) {
    const file_path path = path_join(run, paths_of_set(set).gain.text);
    if (!path_exists(path.text))
        return HEED_OK;
    SCOPED_ARENA(scratch);
    array_shape shape;
    float *gain;
    TRY(gain_read_stored(&scratch, path.text, &shape, &gain, error));
    TRY(write_mean_gain(page, gain, shape, HEED_GAIN_POSITION, error));
    return write_mean_gain(page, gain, shape, HEED_GAIN_CHANNEL, error);
}

static heed_status write_set(FILE *page, const page_content *content, size_t row, bool open,
                             heed_error *error) {
    const result_list alone = {content->analysis->results.rows + row, 1};
    const heed_result *result = alone.rows;
    const buffer *curve = &content->curves[row];
    fputs(open ? "<details open><summary>" : "<details><summary>", page);
    html_text(page, result->set);
    fputs(" <small>", page);
    html_text(page, result->group);
    fprintf(page, " group, %+.3f in set%s</small></summary>\n<p id=\"set-%zu\">",
            accuracy_change(result, HEED_IN_SET),
            result->converged == 0 ? " <mark>not converged</mark>" : "", row);
    write_classes(page, &content->classes->sets[row]);
    fputs("</p>\n", page);
    cell_summary measures = summarise_run(alone);
    if (has_detection(alone))
        write_measures(page, (summary_list){&measures, 1});
    fputs("<div class=\"columns\">", page);
    if (curve->size > 0) {
        fputs("<figure>", page);
        html_image(page, "image/svg+xml", (byte_span){curve->data, curve->size},
                   "The loss by epoch");
        fputs("</figure>", page);
    }
    TRY(write_gain(page, content->evidence->run.text, result->set, error));
    fputs("</div></details>\n", page);
    return HEED_OK;
}

heed_status write_set_details(FILE *page, const page_content *content, heed_error *error) {
    const size_t count = content->analysis->results.count;
    if (!has_details(content))
        return HEED_OK;
    fputs("<h2>Classes, learning curve and gain of each set</h2>\n", page);
    if (count > MOST_SECTIONS)
        fprintf(
            page,
            "<p class=\"note\">Of the %zu sets, these are the %d with the highest change in set "
            "and the %d with the lowest. To see others, copy the header and their rows of the "
            "results to a file in the same folder, and give that to <code>heed "
            "report</code>.</p>\n",
            count, MOST_SECTIONS / 2, MOST_SECTIONS / 2);
    for (size_t row = 0, written = 0; row < count; row++)
        if (content->detailed[row])
            TRY(write_set(page, content, row, written++ == 0, error));
    return HEED_OK;
}
