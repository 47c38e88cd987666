/* Weights that every thread reads: a copy on each NUMA node, and passes that threads make together.
 *
 * A training step streams a gigabyte of weights, 7 GB/s for each core, which is more than a large
 * server's memory can give them all. The parts of a pass can come in any order. So a thread takes
 * the part that a neighbour under the same cache has just begun, and finds it in that cache. The
 * one in front waits for memory while the others do not, which keeps them together. */
#ifndef HEED_ENGINE_SCHED_REPLICAS_H
#define HEED_ENGINE_SCHED_REPLICAS_H

#include "engine/ops/panels.h"
#include "engine/sched/topology.h"

/* Call this once the matrix is filled. It must not change afterwards. */
heed_status panels_replicate(arena *owner, const machine_topology *topology, panel_matrix *matrix,
                             heed_error *error);

/* The copy on the calling thread's node; the matrix itself if it has no replicas. */
panel_matrix panels_nearest(const panel_matrix *matrix);

enum { MAX_SWEEP_PARTS = 128 }; /* fc6's 25,088 inputs make 98 */

/* One pass over the weights, in `parts` tasks. Start with the rest zeroed. */
typedef struct {
    const panel_matrix *weights;
    size_t parts;
    _Atomic bool taken[MAX_SWEEP_PARTS];
} weight_sweep;

/* A part that is still to do. Call it `parts` times in all, from any threads. */
size_t sweep_take(weight_sweep *sweep);

#endif
