/* Several processes on a shared file system, as mpirun starts them.
 *
 * The first rank leads: it makes the calls, with the runtime that it joined with. The others
 * assist, by taking shards, task sets and models from it on demand. Results do not depend on how
 * many there are. Use these from one thread, once in a process, and make one call at a time
 * meanwhile. heed starts and ends MPI itself, so the program must not. */
#ifndef HEED_RANKS_H
#define HEED_RANKS_H

#include <heed/runtime.h>

HEED_BEGIN_C

/* Starts MPI and sets runtime->ranks, if a launcher started this process with others; else this is
 * rank 0 of one. Ranks that share cores divide them, unless runtime->threads is set. Fails if the
 * ranks differ in `purpose`, such as their command line, or in their version or kernels.
 *
 * *rank gets this process's number, from 0. `purpose` is not kept. heed owns runtime->ranks until
 * heed_ranks_leave, which is due even if this fails. */
heed_status heed_ranks_join(const char *purpose, heed_runtime *runtime, size_t *rank,
                            heed_error *error);

/* For every rank but the first: works until that one leaves, with its own runtime's threads and
 * callbacks. */
heed_status heed_ranks_assist(const heed_runtime *runtime, heed_error *error);

/* Frees runtime->ranks and sets it to NULL; copies of the runtime must not be used afterwards.
 *
 * A call that fails or is cancelled may leave the ranks out of step. Later calls that need them
 * then fail at once, and when another rank leaves in that state, so does the first rank's call.
 * Leave, and exit with a status other than 0, which makes the launcher end the other ranks. */
void heed_ranks_leave(heed_runtime *runtime);

HEED_END_C

#endif
