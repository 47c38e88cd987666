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

TEST_PROGRAM(count_nodes) {
    const machine_topology *topology;
    if (topology_open(test_arena, &(heed_runtime){.threads = 4}, &topology, &test_error) != HEED_OK)
        return 1;
    printf("%zu", topology->nodes);
    return 0;
}

/* This machine's cores, as if each had its own memory. */
Test(machine, binding_threads_hides_no_node_but_binding_the_process_does) {
    skip_unless(shell("taskset -c 0 true && taskset -c 1 true").status == 0, "needs cores 0 and 1");
    setenv("HWLOC_SYNTHETIC", "numa:2 core:1 pu:1", 1);
    setenv("HWLOC_THISSYSTEM", "1", 1);
    const char *count = test_program("count_nodes");
    cr_assert_str_eq(shell_ok("OMP_PROC_BIND=true taskset -c 0,1 %s", count), "2");
    cr_assert_str_eq(shell_ok("OMP_PROC_BIND=true taskset -c 1 %s", count), "1");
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
