/* The paper's Table 1: how the change in accuracy depends on each property, within its group. */
#ifndef HEED_MODELS_GAIN_REPORT_ANALYSIS_H
#define HEED_MODELS_GAIN_REPORT_ANALYSIS_H

#include "engine/statistics.h"
#include "models/gain/results.h"

#define STATISTICS_FILE "statistics.csv"
#define SLOPES_FILE "slopes.csv"
#define ACCURACIES_FILE "accuracies.csv"

typedef struct {
    size_t sets;
    char obstacle[128]; /* why there is no trend; empty if there is one */
    trend found;
} table_line;

typedef struct {
    result_list results;
    table_line lines[HEED_PROPERTY_COUNT][HEED_TEST_COUNT];
} gain_analysis;

/* The value that the statistics use: for size, its logarithm to base 2. */
double regressor(const heed_result *result, heed_property property);

/* Gives a notice for each line that has no trend. */
heed_status analyse(result_list results, const char *path, uint64_t seed,
                    const heed_runtime *runtime, gain_analysis *analysis, heed_error *error);

/* Writes the three CSV files into the folder. Lines without a trend are left out. */
heed_status analysis_write(const gain_analysis *analysis, const char *folder, heed_error *error);

#endif
