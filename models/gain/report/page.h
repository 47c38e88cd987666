/* report.html. */
#ifndef HEED_MODELS_GAIN_REPORT_PAGE_H
#define HEED_MODELS_GAIN_REPORT_PAGE_H

#include "models/gain/report/analysis.h"
#include "models/gain/report/evidence.h"

typedef struct {
    const gain_analysis *analysis;
    const run_evidence *evidence;
    const char *figure;       /* Figure 2's SVG file */
    const buffer *set_charts; /* an SVG for each result, or nothing */
} page_content;

heed_status page_write(const page_content *content, const char *path, heed_error *error);

/* The section that sets Table 1 beside the published one. */
void write_table_1(FILE *page, const gain_analysis *analysis);

#endif
