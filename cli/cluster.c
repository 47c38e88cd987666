#include "cli/cluster.h"

#include "cli/display.h"
#include "engine/core/buffer.h"
#include "engine/sched/jobs.h"
#include "io/fs/file.h"

#include <heed/ranks.h>

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A process runs one command. */
static heed_runtime joined;
static _Atomic bool stop_requested;

static void request_stop(int signal) {
    (void)signal;
    stop_requested = true;
}

static bool is_stop_requested(void *unused) {
    (void)unused;
    return stop_requested;
}

/* Open MPI binds each rank to one core or socket unless told otherwise, which is easy to miss. */
static void point_out_binding(void) {
    const char *ranks = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    const long usable = ranks ? strtol(ranks, NULL, 10) * omp_get_num_procs() : cores;
    if (getenv("OMPI_MCA_orte_bound_at_launch") && 2 * usable < cores)
        display_notice(path_format("mpirun has bound this host's ranks to %ld of its %ld cores; "
                                   "'mpirun --bind-to none' uses all",
                                   usable, cores)
                           .text,
                       NULL);
}

heed_status cluster_join(int argc, char **argv, heed_runtime *runtime, size_t *rank,
                         heed_error *error) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = request_stop, .sa_flags = SA_RESTART},
              NULL);
    runtime->should_cancel = is_stop_requested;

    SCOPED_BUFFER(line);
    for (int i = 0; i < argc; i++) {
        TRY(buffer_append(&line, argv[i], strlen(argv[i]), error));
        TRY(buffer_append(&line, i + 1 < argc ? " " : "", 1, error));
    }
    const heed_status status = heed_ranks_join(line.data, runtime, rank, error);
    joined = *runtime;
    if (status == HEED_OK && *rank == 0)
        point_out_binding();
    return status;
}

void cluster_leave(void) {
    heed_ranks_leave(&joined);
}
