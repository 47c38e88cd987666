/* Machines that hwloc's synthetic descriptions cannot express. */
#include "engine/sched/topology.h"
#include "tests/support/support.h"

#include <hwloc.h>
#include <stdlib.h>

static const machine_topology *open_topology(void) {
    const machine_topology *topology;
    ASSERT_OK(topology_open(test_arena, &(heed_runtime){.threads = 6}, &topology, &test_error));
    return topology;
}

/* As under `docker run --cpuset-mems`, or on a socket whose slots are empty. */
Test(machine, cores_whose_own_memory_is_out_of_reach_join_a_node) {
    for (unsigned absent = 0; absent < 3; absent++) {
        setenv("HWLOC_SYNTHETIC", "package:3 [numa] core:2 pu:1", 1);
        hwloc_topology_t hwloc = open_topology()->hwloc;
        hwloc_nodeset_t kept = hwloc_bitmap_alloc_full();
        hwloc_bitmap_clr(kept, absent);
        cr_assert_eq(hwloc_topology_restrict(hwloc, kept, HWLOC_RESTRICT_FLAG_BYNODESET), 0);
        hwloc_bitmap_free(kept);
        cr_assert_eq(hwloc_topology_export_xml(hwloc, scratch("machine.xml"), 0), 0);
        unsetenv("HWLOC_SYNTHETIC");
        setenv("HWLOC_XMLFILE", scratch("machine.xml"), 1);

        const machine_topology *topology = open_topology();
        unsetenv("HWLOC_XMLFILE");
        cr_assert(topology->nodes == 2 && topology->banks[0] == 0 && topology->banks[1] == 1);
        for (size_t core = 0; core < 6; core++)
            cr_assert_eq(topology->places[core].node, core / 2 >= (absent == 2 ? 1 : 2));
    }
}
