#include "engine/core/numbers.h"
#include "engine/core/trace.h"
#include "engine/sched/jobs.h"
#include "io/fs/checksum.h"
#include "io/plot/chart.h"
#include "models/gain/report/figures.h"
#include "models/gain/report/page.h"
#include "models/gain/report/sweep.h"
#include "models/gain/stages.h"

#include <heed/report.h>

#include <string.h>

#define REPORT_RECORD "report.json"
#define FIGURE_STEM "figure2"

/* Raised when the same results would give another report, so that an earlier one is made again. */
enum { REPORT_VERSION = 2 };

typedef struct {
    const heed_runtime *runtime;
    const page_content *content;
    buffer *curves; /* (results) */
} curve_jobs;

static heed_status draw_one(void *state, size_t job, size_t worker, heed_error *error) {
    (void)worker;
    const curve_jobs *work = state;
    const page_content *content = work->content;
    if (!content->detailed[job])
        return HEED_OK;
    SCOPED_SPAN(work->runtime, "draw charts");
    return draw_curve(content->evidence->run.text, content->analysis->results.rows[job].set,
                      &work->curves[job], error);
}

static heed_status draw_curves(arena *owner, const heed_runtime *runtime, page_content *content,
                               heed_error *error) {
    const result_list results = content->analysis->results;
    curve_jobs work = {runtime, content};
    TRY(choose_detailed(owner, content, error));
    TRY(buffers_create(owner, results.count, &work.curves, error));
    content->curves = work.curves;
    return jobs_run(runtime, results.count, draw_one, &work, error);
}

/* Every set is in one of the two figures. The first that the page has is also saved as files. */
static heed_status draw_figures(arena *owner, const char *stem, page_content *content,
                                heed_error *error) {
    const result_list results = content->analysis->results;
    result_list *rest = &content->compared;
    buffer *drawn;
    chart *first = NULL;
    *rest = (result_list){ARENA_NEW(owner, heed_result, results.count)};
    TRY(arena_check(owner, error));
    TRY(buffers_create(owner, 2, &drawn, error));
    content->by_property = &drawn[0];
    content->comparison = &drawn[1];
    for (size_t i = 0; i < results.count; i++)
        if (!figure_2_shows(content->plan, &results.rows[i]))
            rest->rows[rest->count++] = results.rows[i];
    if (rest->count > 0) {
        TRY(draw_comparison(owner, *rest, &first, error));
        TRY(chart_draw(first, CHART_SVG, &drawn[1], error));
    }
    if (rest->count < results.count) {
        TRY(draw_figure_2(owner, content->analysis, content->plan, &first, error));
        TRY(chart_draw(first, CHART_SVG, &drawn[0], error));
    }
    return chart_save(first, stem, error);
}

static heed_status make_report(const output_folder *out, const char *path, result_list results,
                               const run_evidence *evidence, uint64_t seed, heed_error *error) {
    SCOPED_ARENA(scratch);
    gain_analysis analysis;
    class_evidence classes;
    const figure_2 plan = plan_figure_2(results);
    page_content content = {&analysis, evidence, &classes, &plan};
    TRY(evidence_read_classes(&scratch, evidence, results, &classes, error));
    TRY(analyse(results, path, seed, out->runtime, &analysis, error));
    TRY(analysis_write(&analysis, out->path, error));
    TRY(draw_figures(&scratch, path_join(out->path, FIGURE_STEM).text, &content, error));
    TRY(draw_curves(&scratch, out->runtime, &content, error));
    return page_write(&content, path_join(out->path, REPORT_PAGE).text, error);
}

static product product_for(result_list results) {
    product report = {REPORT_RECORD,
                      {REPORT_PAGE, STATISTICS_FILE, SLOPES_FILE, ACCURACIES_FILE,
                       FIGURE_STEM ".svg", FIGURE_STEM ".pdf"},
                      .summed = true};
    const char **next = report.files;
    while (*next)
        next++;
    if (has_baselines(results))
        *next++ = BASELINES_FILE;
    for (size_t i = 0; i < results.count; i++)
        if (is_covarying(&results.rows[i]))
            *next = REGRESSION_FILE;
    return report;
}

