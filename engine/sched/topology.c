#include "engine/sched/topology.h"

#include "engine/core/numbers.h"
#include "engine/sched/jobs.h"
#include "engine/sched/quota.h"

#include <hwloc.h>

enum { FEWEST_THREADS_A_NODE = 2 };
static const double LEAST_BYTES_A_NODE = 2.0 * (1 << 30);

static void destroy(void *hwloc) {
    hwloc_topology_destroy(hwloc);
}

/* A node without cores, such as a bank of slow memory, is never the first of a core's. NULL if the
 * core has no memory of its own that this process may use. */
static hwloc_obj_t node_of(hwloc_topology_t hwloc, hwloc_obj_t core) {
    return hwloc_get_numanode_obj_by_os_index(hwloc, (unsigned)hwloc_bitmap_first(core->nodeset));
}

/* Cores without a third level of cache count as one group. */
static size_t cache_of(hwloc_topology_t hwloc, hwloc_obj_t core) {
    hwloc_obj_t cache = hwloc_get_ancestor_obj_by_type(hwloc, HWLOC_OBJ_L3CACHE, core);
    return cache ? cache->logical_index : 0;
}

static void place_cores(machine_topology *topology, hwloc_const_cpuset_t allowed) {
    hwloc_topology_t hwloc = topology->hwloc;
    size_t nodes = 0;
    hwloc_obj_t latest = NULL;
    /* Cores come in the order of the tree, so each node's are together. Those without a node go
     * with the one before, or else the first. */
    for (hwloc_obj_t core = NULL;
         (core = hwloc_get_next_obj_inside_cpuset_by_type(hwloc, allowed, HWLOC_OBJ_PU, core));) {
        hwloc_obj_t node = node_of(hwloc, core);
        if (node && node != latest) {
            topology->banks[nodes++] = (uint16_t)node->logical_index;
            latest = node;
        }
        const size_t cache = cache_of(hwloc, core);
        topology->places[core->os_index % CPU_SETSIZE] =
            (struct core_place){(uint16_t)(max_size(nodes, 1) - 1), (uint16_t)cache};
        topology->caches = max_size(topology->caches, cache + 1);
    }
    topology->nodes = max_size(nodes, 1);
}

static heed_status load(arena *owner, hwloc_topology_t *hwloc, heed_error *error) {
    if (hwloc_topology_init(hwloc) != 0)
        return FAIL_MEMORY(error);
    TRY(arena_adopt(owner, *hwloc, destroy, error));
    hwloc_topology_set_flags(*hwloc, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    if (hwloc_topology_load(*hwloc) != 0)
        return FAIL_ERRNO(error, "hwloc", "find this machine's cores and memory");
    return HEED_OK;
}

/* Under OMP_PROC_BIND, OpenMP confines the first thread to one place before main begins. So until
 * a team has started, the affinity masks show that place alone. */
static void add_openmp_places(hwloc_cpuset_t cores) {
    for (int place = 0; place < omp_get_num_places(); place++) {
        int members[CPU_SETSIZE];
        const int count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE)
            continue;
        omp_get_place_proc_ids(place, members);
        for (int i = 0; i < count; i++)
            hwloc_bitmap_set(cores, (unsigned)members[i]);
    }
}

size_t topology_permitted_cores(void) {
    SCOPED_ARENA(scratch);
    hwloc_topology_t hwloc;
    if (load(&scratch, &hwloc, &(heed_error){0}) != HEED_OK)
        return 0;
    return (size_t)hwloc_get_nbobjs_by_type(hwloc, HWLOC_OBJ_PU);
}

heed_status topology_open(arena *owner, const heed_runtime *runtime,
                          const machine_topology **topology, heed_error *error) {
    machine_topology *found = ARENA_NEW(owner, machine_topology, 1);
    TRY(arena_check(owner, error));
    *topology = found;
    TRY(load(owner, &found->hwloc, error));

    hwloc_cpuset_t allowed = hwloc_bitmap_dup(hwloc_topology_get_allowed_cpuset(found->hwloc));
    if (!allowed)
        return FAIL_MEMORY(error);
    hwloc_get_cpubind(found->hwloc, allowed, HWLOC_CPUBIND_PROCESS);
    add_openmp_places(allowed);
    found->caches = 1;
    place_cores(found, allowed);
    hwloc_bitmap_free(allowed);
    if ((size_t)team_size(runtime) < FEWEST_THREADS_A_NODE * found->nodes ||
        quota_read("").bytes < LEAST_BYTES_A_NODE * (double)found->nodes)
        found->nodes = 1;
    return HEED_OK;
}

struct core_place topology_here(const machine_topology *topology) {
    struct core_place place = topology->places[(unsigned)sched_getcpu() % CPU_SETSIZE];
    if (topology->nodes == 1)
        place.node = 0;
    return place;
}

void topology_bind(const machine_topology *topology, size_t node, void *data, size_t bytes) {
    hwloc_obj_t bank =
        hwloc_get_obj_by_type(topology->hwloc, HWLOC_OBJ_NUMANODE, topology->banks[node]);
    /* Without HWLOC_MEMBIND_STRICT this is a preference, so a full node is no failure. */
    hwloc_set_area_membind(topology->hwloc, data, bytes, bank->nodeset, HWLOC_MEMBIND_BIND,
                           HWLOC_MEMBIND_BYNODESET | HWLOC_MEMBIND_MIGRATE);
}
