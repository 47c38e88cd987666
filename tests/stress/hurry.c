/* Preloaded, this makes OpenMP's clock run a thousand times too fast. Then jobs of a second write
 * the checkpoints, and make the syncs, that jobs of a quarter of an hour do. */
#include <omp.h>
#include <time.h>

double omp_get_wtime(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}
