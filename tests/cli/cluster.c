/* Many threads and many ranks. Every answer is that of one process with one thread. */
#include "tests/support/study.h"

#include <heed/ranks.h>

#include <unistd.h>

/* Over the loopback only. Open MPI's own leaks are not heed's to fix. */
#define MPI_SETTINGS                                                                               \
    "export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 "           \
    "OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none "                 \
    "OMP_WAIT_POLICY=passive ASAN_OPTIONS=detect_leaks=0; "
#define MPIRUN MPI_SETTINGS "timeout 600 mpirun --mca oob_tcp_if_include lo --mca btl self,vader "

#define UNSHARE "unshare --map-root-user --net --mount "
#define SAME(other) "diff -r -x '*.json' -x report one " other

static void skip_without_mpi(void) {
    skip_unless(!strstr(shell(MPIRUN "-n 2 heed run absent.ini").err, "without MPI"),
                "built without MPI");
}

/* The training images are 13 folders, which ranks take whole. The validation images are one tar, of
 * which they take runs, and one is damaged. */
static void make_inputs(void) {
    shell_ok(
        "cp -r '%s'/* .; set -- val/*; head -c 999 $1 >${1%%_*}_cut.jpg; tar cf val.tar val/*; "
        "set -- $(ls train); "
        "{ echo set,classes; for n in 2 3 5 7 9 11 13; do echo s$n,${*:1:n}; done; } >sets.csv",
        answer("study"));
}

static void write_study(const char *out) {
    scratch_file(
        text_of("%s.ini", out),
        text_of("train = train/*\nval = val.tar\nsets = sets.csv\nmodel = resnet18\nepochs = 3\n"
                "holdout = 0.25\nbaselines = both\nout = %s\n",
                out));
}

static void run_alone(void) {
    make_inputs();
    write_study("one");
    shell_ok("heed run one.ini --threads 1");
}

Test(cluster, a_study_is_the_same_on_any_threads_and_ranks) {
    skip_without_mpi();
    run_alone();
    write_study("many");
    shell_ok("OMP_WAIT_POLICY=passive heed run many.ini --threads 64 && " SAME("many"));
    for (int ranks = 1; ranks <= 3; ranks++) {
        write_study(text_of("ranks%d", ranks));
        const shell_result result =
            shell(MPIRUN "-n %1$d heed run ranks%1$d.ini --threads 2 --trace t%1$d", ranks);
        cr_assert_eq(result.status, 0, "%s", result.err);
        cr_assert_str_eq(result.out, text_of("ranks%d/report/report.html\n", ranks));
        ASSERT_CONTAINS(result.err, "extract: 104 images");
        shell_ok(SAME("ranks%d"), ranks);
    }
    shell_ok("for rank in t3 t3.1 t3.2; do grep -q loss $rank || exit 1; done; grep -q convolve "
             "t3.[12]");
}

Test(cluster, ranks_compute_only_the_images_that_a_finished_cache_lacks) {
    skip_without_mpi();
    run_alone();
    write_study("grown");
    shell_ok("set -- train/*/*; mv $1 held; heed run grown.ini; mv held $1; touch val.tar");
    const char *said = shell_ok(MPIRUN "-n 3 heed run grown.ini --threads 1 2>&1");
    ASSERT_CONTAINS(said, "grown/val-cache: its images are the same");
    ASSERT_CONTAINS(said, "extract: 1 images");
    shell_ok("diff -r -x '*.json' -x report -x records -x superseded one grown");
}

Test(cluster, vgg16s_gains_and_scores_are_the_same_on_many_nodes_and_ranks) {
    skip_without_mpi();
    toy_cache("train");
    toy_cache("val");
    scratch_file("sets.csv", text_of("set,classes\na,%s\nb,%s\n", toy_ids(3), toy_ids(5)));
    const char *launchers[] = {
        "OMP_NUM_THREADS=1",
        "OMP_NUM_THREADS=64 OMP_WAIT_POLICY=passive HWLOC_SYNTHETIC='numa:2 l3:4 pu:8'",
        MPIRUN "-n 2"};
    for (size_t i = 0; i < COUNT_OF(launchers); i++)
        shell_ok("%1$s heed train --train train --sets sets.csv " TOY_PROTOCOL " --out %2$s && "
                 "%1$s heed evaluate %2$s --val val && " SAME("%2$s"),
                 launchers[i], i ? text_of("other%zu", i) : "one");
}

/* Three hosts, each with its own name and network, joined by a bridge. All lie within a network
 * namespace of the test's own. The agent stands in for ssh. */
