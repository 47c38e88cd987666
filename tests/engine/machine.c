/* Quotas, topology, and the weights that follow it. */
#include "engine/sched/jobs.h"
#include "engine/sched/quota.h"
#include "engine/sched/replicas.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>

static process_quota quota_of(const char *groups, const char *files) {
    shell_ok("rm -rf root; mkdir -p root/proc/self root/sys/fs/cgroup; cd root;"
             "printf '%s' > proc/self/cgroup; cd sys/fs/cgroup;"
             "put() { mkdir -p $(dirname $1); echo $2 $3 > $1; }; %s",
             groups, files);
    return quota_read(scratch("root"));
}

Test(machine, the_tightest_quota_of_any_parent_group_counts) {
    const process_quota second =
        quota_of("0::/slurm/job/step\\n",
                 "put slurm/cpu.max 800000 100000; put slurm/job/cpu.max 250000 100000;"
                 "put slurm/job/step/cpu.max max 100000; put slurm/memory.max 5000; put "
                 "slurm/job/memory.max max");
    cr_assert(second.cores == 2.5 && second.bytes == 5000);

    /* In a container, the process's own group is mounted as the root. */
    const process_quota first =
        quota_of("5:pids:/a\\n4:memory:/docker/a\\n3:cpu,cpuacct:/docker/a\\n",
                 "put memory/memory.limit_in_bytes 7000; put cpu,cpuacct/cpu.cfs_quota_us 300000;"
                 "put cpu,cpuacct/cpu.cfs_period_us 100000");
    cr_assert(first.cores == 3 && first.bytes == 7000);

    const process_quota none =
        quota_of("1:cpu:/\\n", "put cpu/cpu.cfs_quota_us -1; put cpu/cpu.cfs_period_us 100000");
    cr_assert(isinf(none.cores) && isinf(none.bytes));
}

Test(machine, the_default_team_follows_the_affinity_mask) {
    const char *command = "heed dbm data shapes --count 1 --out data --trace trace.json";
    ASSERT_CONTAINS(shell("taskset -c $(taskset -pc $$ | sed 's/.*[^0-9]//') %s", command).err,
                    "on 1 threads");
}

static const machine_topology *pretend(const char *description, int threads) {
    setenv("HWLOC_SYNTHETIC", description, 1);
    const machine_topology *topology;
    ASSERT_OK(
        topology_open(test_arena, &(heed_runtime){.threads = threads}, &topology, &test_error));
    return topology;
}

Test(machine, cores_are_placed_by_node_and_cache) {
    const machine_topology *topology = pretend("package:2 numa:2 l3:2 core:4 pu:2", 64);
    cr_assert(topology->nodes == 4 && topology->caches == 8);
    for (size_t core = 0; core < 64; core++)
        cr_assert(topology->places[core].node == core / 16 &&
                  topology->places[core].cache == core / 8);
    cr_assert_eq(pretend("package:2 numa:2 l3:2 core:4 pu:2", 3)->nodes, 1);
}

Test(machine, a_thread_reads_the_copy_on_its_node) {
    machine_topology *topology = (machine_topology *)pretend("numa:3 core:2 pu:1", 6);
    panel_matrix matrix = panels_create(test_arena, 100, 64, 32);
    memcpy(matrix.data, random_floats(6400, 1, 1), 6400 * sizeof(float));
    ASSERT_OK(panels_replicate(test_arena, topology, &matrix, &test_error));
    const float *seen[3];
    for (uint16_t node = 0; node < 3; node++) {
        for (size_t core = 0; core < CPU_SETSIZE; core++)
            topology->places[core].node = node;
        seen[node] = panels_nearest(&matrix).data;
        cr_assert_arr_eq(seen[node], random_floats(6400, 1, 1), 6400 * sizeof(float));
    }
    cr_assert(seen[0] != seen[1] && seen[1] != seen[2] && seen[0] != seen[2]);
}

Test(machine, a_late_sweep_joins_its_neighbour_and_then_wraps_round) {
    panel_matrix matrix = panels_create(test_arena, 1, 32, 32);
    ASSERT_OK(
        panels_replicate(test_arena, pretend("l3:1 core:1024 pu:1", 2), &matrix, &test_error));
    weight_sweep early = {&matrix, 8}, late = {&matrix, 8};
    for (size_t part = 0; part < 8; part++) {
        cr_assert_eq(sweep_take(&early), part);
        if (part >= 3)
            cr_assert_eq(sweep_take(&late), part);
    }
    for (size_t part = 0; part < 3; part++)
        cr_assert_eq(sweep_take(&late), part);
}
