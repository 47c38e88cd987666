/* The command under a launcher or a batch scheduler. */
#ifndef HEED_CLI_CLUSTER_H
#define HEED_CLI_CLUSTER_H

#include <heed/runtime.h>

/* Lets SIGUSR1 cancel the work. If the command shares work, and a launcher has started several
 * ranks, joins them; all must then have the same arguments. Otherwise MPI is left alone, since a
 * task can start it only once, and a script may have more commands to run. */
heed_status cluster_join(int argc, char **argv, bool shares_work, heed_runtime *runtime,
                         size_t *rank, heed_error *error);

void cluster_leave(void);

#endif