static bool product_has(const product *report, const char *file) {
    const char *const *name = report->files;
    while (*name && strcmp(*name, file) != 0)
        name++;
    return *name != NULL;
}

/* An earlier report may have files that this one does not, and they go aside with the rest. */
static heed_status claim_report(arena *owner, output_folder *out, const product *report,
                                json_t **done, heed_error *error) {
    static const char *const FILES[] = {BASELINES_FILE,     STATISTICS_FILE, SLOPES_FILE,
                                        ACCURACIES_FILE,    REGRESSION_FILE, FIGURE_STEM ".svg",
                                        FIGURE_STEM ".pdf", CELLS_FILE,      SWEEP_FIGURE ".svg",
                                        SWEEP_FIGURE ".pdf"};
    const bool had_report = path_exists(path_join(out->path, REPORT_RECORD).text);
    TRY(product_claim(owner, out, report, done, error));
    for (size_t i = 0; had_report && !*done && i < COUNT_OF(FILES); i++)
        if (!product_has(report, FILES[i]))
            TRY(folder_set_aside(out, FILES[i], error));
    return HEED_OK;
}

static heed_status report_on_sweep(output_folder *out, const char *path, result_list results,
                                   bool *was_current, heed_error *error) {
    SCOPED_ARENA(scratch);
    product report = {REPORT_RECORD,
                      {REPORT_PAGE, CELLS_FILE, SWEEP_FIGURE ".svg", SWEEP_FIGURE ".pdf"},
                      .summed = true};
    checksum_text sum;
    json_t *done;
    TRY(checksum_file(path, &sum, error));
    TRY(json_doc_pack(&scratch, &report.recipe, error, "{s:i, s:{s:s, s:s}}", "version",
                      REPORT_VERSION, "sweep", "checksum", sum.text, "reported by heed",
                      HEED_VERSION));
    TRY(claim_report(&scratch, out, &report, &done, error));
    *was_current = done != NULL;
    if (done || out->policy == FOLDER_PREVIEW)
        return HEED_OK;
    TRY(report_sweep(results, report.recipe, out->path, error));
    return product_finish(out, &report, json_true(), error);
}

heed_status report_into(output_folder *out, const char *results, uint64_t seed, bool *was_current,
                        heed_error *error) {
    SCOPED_ARENA(scratch);
    result_list rows;
    run_evidence evidence;
    TRY(results_read(&scratch, results, &rows, error));
    if (results_are_a_sweep(rows))
        return report_on_sweep(out, results, rows, was_current, error);
    TRY(evidence_find(&scratch, results, &evidence, error));

    product report = product_for(rows);
    json_t *done;
    TRY(json_doc_pack(&scratch, &report.recipe, error, "{s:i, s:O, s:s, s:I}", "version",
                      REPORT_VERSION, "run", evidence.provenance, "sets", evidence.of_classes.text,
                      "seed", (json_int_t)seed));
    TRY(claim_report(&scratch, out, &report, &done, error));
    *was_current = done != NULL;
    if (done || out->policy == FOLDER_PREVIEW)
        return HEED_OK;
    TRY(make_report(out, results, rows, &evidence, seed, error));
    return product_finish(out, &report, json_true(), error);
}

heed_status heed_report(const heed_report_options *options, const heed_runtime *runtime,
                        heed_error *error) {
    if (!options->results)
        return FAIL(error, HEED_BAD_ARGUMENT, "no results file was given");
    if (!path_exists(options->results))
        return FAIL_ERRNO(error, options->results, "open");
    SCOPED_ARENA(scratch);
    output_folder out;
    bool was_current;
    TRY(chart_check(error));
    TRY(folder_open(&scratch, options->out, FOLDER_SUPERSEDE, runtime, &out, error));
    return report_into(&out, options->results, options->seed, &was_current, error);
}
