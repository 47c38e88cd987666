/* Each network's measures as means over a run's sets, and in a sweep over its seeds. */
#ifndef HEED_MODELS_GAIN_REPORT_CELLS_H
#define HEED_MODELS_GAIN_REPORT_CELLS_H

#include "models/gain/eval/results.h"
#include "models/stats/statistics.h"

#define CELLS_FILE "cells.csv"

/* Counts the gains for which the results say. */
typedef struct {
    size_t known, unconverged;
} convergence;

typedef struct {
    heed_cell name; /* its seed is the first */
    size_t seeds;
    estimated_mean measures[HEED_NETWORK_COUNT][HEED_MEASURE_COUNT]; /* NaN where there is none */
    bound_kind bounds[HEED_NETWORK_COUNT][HEED_MEASURE_COUNT];
    convergence gains[HEED_NETWORK_COUNT]; /* the sets', and those for all classes */
} cell_summary;

typedef struct {
    cell_summary *at;
    size_t count;
} summary_list;

/* A summary for each place, shape and intensity, grouped in that order as the rows first have
 * them. */
heed_status summarise_cells(arena *owner, result_list results, summary_list *summaries,
                            heed_error *error);

/* Of rows that have one seed. */
cell_summary summarise_run(result_list results);

bool has_bounds(summary_list cells);

/* The sum over the cells. */
convergence total_convergence(summary_list cells, heed_network network);

/* "", "≥", "≤" and "~". */
extern const char *const BOUND_SIGNS[MIXED_BOUNDS + 1];

/* Whether the cells have the same values on all the axes before `end`. */
bool cells_agree(const heed_cell *a, const heed_cell *b, heed_axis end);

heed_status cells_write(summary_list summaries, const char *path, heed_error *error);

#endif
