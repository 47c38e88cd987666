/* report.html. */
#ifndef HEED_MODELS_GAIN_REPORT_PAGE_H
#define HEED_MODELS_GAIN_REPORT_PAGE_H

#include "models/gain/report/analysis.h"
#include "models/gain/report/cells.h"
#include "models/gain/report/evidence.h"
#include "models/gain/report/figures.h"

typedef struct {
    const gain_analysis *analysis;
    const run_evidence *evidence;
    const class_evidence *classes;
    const figure_2 *plan;
    result_list compared;                   /* the sets that Figure 2 does not show */
    const buffer *by_property, *comparison; /* the two figures as SVG; either may be empty */
    const bool *detailed;                   /* (results): which sets get a section of their own */
    const buffer *curves;                   /* (results): the SVG of a set's loss, or nothing */
} page_content;

heed_status page_write(const page_content *content, const char *path, heed_error *error);

/* Parts of pages */

/* What was trained and how it was scored, as far as the run's records tell. */
void write_method(FILE *page, json_t *provenance);

/* Whether the gains converged. `pointer` is HTML that says where to find those that did not. */
void write_convergence(FILE *page, summary_list cells, const char *pointer);

void write_left_out(FILE *page, result_list results);

/* Table 1 beside the published one, its slopes against each baseline, and the covarying group's
 * regression. Each writes nothing if it has nothing to say. */
void write_table_1(FILE *page, const gain_analysis *analysis);
void write_baseline_slopes(FILE *page, const gain_analysis *analysis);
void write_regression_table(FILE *page, const gain_analysis *analysis);

/* A row for every set. */
void write_set_table(FILE *page, const page_content *content);

/* Marks the sets that get a section: all, or of many, those that changed the most and the least. */
heed_status choose_detailed(arena *owner, page_content *content, heed_error *error);

heed_status write_set_details(FILE *page, const page_content *content, heed_error *error);

/* A table with a row for each network of each cell, and a note that explains it. */
void write_measures(FILE *page, summary_list cells);
void explain_measures(FILE *page, summary_list cells);

/* The networks' names for people. */
extern const char *const NETWORK_LABELS[HEED_NETWORK_COUNT];

/* Each of these three writes a dash for NaN. */
void write_number(FILE *page, int digits, double value);
void write_number_cell(FILE *page, int digits, double value);
void write_p(FILE *page, double p);

/* The class's name, with its id as a tooltip. */
void write_class(FILE *page, size_t label);

void write_provenance(FILE *page, json_t *provenance);

#endif
