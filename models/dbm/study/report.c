/* A study's report: one page that holds its figures. */
#include "io/plot/html.h"
#include "models/dbm/study/study.h"

#include <math.h>
#include <string.h>

static void write_number(FILE *page, double value, dbm_measure measure) {
    if (measure == DBM_RECONSTRUCTION_ERROR)
        fprintf(page, "%.4f", value);
    else
        fprintf(page, "%.1f%%", 100 * value);
}

static void write_estimate(FILE *page, heed_dbm_estimate estimate, dbm_measure measure) {
    fputs("<td style=\"white-space:nowrap\">", page);
    if (!isnan(estimate.mean))
        write_number(page, estimate.mean, measure);
    if (!isnan(estimate.low)) {
        fputs("<br><small>", page);
        write_number(page, estimate.low, measure);
        fputs("–", page);
        write_number(page, estimate.high, measure);
        fputs("</small>", page);
    }
    fputs("</td>", page);
}

static void write_summary(FILE *page, const dbm_study *study) {
    const heed_dbm_study *options = study->options;
    fprintf(
        page,
        "<p>A Deep Boltzmann Machine learns from single objects only. Shown a crowded image, its "
        "first bottom-up sweep gives a muddled top layer; recurrent cycles then settle on one "
        "object. This study repeats the experiments of Reichert, Seriès and Storkey (2011), with "
        "a plain model and one with restricted receptive fields (RRF).</p>\n"
        "<p>Results are means of %zu seed%s, each with its own models, %zu training images and "
        "%zu test images, and have 95%% intervals.%s</p>\n",
        options->seeds, options->seeds == 1 ? "" : "s", options->training_count,
        options->test_count,
        options->epochs == HEED_DBM_AUTO
            ? ""
            : " <strong>The number of epochs is not the default, so the errors are not those "
              "of the full study.</strong>");
    if (options->joint_epochs)
        fprintf(page,
                "<p><strong>Unlike the paper's, each model then trained all its layers jointly, "
                "for %zu epoch%s.</strong></p>\n",
                options->joint_epochs, options->joint_epochs == 1 ? "" : "s");
    if (options->inference == HEED_DBM_MEAN_FIELD)
        fputs("<p><strong>Inference is by mean field, where the paper samples.</strong></p>\n",
              page);
}

static heed_status write_figure(FILE *page, const dbm_study *study, const char *name,
                                const char *caption, heed_error *error) {
    const char *ending = strrchr(name, '.') + 1;
    const bool drawn = strcmp(ending, "svg") == 0;
    fprintf(page, "<figure style=\"max-width:%drem\">", drawn ? 60 : ending[0] == 'g' ? 24 : 46);
    TRY(html_image_file(page, path_format("image/%s%s", ending, drawn ? "+xml" : "").text,
                        dbm_study_figure(study, name).text, caption, error));
    html_element(page, "figcaption", caption);
    fputs("</figure>\n", page);
    return HEED_OK;
}

static void write_claims(FILE *page, const dbm_study *study) {
    static const char *const MEASURES[] = {"classification error", "squared error per pixel",
                                           "units on"};
    fputs(
        "<h2>The paper's claims</h2>\n<table class=\"text\"><thead><tr><th>Claim</th><th>Paper</th>"
        "<th>Here</th><th>Against</th><th>Verdict</th></tr></thead><tbody>\n",
        page);
    for (const dbm_claim *claim = study->design->claims; claim->text; claim++) {
        const dbm_finding finding = dbm_study_judge(study, claim);
        if (!finding.verdict)
            continue;
        fprintf(page, "<tr><td>%s<br><small>%s</small></td><td style=\"min-width:6rem\">%s</td>",
                claim->text, MEASURES[claim->measure], claim->paper);
        write_estimate(page, finding.first, claim->measure);
        write_estimate(page, finding.second, claim->measure);
        fprintf(page, "<td style=\"white-space:nowrap\">%s</td></tr>\n", finding.verdict);
    }
    fputs("</tbody></table>\n<p class=\"note\">A difference is unclear if the intervals overlap "
          "and a paired t-test over the seeds gives p ≥ 0.05. "
          "“Barely” means by less than a tenth. A bound is compared with the mean.</p>\n",
          page);
}

static void write_attention(FILE *page, const heed_dbm_attention *chosen) {
    if (chosen->zeta_count)
        fprintf(page, "<br><small>ζ = %g, %g</small>", chosen->zetas[0], chosen->zetas[1]);
    if (chosen->spotlight_strength > 0)
        fprintf(page, "<br><small>s = %g, σ = %g</small>", chosen->spotlight_strength,
                chosen->spotlight_radius);
}

