/* What a reader needs before the numbers: how they were made, and whether to trust them. */
#include "models/gain/report/page.h"

#include <string.h>

static const char INTRODUCTION[] =
    "<p>For each task set, a non-negative gain on a frozen network's convolutional features was "
    "trained for that set's classes. This page shows how much the gain changed top-1 accuracy, on "
    "those classes and on the others. The model and any published values are from Bickford "
    "Smith, Luo, Roads and Love (2020), <i>The perceptual boost of visual attention is "
    "task-dependent in naturalistic settings</i>.</p>\n";

typedef struct {
    const char *key, *paper; /* records from before the setting lack it, and had the paper's */
    const char *as_in_paper, *otherwise;
} method_setting;

static const method_setting PROTOCOL = {
    "protocol", "paper",
    "The gains were trained by the paper's protocol: Adam at a fixed rate. Difficulty was measured "
    "on the same images as the change, so regression to the mean steepens any slope on it. ",
    "The gains were trained by heed's protocol, which sets its own rate. Difficulty was measured "
    "on the training images, apart from those that measure the change. "};

static const method_setting ANSWERS = {
    "answers", "all", "All 1,000 of the network's outputs compete for the answer. ",
    "Only the classes that have images compete for the answer. "};

static bool is_as_in_paper(const json_t *record, const method_setting *setting) {
    const char *value = json_string_value(json_object_get(record, setting->key));
    return !value || strcmp(value, setting->paper) == 0;
}

static void write_setting(FILE *page, json_t *trainings, const method_setting *setting) {
    size_t index, as_in_paper = 0;
    json_t *training;
    json_array_foreach (trainings, index, training)
        as_in_paper += is_as_in_paper(training, setting);
    if (as_in_paper > 0 && as_in_paper < json_array_size(trainings))
        fprintf(page,
                "<mark>The sets differ in <code>%s</code></mark>; the settings are at the end. ",
                setting->key);
    else
        fputs(as_in_paper ? setting->as_in_paper : setting->otherwise, page);
}

void write_method(FILE *page, json_t *provenance) {
    json_t *trainings = json_object_get(provenance, "training");
    const json_t *scoring = json_object_get(provenance, "results");
    fputs(INTRODUCTION, page);
    if (json_array_size(trainings) == 0)
        return;
    fputs("<p>", page);
    write_setting(page, trainings, &PROTOCOL);
    if (json_object_get(scoring,
                        ANSWERS.key)) /* evaluation was told which, whatever training had */
        fputs(is_as_in_paper(scoring, &ANSWERS) ? ANSWERS.as_in_paper : ANSWERS.otherwise, page);
    else
        write_setting(page, trainings, &ANSWERS);
    fputs("</p>\n", page);
}

static void count_gains(FILE *page, size_t count, size_t of, const char *kind) {
    if (of == 1)
        fprintf(page, "The gain%s", kind);
    else if (count == 2 && of == 2)
        fprintf(page, "Both gains%s", kind);
    else if (count == of)
        fprintf(page, "All %zu gains%s", of, kind);
    else
        fprintf(page, "%zu of the %zu gains%s", count, of, kind);
}

void write_convergence(FILE *page, summary_list cells, const char *pointer) {
    static const char *const KINDS[] = {
        [HEED_ATTENDED] = "", [HEED_ALL_CLASSES] = " for all classes"};
    const convergence own = total_convergence(cells, HEED_ATTENDED);
    const bool alarm = own.unconverged + total_convergence(cells, HEED_ALL_CLASSES).unconverged > 0;
    fputs(alarm ? "<p class=\"alert\">" : "<p>", page);
    if (own.known == 0)
        fputs("These results do not say whether their gains converged. ", page);
    for (heed_network network = HEED_ATTENDED; network <= HEED_ALL_CLASSES; network++) {
        const convergence gains = total_convergence(cells, network);
        const bool failed = gains.unconverged > 0;
        if (gains.known == 0)
            continue;
        fputs(failed ? "<strong>" : "", page);
        count_gains(page, failed ? gains.unconverged : gains.known, gains.known, KINDS[network]);
        fputs(failed ? " did not converge.</strong> " : " converged. ", page);
    }
    if (alarm)
        fprintf(page,
                "Training ended before its stop rule was met, so such a gain's effect partly "
                "reflects how long it was trained. %s",
                own.unconverged > 0 ? pointer : "");
    fputs("</p>\n", page);
}

void write_left_out(FILE *page, result_list results) {
    double most = NAN;
    for (size_t i = 0; i < results.count; i++)
        most = fmax(most, results.rows[i].left_out);
    if (most == 1)
        fputs("<p><strong>1 validation image was left out</strong> of the scores, because it was "
              "trained on.</p>\n",
              page);
    else if (most > 0)
        fprintf(page,
                "<p><strong>%.0f validation images were left out</strong> of the scores, "
                "because they were trained on.</p>\n",
                most);
    else if (most == 0)
        fputs("<p>No validation image was left out for having been trained on.</p>\n", page);
}
