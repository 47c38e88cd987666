/* One writer at a time, where flock fails as it does on some shared file systems. */
#include "io/store/folder.h"
#include "tests/support/faults.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

enum { ENOTSUPP = 524 };

static const heed_runtime SILENT;

/* As a process on another host names it. */
#define REMOTE_CLAIM "out/.lock.lease/abc-1-1-0"

static heed_status open_folder(arena *owner) {
    output_folder folder;
    return folder_open(owner, scratch("out"), FOLDER_PROTECT, &SILENT, &folder, &test_error);
}

static void run_commands(const char *out) {
    shell_ok("mkdir %1$s; cd %1$s; heed extract '%2$s' --model resnet18 --out cache; "
             "heed dbm train --data shapes --count 100 --epochs 1 --out model; "
             "heed dbm evaluate model --data shapes --count 9 --out scores.csv",
             out, answer("resnet50/scenes"));
}

Test(lease, commands_give_the_same_files_without_flock) {
    run_commands("usual");
    const int numbers[] = {ENOSYS, ENOTSUPP, ENOLCK};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        break_flock(numbers[i]);
        run_commands("without");
        shell_ok("diff -r usual without; rm -r without");
    }
}

Test(lease, a_second_writer_is_refused_though_only_the_first_has_flock) {
    SCOPED_ARENA(first);
    ASSERT_OK(open_folder(&first));
    break_flock(ENOTSUPP);
    ASSERT_CONTAINS(shell("heed dbm data shapes --count 1 --out out").err, "another heed");
    arena_release(&first);
    shell_ok("heed dbm data shapes --count 1 --out out");
}

Test(lease, a_file_has_one_writer_until_it_is_committed) {
    output_file *first;
    break_flock(ENOSYS);
    ASSERT_OK(output_open(test_arena, scratch("a"), &first, &test_error));
    fputs("first", first->stream);
    ASSERT_FAILS(file_write(scratch("a"), "second", 6, &test_error), HEED_CONFLICT, "another heed");
    ASSERT_OK(output_commit(first, &test_error));
    cr_assert_str_eq(shell_ok("cat a*"), "first");
    ASSERT_OK(file_write(scratch("a"), "second", 6, &test_error));
}

Test(lease, a_stopped_writer_keeps_it_and_a_killed_one_does_not) {
    break_flock(ENOSYS);
    shell_ok("train='heed dbm train --data shapes --count 100 --out model --epochs'; "
             "$train 100000 & trap \"kill -KILL $! || :\" EXIT; "
             "until [ -n \"$(ls model.lock.lease)\" ]; do kill -0 $!; sleep 0.01; done; "
             "kill -STOP $!; touch -d yesterday model.lock.lease/*; "
             "if $train 1 2>refusal; then false; fi; grep 'another heed' refusal; "
             "kill -KILL $!; wait $! || :; rm -f model.checkpoint; $train 1; "
             "test ! -e model.lock.lease");
}

Test(lease, another_host_keeps_it_only_while_it_renews_its_claim) {
    break_flock(ENOSYS);
    scratch_file(REMOTE_CLAIM, "");
    shell_ok("while [ ! -e killed -a -d out ]; do touch -c " REMOTE_CLAIM "; sleep 0.1; done &");
    ASSERT_FAILS(open_folder(test_arena), HEED_CONFLICT, "another heed");
    shell_ok("touch killed; sleep 0.3; touch -d '2 minutes ago' " REMOTE_CLAIM);
    ASSERT_OK(open_folder(test_arena));
    cr_assert(!path_exists(scratch(REMOTE_CLAIM)));
}

Test(lease, a_holder_renews_its_claim_and_writes_nothing_once_that_is_gone) {
    SCOPED_ARENA(holder);
    ASSERT_OK(open_folder(&holder));
    shell_ok(
        "touch -d yesterday out/.lock.lease/* old; for try in $(seq 100); do "
        "[ out/.lock.lease/* -nt old ] && rm out/.lock.lease/* && exit; sleep 0.1; done; false");
    for (int try = 0; try < 100 && file_write(scratch("out/a"), "", 0, &test_error) == HEED_OK;
         try++)
        usleep(100000);
    ASSERT_FAILS(file_write(scratch("out/b"), "", 0, &test_error), HEED_CONFLICT, "taken over");
    arena_release(&holder);
    cr_assert_str_eq(shell_ok("ls out | tr -d 'a\\n'"), "");
    scratch_file("out/b", "");
}

typedef struct {
    const char *path;
    _Atomic int holders, wins, faults;
} contest;

static void *contend(void *state) {
    contest *all = state;
    for (int round = 0; round < 200; round++) {
        SCOPED_ARENA(held);
        heed_error error;
        bool taken = false;
        all->faults += file_try_lock(&held, all->path, &taken, &error) != HEED_OK;
        if (!taken)
            continue;
        all->faults += ++all->holders != 1;
        all->wins++;
        usleep(100);
        all->holders--;
    }
    return NULL;
}

Test(lease, contenders_never_hold_it_together) {
    pthread_t threads[6];
    contest all = {scratch("lock")};
    break_flock(ENOSYS);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, contend, &all), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    cr_assert(all.faults == 0 && all.wins > 0, "%d faults, %d wins", all.faults, all.wins);
    cr_assert_str_eq(shell_ok("ls"), "lock\n");
}
