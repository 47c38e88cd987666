/* Several processes on a shared file system, as mpirun starts them.
 *
 * The first rank leads: it makes the calls, with the runtime that it joined with. The others
 * assist, by taking shards, task sets and models from it on demand. Results do not depend on how
 * many there are. Use these from one thread, once in a process, and make one call at a time
 * meanwhile. */
#ifndef HEED_RANKS_H
#define HEED_RANKS_H

#include <heed/runtime.h>

HEED_BEGIN_C

/* Starts MPI and sets runtime->ranks, if a launcher started this process; else this is rank 0 of
 * one. Ranks that share cores divide them, unless runtime->threads is set. Fails if the ranks
 * differ in `purpose`, such as their command line, or in their version or kernels. */
heed_status heed_ranks_join(const char *purpose, heed_runtime *runtime, size_t *rank,
                            heed_error *error);

/* For every rank but the first: works until that one leaves. */
heed_status heed_ranks_assist(const heed_runtime *runtime, heed_error *error);

/* Frees runtime->ranks. After a failure, the process should then exit with a status other than 0,
 * which makes the launcher end the other ranks. */
void heed_ranks_leave(heed_runtime *runtime);

HEED_END_C

#endif
