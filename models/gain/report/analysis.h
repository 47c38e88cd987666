/* The paper's Table 1: how the change in accuracy depends on each property, within its group. */
#ifndef HEED_MODELS_GAIN_REPORT_ANALYSIS_H
#define HEED_MODELS_GAIN_REPORT_ANALYSIS_H

#include "models/gain/eval/results.h"
#include "models/stats/statistics.h"

#define STATISTICS_FILE "statistics.csv"
#define SLOPES_FILE "slopes.csv"
#define ACCURACIES_FILE "accuracies.csv"
#define BASELINES_FILE "baselines.csv"
#define REGRESSION_FILE "regression.csv"

enum { OBSTACLE_SIZE = 128, FEWEST_FOR_A_TREND = 3 };

typedef struct {
    size_t sets;
    char obstacle[OBSTACLE_SIZE]; /* why there is no trend; empty if there is one */
    trend found;
} table_line;

/* The change in accuracy against all three properties at once, within the covarying group. */
typedef struct {
    size_t sets;
    char obstacle[OBSTACLE_SIZE];
    regression found;
    double means[HEED_PROPERTY_COUNT]; /* of the regressors */
} joint_fit;

typedef struct {
    result_list results;
    table_line lines[HEED_PROPERTY_COUNT][HEED_TEST_COUNT];
    /* The same for the attended accuracy less a baseline's. */
    table_line beyond[HEED_NETWORK_COUNT][HEED_PROPERTY_COUNT][HEED_TEST_COUNT];
    joint_fit joint[HEED_TEST_COUNT];
} gain_analysis;

/* The value that the statistics use: for size, its logarithm to base 2. */
double regressor(const heed_result *result, heed_property property);

bool has_baselines(result_list results);

/* Results from elsewhere, or from before they had these, may have accuracies alone. */
bool has_paired_changes(result_list results);
bool has_detection(result_list results);

bool is_covarying(const heed_result *result);

/* Gives a notice for each line that has sets, but no trend. */
heed_status analyse(result_list results, const char *path, uint64_t seed,
                    const heed_runtime *runtime, gain_analysis *analysis, heed_error *error);

/* Writes the CSV files into the folder, the last two only for results that have baselines or a
 * covarying group. Lines without a trend are left out. */
heed_status analysis_write(const gain_analysis *analysis, const char *folder, heed_error *error);

#endif
