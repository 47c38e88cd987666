/* What a launcher tells a process through its environment, which can be read without MPI. */
#ifndef HEED_ENGINE_MPI_LAUNCHER_H
#define HEED_ENGINE_MPI_LAUNCHER_H

#include <stdbool.h>
#include <stddef.h>

/* Whether this process is one of several tasks that MPI could join. A launcher that does not tell
 * their number is taken to have started several. */
bool launched_with_others(void);

/* A positive number in the environment, or else 0. */
size_t launcher_number(const char *variable);

#endif
