/* The gain study's statistics, figure and page. */
#ifndef HEED_REPORT_H
#define HEED_REPORT_H

#include <heed/runtime.h>

#include <stdint.h>

HEED_BEGIN_C

typedef struct {
    const char *results; /* results.csv; the page also shows what its run holds, if that is there */
    const char *out;     /* a folder */
    uint64_t seed;       /* for the bootstrap */
} heed_report_options;

/* Writes statistics.csv, slopes.csv, accuracies.csv, figure2.svg, figure2.pdf and report.html, and
 * moves an earlier, different report aside. A group that has sets but no statistics, because they
 * are too few or constant, gets a notice that says so. Without groups for the paper's Figure 2,
 * those two files show base against attended for each set. Baselines add baselines.csv, and a
 * covarying group regression.csv. For a sweep's sweep.csv, it writes cells.csv, sweep.svg,
 * sweep.pdf and report.html instead. gnuplot must be on the PATH, and runs as a child process.
 *
 * Keeps none of the caller's pointers, and gives nothing to free. Calls from different threads may
 * run at once; but two that write to one folder give HEED_CONFLICT. */
heed_status heed_report(const heed_report_options *options, const heed_runtime *runtime,
                        heed_error *error);

HEED_END_C

#endif
