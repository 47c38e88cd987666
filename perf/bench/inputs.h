/* The files that the harness works on, made once in its folder. */
#ifndef HEED_PERF_BENCH_INPUTS_H
#define HEED_PERF_BENCH_INPUTS_H

#include "perf/bench/bench.h"

#define UNEVEN_SETS "uneven.csv"

/* Nested, and each within a few examples of whole batches. */
static const size_t UNEVEN_SIZES[] = {256, 128, 51};

enum { EXAMPLES_A_CLASS = 10 };

/* Writes a tar of JPEGs of the demo's drawings, for want of photos. */
heed_status write_drawn_photos(const char *path, heed_error *error);

/* In the suite's folder, which this enters:
 *
 *   dbm                the plain Deep Boltzmann Machine of shapes
 *   photo.jpg, 3-megapixel.jpg, 30-megapixel.jpg
 *   48.tar, 480.tar    that many of the photos, repeated if need be
 *   photos/            their cache
 *   train/, val/       caches of those features, dealt out to 1,000 classes: 10 each, and 1 each
 *   130000/, 1300000/  caches of that many tiny examples
 *   2.csv, 256.csv     a set of that many classes
 *   uneven.csv         sets of UNEVEN_SIZES classes
 *   8/, 85/            runs with that many gains */
heed_status make_inputs(const bench *suite, heed_error *error);

/* Writes a cache of the photos' features, dealt out to 1,000 classes. */
heed_status deal_photos(const char *path, size_t count, const heed_runtime *runtime,
                        heed_error *error);

/* Removes the folder `out`, where whatever is timed writes. */
void remove_output(void);

#endif
