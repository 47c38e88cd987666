/* The command under a launcher or a batch scheduler. */
#ifndef HEED_CLI_CLUSTER_H
#define HEED_CLI_CLUSTER_H

#include <heed/runtime.h>

/* Joins the other ranks, if mpirun started this process, and lets SIGUSR1 cancel the work. Every
 * rank must have the same arguments. */
heed_status cluster_join(int argc, char **argv, heed_runtime *runtime, size_t *rank,
                         heed_error *error);

void cluster_leave(void);

#endif