Test(cluster, ranks_work_across_separate_hosts) {
    skip_without_mpi();
    skip_unless(shell(UNSHARE "true").status == 0,
                "user namespaces are refused here, as in a chroot or most containers");
    run_alone();
    write_study("hosts");
    scratch_file(
        "agent",
        "#!/bin/sh\nhost=$1; shift\n"
        "exec ip netns exec h${host##*.} unshare --uts sh -c \"hostname h${host##*.}; $*\"\n");
    scratch_file("network",
                 "set -e; PATH=$PATH:/usr/sbin; mount -t tmpfs none /run; chmod +x agent\n"
                 "ip link set lo up; ip link add hub type bridge; ip addr add 10.9.0.9/24 dev hub; "
                 "ip link set hub up\n"
                 "for n in 1 2 3; do ip netns add h$n; ip link add port$n type veth peer name wire "
                 "netns h$n\n"
                 "  ip link set port$n master hub up; ip -n h$n addr add 10.9.0.$n/24 dev wire\n"
                 "  ip -n h$n link set wire up; ip -n h$n link set lo up; done\n" MPI_SETTINGS
                 "timeout 600 mpirun --mca plm_rsh_agent $PWD/agent --mca plm_rsh_no_tree_spawn 1 "
                 "--mca btl self,tcp "
                 "--mca rtc ^hwloc -x OMP_WAIT_POLICY -x ASAN_OPTIONS -x PATH --host "
                 "10.9.0.1,10.9.0.2,10.9.0.3 "
                 "sh -c 'hostname >>names; exec heed run hosts.ini --threads 1 --trace t'\n");
    shell_ok(UNSHARE "sh network && " SAME("hosts") " && grep -q loss t.2");
    cr_assert_str_eq(shell_ok("sort names"), "h1\nh2\nh3\n");
}

Test(cluster, a_killed_rank_ends_the_job_and_other_ranks_resume_it) {
    skip_without_mpi();
    shell_ok("tar cf images.tar -C '%s' .", answer("study"));
    const char *extract = "heed extract images.tar --model resnet18 --threads 1 --out";
    shell_ok("%s one", extract);
    const shell_result killed =
        shell(MPIRUN "-n 3 sh -c \"echo \\$\\$ >pid\\$PMIX_RANK; exec %s many\" & "
                     "until [ -n \"$(find many -name '*.bin.2' -size +9k)\" ] || ! kill -0 $!; do "
                     "sleep 0.01; done; "
                     "kill -KILL $(cat pid2); wait $!",
              extract);
    cr_assert_neq(killed.status, 0);
    ASSERT_CONTAINS(killed.err, "rank 2");
    ASSERT_CONTAINS(shell("heed info many").err, "unfinished");
    const shell_result resumed = shell(MPIRUN "-n 2 %s many && diff -r one many", extract);
    cr_assert_eq(resumed.status, 0, "%s%s", resumed.out, resumed.err);
    ASSERT_CONTAINS(resumed.err, "resuming");
}

Test(cluster, a_request_to_stop_saves_a_checkpoint) {
    toy_cache("train");
    scratch_file("sets.csv", text_of("set,classes\na,%s\n", toy_ids(1)));
    const shell_result stopped = shell(
        "heed train --train train --sets sets.csv --holdout 0 --epochs 100000 --out run 2>log & "
        "until grep -q '^train' log || ! kill -0 $!; do sleep 0.1; done; kill -USR1 $!; wait $!");
    cr_assert_eq(stopped.status, 1);
    shell_ok("grep -q 'stopped on request' log && test -s run/records/a.checkpoint");
}

Test(cluster, ranks_share_a_dbm_studys_models) {
    skip_without_mpi();
    const char *study =
        "heed dbm study shapes --epochs 1 --seeds 2 --training-count 200 --main-only "
        "--validation-count 2 --count 5 --threads 1 --out";
    shell_ok("%1$s one && " MPIRUN
             "-n 2 %1$s two --trace t && diff -r -x '*.html' one two && grep -q '\"X\"' t.1",
             study);
}

Test(cluster, ranks_with_different_commands_are_refused) {
    skip_without_mpi();
    const shell_result result =
        shell(MPIRUN "-n 1 heed dbm study shapes --out a : -n 1 heed dbm study shapes --out b");
    cr_assert_neq(result.status, 0);
    ASSERT_CONTAINS(result.err, "rank 1: its command is");
    shell_ok("test ! -e a");
}

/* Launchers */

