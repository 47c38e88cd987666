#include "io/fs/lease.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

enum { RENEWAL_SECONDS = 1, SHORTEST_WATCH_SECONDS = 5, TERM_SECONDS = 60 };
enum { LOOKS_A_SECOND = 5, MICROSECONDS_A_SECOND = 1000000, MOST_ATTEMPTS = 100 };

static const char FLOCKED[] = ".flock";

typedef struct {
    char *folder, *claim; /* paths */
    bool flocked;
    time_t claimed_at; /* by the file system's clock, like the rivals' renewals */
    pthread_t renewer;
    sem_t released;
    bool lost;
} lease;

static _Atomic size_t lost_leases;

/* Who holds a claim */

static void read_line(const char *path, char *line, int size) {
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, size, file))
        line[0] = '\0';
    if (file)
        fclose(file);
}

/* Equal for processes that see each other in /proc: one boot, one PID namespace and one user.
 * Hosts' names would not do, since containers share them. 0 if /proc does not tell. */
static uint64_t process_table_id(void) {
    char boot[64];
    struct stat pids;
    read_line("/proc/sys/kernel/random/boot_id", boot, sizeof boot);
    if (!boot[0] || stat("/proc/self/ns/pid", &pids) != 0)
        return 0;
    return XXH3_64bits_withSeed(boot, strlen(boot), (uint64_t)geteuid() << 32 ^ pids.st_ino);
}

/* Tells a process from a later one with its id. 0 if it has ended. */
static uint64_t start_time(uint64_t process) {
    enum { FIELDS_BEFORE_IT = 20 }; /* from the command's name on; see proc_pid_stat(5) */
    char path[64], line[1024];
    snprintf(path, sizeof path, "/proc/%" PRIu64 "/stat", process);
    read_line(path, line, sizeof line);
    const char *field = strrchr(line, ')');
    if (field && strncmp(field, ") Z", 3) == 0)
        return 0;
    for (size_t i = 0; field && i < FIELDS_BEFORE_IT; i++)
        field = strchr(field + 1, ' ');
    return field ? strtoull(field, NULL, 10) : 0;
}

/* TABLE-PROCESS-START-SERIAL in hexadecimal, and then ".flock" if the holder has that lock too. */
static char *name_claim(arena *owner, const char *path, bool flocked) {
    static _Atomic size_t serial;
    const uint64_t process = (uint64_t)getpid();
    return arena_printf(owner, "%s.lease/%" PRIx64 "-%" PRIx64 "-%" PRIx64 "-%zx%s", path,
                        process_table_id(), process, start_time(process), serial++,
                        flocked ? FLOCKED : "");
}

/* Judging a rival */

typedef enum { RIVAL_ALIVE, RIVAL_DEAD, RIVAL_GONE } rival_state;

