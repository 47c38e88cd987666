/* Results as a table on stdout. */
#ifndef HEED_CLI_SUMMARY_H
#define HEED_CLI_SUMMARY_H

#include <heed/status.h>

/* Prints each set's base and attended accuracy, from a results.csv. */
heed_status print_results(const char *path, heed_error *error);

#endif
