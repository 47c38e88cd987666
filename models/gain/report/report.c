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

typedef struct {
    const heed_runtime *runtime;
    result_list results;
    run_evidence evidence;
    buffer *charts; /* (results) */
} reporter;

static heed_status draw_one(void *state, size_t job, size_t lane, heed_error *error) {
    (void)lane;
    reporter *work = state;
    SCOPED_SPAN(work->runtime, "draw charts");
    return draw_set(work->evidence.run.text, work->results.rows[job].set, &work->charts[job],
                    error);
}

static heed_status make_report(reporter *work, const output_folder *out, const char *results,
                               uint64_t seed, heed_error *error) {
    SCOPED_ARENA(scratch);
    gain_analysis analysis;
    TRY(analyse(work->results, results, seed, out->runtime, &analysis, error));
    TRY(analysis_write(&analysis, out->path, error));
    TRY(draw_figure_2(&analysis, path_join(out->path, FIGURE_STEM).text, error));
    TRY(buffers_create(&scratch, work->results.count, &work->charts, error));
    TRY(jobs_run(out->runtime, work->results.count, draw_one, work, error));

    const file_path figure = path_join(out->path, FIGURE_STEM ".svg");
    const page_content content = {&analysis, &work->evidence, figure.text, work->charts};
    return page_write(&content, path_join(out->path, REPORT_PAGE).text, error);
}

static product product_for(result_list results) {
    product report = {REPORT_RECORD,
                      {REPORT_PAGE, STATISTICS_FILE, SLOPES_FILE, ACCURACIES_FILE,
                       FIGURE_STEM ".svg", FIGURE_STEM ".pdf"}};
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
                      {REPORT_PAGE, CELLS_FILE, SWEEP_FIGURE ".svg", SWEEP_FIGURE ".pdf"}};
    checksum_text sum;
    json_t *done;
    TRY(checksum_file(path, &sum, error));
    TRY(document_pack(&scratch, &report.recipe, error, "{s:{s:s, s:s}}", "sweep", "checksum",
                      sum.text, "reported by heed", HEED_VERSION));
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
    reporter work = {.runtime = out->runtime};
    TRY(results_read(&scratch, results, &work.results, error));
    if (results_are_a_sweep(work.results))
        return report_on_sweep(out, results, work.results, was_current, error);
    TRY(evidence_read(&scratch, results, work.results, &work.evidence, error));

    product report = product_for(work.results);
    const uint64_t sets_sum =
        checksum(work.evidence.sets, work.results.count * sizeof(set_evidence), 0);
    json_t *done;
    TRY(document_pack(&scratch, &report.recipe, error, "{s:O, s:s, s:I}", "run",
                      work.evidence.provenance, "sets", checksum_format(sets_sum).text, "seed",
                      (json_int_t)seed));
    TRY(claim_report(&scratch, out, &report, &done, error));
    *was_current = done != NULL;
    if (done || out->policy == FOLDER_PREVIEW)
        return HEED_OK;
    TRY(make_report(&work, out, results, seed, error));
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
