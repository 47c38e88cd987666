#include "cli/cluster.h"

#include "cli/display.h"
#include "engine/core/buffer.h"
#include "engine/core/numbers.h"
#include "engine/mpi/launcher.h"
#include "engine/sched/topology.h"
#include "io/fs/file.h"

#include <heed/ranks.h>

#include <omp.h>
#include <signal.h>
#include <string.h>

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
    const size_t ranks = launcher_number("OMPI_COMM_WORLD_LOCAL_SIZE");
    if (ranks == 0 || launcher_number("OMPI_COMM_WORLD_RANK") > 0)
        return;
    const size_t allotted = launcher_number("SLURM_CPUS_ON_NODE");
    const size_t cores = min_size(topology_permitted_cores(), allotted ? allotted : SIZE_MAX);
    const size_t usable = ranks * (size_t)omp_get_num_procs(); /* which counts the affinity mask */
    if (2 * usable <= cores)
        display_notice(path_format("this host's ranks are bound to %zu of its %zu cores; "
                                   "'mpirun --bind-to none' uses all",
                                   usable, cores)
                           .text,
                       NULL);
}

heed_status cluster_join(int argc, char **argv, bool shares_work, heed_runtime *runtime,
                         size_t *rank, heed_error *error) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = request_stop, .sa_flags = SA_RESTART},
              NULL);
    runtime->should_cancel = is_stop_requested;
    point_out_binding();
    *rank = 0;
    if (!shares_work) {
        if (launched_with_others()) /* one task does the work, and the rest then find it done */
            file_wait_for_locks();
        return HEED_OK;
    }

    SCOPED_BUFFER(line);
    for (int i = 0; i < argc; i++) {
        TRY(buffer_append(&line, argv[i], strlen(argv[i]), error));
        TRY(buffer_append(&line, i + 1 < argc ? " " : "", 1, error));
    }
    const heed_status status = heed_ranks_join(line.data, runtime, rank, error);
    joined = *runtime;
    return status;
}

void cluster_leave(void) {
    heed_ranks_leave(&joined);
}
