/* Which cores share a bank of memory (a NUMA node), and which share a last-level cache. */
#ifndef HEED_ENGINE_SCHED_TOPOLOGY_H
#define HEED_ENGINE_SCHED_TOPOLOGY_H

#include "engine/core/arena.h"

#include <heed/runtime.h>

#include <sched.h>
#include <stdint.h>

/* Only what this process may run on counts. */
typedef struct {
    struct hwloc_topology *hwloc;
    size_t nodes, caches;
    struct core_place {
        uint16_t node, cache;
    } places[CPU_SETSIZE];       /* by the system's number for a core */
    uint16_t banks[CPU_SETSIZE]; /* hwloc's number for each node */
} machine_topology;

/* Takes the machine for one node if it has too few threads, or too little memory, for a copy of the
 * weights on each to pay. */
heed_status topology_open(arena *owner, const heed_runtime *runtime,
                          const machine_topology **topology, heed_error *error);

/* The cores that the process could be given, whatever its affinity mask; 0 if that is unknown. */
size_t topology_permitted_cores(void);

/* Where the calling thread is now. It may move, which costs only speed. */
struct core_place topology_here(const machine_topology *topology);

/* Asks for the pages to be on that node, and moves any that are in use. */
void topology_bind(const machine_topology *topology, size_t node, void *data, size_t bytes);

#endif