Test(cluster, a_single_task_runs_any_commands_in_turn) {
    skip_without_mpi();
    scratch_file("script",
                 text_of("for out in a b; do heed extract '%s' --model resnet18 --out $out; "
                         "heed info $out; done",
                         answer("resnet50/scenes")));
    shell_ok(MPIRUN "-n 1 sh -e script; diff -r a b; rm -r a b; "
                    "PMIX_RANK=0 SLURM_STEP_NUM_TASKS=1 sh -e script; diff -r a b");
}

Test(cluster, several_tasks_take_turns_at_commands_that_share_no_work) {
    skip_without_mpi();
    scratch_file("script",
                 text_of("heed dbm train --data shapes --count 2000 --epochs 1 --out model\n"
                         "heed dbm evaluate model --data shapes --count 9 --out scores.csv\n"
                         "heed dbm filters model; heed dbm data shapes --count 9 --out data\n"
                         "heed dbm data shapes --count 9 --out own$PMIX_RANK\n"
                         "heed extract '%s' --model resnet18 --out cache\n"
                         "heed export cache --out arrays; heed info cache\n",
                         answer("resnet50/scenes")));
    shell_ok(MPIRUN
             "-n 2 sh -e script; diff -r own0 own1; diff -r own0 data; "
             "heed dbm train --data shapes --count 2000 --epochs 1 --out one; cmp one model");
}

Test(cluster, bound_ranks_are_told_by_their_affinity) {
    const char *command = "HWLOC_SYNTHETIC=pu:4 OMPI_COMM_WORLD_LOCAL_SIZE=%d %s taskset -c "
                          "$(taskset -pc $$ | sed 's/.*[^0-9]//') heed fetch resnet18 2>&1";
    ASSERT_CONTAINS(shell_ok(command, 2, ""), "bound to 2 of its 4 cores");
    cr_assert_null(strstr(shell_ok(command, 4, ""), "bound"));
    cr_assert_null(strstr(shell_ok(command, 2, "SLURM_CPUS_ON_NODE=2"), "bound"));
}

/* Failures */

static bool always(void *unused) {
    (void)unused;
    return true;
}

static void record(const char *path, heed_status status) {
    FILE *file = fopen(path, "a");
    fprintf(file, "%s\n", status == HEED_OK ? "fine" : test_error.message);
    fclose(file);
}

/* Each rank makes its call twice, and one is cancelled within the first. Neither exits before the
 * lead is done, so the launcher ends no wait. */
TEST_PROGRAM(fail_in_a_stage) {
    heed_runtime runtime = {.threads = 1};
    size_t rank;
    if (heed_ranks_join("", &runtime, &rank, &test_error) != HEED_OK)
        return 2;
    if (path_exists(rank ? "stop-worker" : "stop-lead"))
        runtime.should_cancel = always;
    const heed_extract_options options = {(const char *[]){"val"}, 1, "cache", "resnet18"};
    for (size_t call = 0; call < 2; call++)
        record(rank ? "worker" : "lead",
               rank ? heed_ranks_assist(&runtime, &test_error)
                    : heed_extract(&options, &(heed_cache_summary){0}, &runtime, &test_error));
    heed_ranks_leave(&runtime);
    if (rank > 0)
        pause();
    return 3;
}

Test(cluster, a_failure_in_a_stage_hangs_neither_that_call_nor_the_next) {
    skip_without_mpi();
    const char *job = text_of(MPIRUN "-n 2 %s", test_program("fail_in_a_stage"));
    shell_ok("ln -s '%s' val; touch stop-lead", answer("study/val"));
    cr_assert_eq(shell("%s", job).status, 3);
    shell_ok("sed -n 1p lead | grep 'stopped on request'; sed -n 2p lead | grep 'out of step'");

    shell_ok("rm -rf lead worker cache; mv stop-lead stop-worker");
    cr_assert_eq(shell("%s", job).status, 3);
    shell_ok("sed -n 1p worker | grep 'stopped on request'; sed -n 2p worker | grep 'out of step'; "
             "sed -n 1p lead | grep 'rank 1 has failed'; sed -n 2p lead | grep 'out of step'");
    ASSERT_CONTAINS(shell("heed info cache").err, "unfinished");
}

Test(cluster, a_rank_that_fails_before_any_stage_ends_the_job) {
    skip_without_mpi();
    const shell_result result = shell(
        "mkdir t.1.part; " MPIRUN "-n 2 heed extract '%s' --model resnet18 --out cache --trace t",
        answer("resnet50/scenes"));
    cr_assert_eq(result.status, 1);
    ASSERT_CONTAINS(result.err, "rank 1: t.1: cannot write");
}
