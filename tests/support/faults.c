#include "tests/support/faults.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

typedef enum { WRITES_DESCRIPTOR, CREATES_PATH, MOVES_PATH, REMOVES_PATH } call_kind;

typedef struct {
    const char *name;
    int number;
    call_kind kind;
    unsigned argument; /* which holds the descriptor or the path */
} watched_call;

static const watched_call CALLS[] = {
    {"write", SYS_write, WRITES_DESCRIPTOR, 0},
    {"write", SYS_writev, WRITES_DESCRIPTOR, 0},
    {"write", SYS_pwrite64, WRITES_DESCRIPTOR, 0},
    {"write", SYS_pwritev, WRITES_DESCRIPTOR, 0},
    {"write", SYS_copy_file_range, WRITES_DESCRIPTOR, 2},
    {"fsync", SYS_fsync, WRITES_DESCRIPTOR, 0},
    {"fsync", SYS_fdatasync, WRITES_DESCRIPTOR, 0},
    {"resize", SYS_ftruncate, WRITES_DESCRIPTOR, 0},
    {"resize", SYS_fallocate, WRITES_DESCRIPTOR, 0},
    {"create", SYS_openat, CREATES_PATH, 1},
    {"mkdir", SYS_mkdirat, CREATES_PATH, 1},
    {"rename", SYS_renameat, MOVES_PATH, 1},
    {"unlink", SYS_unlinkat, REMOVES_PATH, 1},
#ifdef SYS_mkdir /* Arm has only the calls above */
    {"mkdir", SYS_mkdir, CREATES_PATH, 0},
    {"rename", SYS_rename, MOVES_PATH, 0},
    {"unlink", SYS_unlink, REMOVES_PATH, 0},
#endif
};

enum { CALL_COUNT = COUNT_OF(CALLS) };

typedef struct {
    const char *script;
    file_path folder; /* the scratch folder, ending in a slash */
    pid_t process;
    int listener;
} watched_command;

/* Starting */

static int listen_to_calls(void) {
    struct sock_filter steps[CALL_COUNT + 3] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        [CALL_COUNT + 1] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        [CALL_COUNT + 2] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF)};
    for (size_t i = 0; i < CALL_COUNT; i++)
        steps[i + 1] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, CALLS[i].number,
                                                    (uint8_t)(CALL_COUNT - i), 0);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                        &(struct sock_fprog){COUNT_OF(steps), steps});
}

/* A filter binds the thread that sets it and that thread's children, so this one is its own. The
 * command gets a process group, to be signalled as a terminal or a scheduler would do it. */
static void *start(void *state) {
    watched_command *command = state;
    posix_spawnattr_t attributes;
    sigset_t every_signal;
    sigfillset(&every_signal);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &every_signal);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    command->listener = listen_to_calls();
    if (command->listener >= 0)
        posix_spawn(&command->process, "/bin/sh", NULL, &attributes,
                    (char *[]){"sh", "-c", (char *)command->script, NULL}, environ);
    return NULL;
}

/* Watching */

static file_path path_of_descriptor(pid_t thread, uint64_t descriptor) {
    file_path path = {""};
    const file_path link = path_format("/proc/%d/fd/%d", thread, (int)descriptor);
    return readlink(link.text, path.text, PATH_MAX) > 0 ? path : (file_path){""};
}

static file_path path_in_memory(pid_t thread, uint64_t address) {
    file_path path = {""};
    const int memory = open(path_format("/proc/%d/mem", thread).text, O_RDONLY | O_CLOEXEC);
    const ssize_t got = pread(memory, path.text, PATH_MAX, (off_t)address);
    close(memory);
    return got > 0 ? path : (file_path){""};
}

/* Empty unless the call changes something in the scratch folder, other than the command's logs. */
static file_path describe(const watched_command *command, const struct seccomp_notif *request) {
    const watched_call *call = CALLS;
    while (call->number != request->data.nr)
        call++;
    if (call->number == SYS_openat && !(request->data.args[2] & O_CREAT))
        return (file_path){""};
    const uint64_t argument = request->data.args[call->argument];
    const pid_t thread = (pid_t)request->pid;
    file_path path = call->kind == WRITES_DESCRIPTOR
                         ? path_of_descriptor(thread, argument)
                         : path_join(command->folder.text, path_in_memory(thread, argument).text);
    const size_t length = strlen(command->folder.text);
    if (strncmp(path.text, command->folder.text, length) != 0 || strchr(".", path.text[length]) ||
        path_exists(path.text) == (call->kind == CREATES_PATH))
        return (file_path){""};
    char *lease = strstr(path.text, ".lease/");
    if (lease) /* a claim's name differs in each run */
        lease[strlen(".lease/")] = '\0';
    return path_format("%s %s", call->name, path.text + length);
}

/* Returns whether the fault struck. A plan that has none left is NULL. */
static bool answer_call(const watched_command *command, const fault_plan *plan) {
    struct seccomp_notif request = {0};
    if (ioctl(command->listener, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0)
        return false; /* its caller has died */
    const file_path call = plan ? describe(command, &request) : (file_path){""};
    const bool possible = plan && *call.text && (plan->signal || !strstr(call.text, "unlink "));
    const bool strikes = possible && plan->strikes(call.text, plan->state);
    struct seccomp_notif_resp reply = {request.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    if (strikes && plan->signal) /* no reply, so that the call is never made */
        return kill(-command->process, plan->signal) == 0;
    if (strikes)
        reply = (struct seccomp_notif_resp){request.id, .error = -ENOSPC};
    ioctl(command->listener, SECCOMP_IOCTL_NOTIF_SEND, &reply);
    return strikes;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static bool watch(const watched_command *command, const fault_plan *plan) {
    const double due = now() + plan->seconds;
    struct pollfd events[] = {{command->listener, POLLIN},
                              {(int)syscall(SYS_pidfd_open, command->process, 0), POLLIN}};
    cr_assert(events[1].fd >= 0);
    bool struck = false;
    while (!events[1].revents) {
        const bool timed = !struck && !plan->strikes && plan->signal;
        poll(events, COUNT_OF(events), timed ? 1 : -1);
        if (events[0].revents & POLLIN)
            struck |= answer_call(command, !struck && plan->strikes ? plan : NULL);
        if (timed && now() >= due)
            struck = kill(-command->process, plan->signal) == 0;
    }
    close(events[1].fd);
    return struck;
}

fault_outcome run_with_fault(const char *arguments, fault_plan plan) {
    char program[PATH_MAX], folder[PATH_MAX];
    cr_assert(realpath("/proc/self/exe", program) && realpath(scratch(""), folder));
    watched_command command = {text_of("cd '%s' && exec '%s/heed' %s >.out 2>.err", folder,
                                       path_parent(program).text, arguments),
                               path_format("%s/", folder)};
    pthread_t starter;
    cr_assert(pthread_create(&starter, NULL, start, &command) == 0 &&
              pthread_join(starter, NULL) == 0);
    cr_assert(command.listener >= 0 && command.process > 0,
              "this kernel lets seccomp watch nothing");

    const double began = now();
    const bool struck = watch(&command, &plan);
    int status;
    waitpid(command.process, &status, 0);
    close(command.listener);
    return (fault_outcome){struck, WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                           read_text(scratch(".err")), now() - began};
}

void break_flock(int number) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_flock, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (unsigned)number),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    cr_assert_eq(
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT_OF(steps), steps}),
        0);
}

long size_of(const char *path) {
    struct stat status;
    cr_assert_eq(stat(path, &status), 0, "%s", path);
    return status.st_size;
}
