/* report.html. */
#ifndef HEED_MODELS_GAIN_REPORT_PAGE_H
#define HEED_MODELS_GAIN_REPORT_PAGE_H

#include "models/gain/report/analysis.h"
#include "models/gain/report/cells.h"
#include "models/gain/report/evidence.h"

typedef struct {
    const gain_analysis *analysis;
    const run_evidence *evidence;
    const char *figure;       /* Figure 2's SVG file */
    const buffer *set_charts; /* an SVG for each result, or nothing */
} page_content;

heed_status page_write(const page_content *content, const char *path, heed_error *error);

/* Parts of pages */

/* The section that sets Table 1 beside the published one. */
void write_table_1(FILE *page, const gain_analysis *analysis);

/* The slopes of Table 1 against each baseline. Writes nothing if there are none. */
void write_baseline_slopes(FILE *page, const gain_analysis *analysis);

void write_regression_table(FILE *page, const gain_analysis *analysis);

/* A table with a row for each network of each cell, and a note that explains its columns. */
void write_measures(FILE *page, const cell_summary *cells, size_t count);
extern const char MEASURES_NOTE[];

/* The networks' names for people. */
extern const char *const NETWORK_LABELS[HEED_NETWORK_COUNT];

/* A dash for NaN. */
void write_number_cell(FILE *page, int digits, double value);

void write_provenance(FILE *page, json_t *provenance);

#endif