/* Opening the file makes NFS ask the server, where stat would answer from its cache. */
static bool modified_at(const char *path, int flags, time_t *time) {
    struct stat status;
    const int descriptor = open(path, flags | O_NONBLOCK | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return false;
    *time = fstat(descriptor, &status) == 0 ? status.st_mtime : 0;
    close(descriptor);
    return true;
}

/* Even a claim that looks old is watched for a while, since clocks may disagree. */
static rival_state watch(const lease *own, const char *rival, time_t renewed) {
    const bool both_flocked = own->flocked && strcmp(strrchr(rival, '.'), FLOCKED) == 0;
    const time_t age = own->claimed_at > renewed ? own->claimed_at - renewed : 0;
    const time_t left = both_flocked ? 0 : TERM_SECONDS - age;
    const time_t seconds = left > SHORTEST_WATCH_SECONDS ? left : SHORTEST_WATCH_SECONDS;
    for (time_t look = 0, latest; look < seconds * LOOKS_A_SECOND; look++) {
        usleep(MICROSECONDS_A_SECOND / LOOKS_A_SECOND);
        if (!modified_at(rival, O_RDONLY, &latest))
            return RIVAL_GONE;
        if (latest != renewed)
            return RIVAL_ALIVE;
    }
    return RIVAL_DEAD;
}

static rival_state judge(const lease *own, const char *rival) {
    time_t renewed;
    if (!modified_at(rival, O_RDONLY, &renewed))
        return RIVAL_GONE;
    char *rest;
    const uint64_t table = strtoull(strrchr(rival, '/') + 1, &rest, 16);
    if (table == 0 || table != process_table_id() || *rest != '-')
        return watch(own, rival, renewed);
    const uint64_t process = strtoull(rest + 1, &rest, 16);
    return *rest && start_time(process) == strtoull(rest + 1, NULL, 16) ? RIVAL_ALIVE : RIVAL_DEAD;
}

/* Contending */

static void withdraw(const lease *own) {
    unlink(own->claim);
    rmdir(own->folder); /* unless another has a claim in it */
}

static heed_status stake_claim(lease *own, heed_error *error) {
    for (size_t attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        if (mkdir(own->folder, 0777) != 0 && errno != EEXIST)
            break;
        if (modified_at(own->claim, O_WRONLY | O_CREAT | O_EXCL, &own->claimed_at))
            return HEED_OK;
        if (errno != ENOENT && errno != ESTALE) /* or else another has just removed the folder */
            break;
    }
    return FAIL_ERRNO(error, own->folder, "lock");
}

/* Sets *rival to the path of any other claim, or to NULL. */
static heed_status find_rival(arena *owner, const lease *own, const char **rival,
                              heed_error *error) {
    DIR *folder = opendir(own->folder);
    if (!folder)
        return FAIL_ERRNO(error, own->folder, "list");
    *rival = NULL;
    for (const struct dirent *entry; !*rival && (entry = readdir(folder));)
        if (entry->d_name[0] != '.' && strcmp(entry->d_name, strrchr(own->claim, '/') + 1) != 0)
            *rival = arena_printf(owner, "%s/%s", own->folder, entry->d_name);
    closedir(folder);
    return arena_check(owner, error);
}

/* Contenders that see each other both withdraw before they judge, so at least one finds its rival
 * gone, and tries again. */
static heed_status contend(lease *own, bool *taken, heed_error *error) {
    enum { LONGEST_BACKOFF = 20000 }; /* microseconds */
    for (size_t attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        SCOPED_ARENA(scratch);
        const char *rival;
        TRY(stake_claim(own, error));
        const heed_status status = find_rival(&scratch, own, &rival, error);
        if ((*taken = status == HEED_OK && !rival))
            break;
        withdraw(own);
        TRY(status);
        const rival_state state = judge(own, rival);
        if (state == RIVAL_ALIVE)
            break;
        if (state == RIVAL_DEAD && unlink(rival) != 0 && errno != ENOENT)
            return FAIL_ERRNO(error, rival, "remove");
        if (state == RIVAL_GONE)
            usleep((useconds_t)XXH3_64bits_withSeed(own->claim, strlen(own->claim), attempt) %
                   LONGEST_BACKOFF);
    }
    return HEED_OK;
}

/* Holding */

static void *renew(void *state) {
    lease *held = state;
    while (!held->lost) {
        struct timespec due;
        clock_gettime(CLOCK_REALTIME, &due);
        due.tv_sec += RENEWAL_SECONDS;
        if (sem_timedwait(&held->released, &due) == 0)
            return NULL;
        held->lost =
            utimensat(AT_FDCWD, held->claim, NULL, 0) != 0 && (errno == ENOENT || errno == ESTALE);
    }
    lost_leases++;
    return NULL;
}

static void release(void *state) {
    lease *held = state;
    sem_post(&held->released);
    pthread_join(held->renewer, NULL);
    sem_destroy(&held->released);
    lost_leases -= held->lost;
    withdraw(held);
}

heed_status lease_try(arena *owner, const char *path, bool flocked, bool *taken,
                      heed_error *error) {
    lease *own = ARENA_NEW(owner, lease, 1);
    TRY(arena_check(owner, error));
    *own =
        (lease){arena_printf(owner, "%s.lease", path), name_claim(owner, path, flocked), flocked};
    TRY(arena_check(owner, error));
    TRY(contend(own, taken, error));
    if (!*taken)
        return HEED_OK;
    sem_init(&own->released, 0, 0);
    if (pthread_create(&own->renewer, NULL, renew, own) != 0) {
        withdraw(own);
        return FAIL(error, HEED_SYSTEM, "%s: cannot start a thread to keep its lock", path);
    }
    return arena_adopt(owner, own, release, error);
}

heed_status leases_check(const char *path, heed_error *error) {
    if (lost_leases > 0)
        return FAIL(error, HEED_CONFLICT,
                    "%s: not written, since this heed's lock has been taken over or removed", path);
    return HEED_OK;
}