static void write_scores(FILE *page, const dbm_study *study) {
    fputs(
        "<h2>Scores</h2>\n<table class=\"text\"><thead><tr><th colspan=\"3\"></th>"
        "<th colspan=\"3\">Classification error</th><th colspan=\"3\">Squared error per pixel</th>"
        "</tr><tr><th>Data</th><th>Model</th><th>Attention</th><th>Sweep</th><th>10</th><th>50</th>"
        "<th>Sweep</th><th>10</th><th>50</th></tr></thead><tbody>\n",
        page);
    for (dbm_condition_id id = 0; id < DBM_CONDITIONS; id++) {
        const heed_dbm_scores *scores = &study->scores[id];
        if (!scores->count || study->design->conditions[id].blank)
            continue;
        fprintf(page, "<tr><td>%s</td><td>%s</td><td>%s", scores->data, scores->model,
                scores->attention);
        write_attention(page, &study->tunings[id].chosen);
        fputs("</td>", page);
        for (dbm_measure measure = DBM_CLASS_ERROR; measure <= DBM_RECONSTRUCTION_ERROR; measure++)
            for (size_t i = 0; i < scores->count; i++)
                write_estimate(page, dbm_estimate_of(&scores->at[i], measure), measure);
        fputs("</tr>\n", page);
    }
    fprintf(
        page,
        "</tbody></table>\n<p class=\"note\">Attention was tuned on %zu validation images for "
        "each seed. Among several shapes, the one that counts is the one reconstructed best, or "
        "the one under the spotlight.</p>\n",
        study->options->validation_count);
}

static void write_recipe(FILE *page, const dbm_study *study, dbm_variant variant) {
    const heed_dbm_recipe recipe = dbm_study_training(study, variant, 0).recipe;
    fprintf(
        page,
        "<li>%s: %s-%zu, %zu epochs a layer, batches of %zu, a rate from %g to %g, momentum %g, "
        "weight decay %g, L1 decay %g in layer 1, initial weights within ±%g, initial biases "
        "%g.</li>\n",
        DBM_VARIANT_NAMES[variant], recipe.method == HEED_DBM_CD ? "CD" : "PCD", recipe.steps,
        recipe.epochs, recipe.batch, recipe.rate, recipe.rate * recipe.final_share, recipe.momentum,
        recipe.decay, recipe.lasso, recipe.spread, recipe.initial_bias);
}

static heed_status write_figures(FILE *page, const dbm_study *study, heed_error *error) {
    fputs("<h2>Attention settling</h2>\n", page);
    TRY(write_figure(page, study, "data.png",
                     "Figure 1a. The data sets. The models learn from the first only.", error));
    TRY(write_figure(
        page, study, "projections.png",
        "Figure 1b. What each layer of the RRF model holds, with suppression, after the "
        "sweep and after 50 cycles. These are the first test images, not a selection.",
        error));
    TRY(write_figure(page, study, "settling.gif", "The same, cycle by cycle.", error));
    fputs("<h2>Errors</h2>\n", page);
    TRY(write_figure(page, study, "errors.svg",
                     "Figure 2. Errors of the top layer, with 95% intervals. Dashes mark chance.",
                     error));
    if (study->options->main_only)
        return HEED_OK;
    return write_figure(page, study, "clutter.svg", "Error against the amount of clutter.", error);
}

heed_status dbm_study_report(const dbm_study *study, heed_error *error) {
    SCOPED_ARENA(scratch);
    output_file *output;
    TRY(output_open(&scratch, path_join(study->options->out, "report.html").text, &output, error));
    FILE *page = output->stream;
    html_begin(page, study->design->title);
    write_summary(page, study);
    TRY(write_figures(page, study, error));
    write_claims(page, study);
    write_scores(page, study);
    fputs("<h2>Training</h2>\n<ul>\n", page);
    write_recipe(page, study, DBM_PLAIN);
    write_recipe(page, study, DBM_RRF);
    fputs("</ul>\n", page);
    TRY(write_figure(page, study, "learning.svg",
                     "Learning curves of the first seed: the share of a layer's inputs that one "
                     "step up and down changes.",
                     error));
    fprintf(page, "<p class=\"note\">%s Made by heed %s.</p>\n", study->design->credit,
            HEED_VERSION);
    html_end(page);
    return output_commit(output, error);
}
