#include "engine/mpi/launcher.h"

#include <stdlib.h>

size_t launcher_number(const char *variable) {
    const char *text = getenv(variable);
    const long number = text ? strtol(text, NULL, 10) : 0;
    return number > 0 ? (size_t)number : 0;
}

bool launched_with_others(void) {
    if (!getenv("PMIX_RANK")) /* which mpirun sets, and so does srun --mpi=pmix */
        return false;
    /* mpirun's count comes first: under it, Slurm's counts the daemons that it has started. */
    const size_t ranks = launcher_number("OMPI_COMM_WORLD_SIZE");
    return (ranks ? ranks : launcher_number("SLURM_STEP_NUM_TASKS")) != 1;
}
