/* The converged protocol beside the paper's Adam at five rates, by the loss on validation images.
 */
#ifndef HEED_PERF_BENCH_CONVERGENCE_H
#define HEED_PERF_BENCH_CONVERGENCE_H

#include <heed/runtime.h>

#include <stdint.h>

/* Prints a line for each row of the table `cases`, which has the columns of perf/convergence.csv.
 * The caches that it names are in the folder `caches`. */
heed_status compare_protocols(const char *cases, const char *caches, uint64_t seed,
                              const heed_runtime *runtime, heed_error *error);

#endif
