/* Runs a command with a fault: a full disk or a signal, at a call that writes or at a time.
 *
 * The calls are caught with seccomp, which needs no root, and unlike a preloaded library also sees
 * those that stdio, other libraries and helper programs make. */
#ifndef HEED_TESTS_SUPPORT_FAULTS_H
#define HEED_TESTS_SUPPORT_FAULTS_H

#include "tests/support/support.h"

typedef struct {
    int signal; /* or 0 for a full disk, which fails one call and leaves the later ones alone */
    /* Asked before each call that changes the scratch folder, such as "fsync out/a.part". */
    bool (*strikes)(const char *call, void *state);
    void *state;
    double seconds; /* without `strikes`: when to send the signal */
} fault_plan;

typedef struct {
    bool struck;
    int status; /* as a shell gives it: 128 + the signal that ended the command */
    const char *err;
    double seconds;
} fault_outcome;

/* Runs `heed ARGUMENTS` in the scratch folder. */
fault_outcome run_with_fault(const char *arguments, fault_plan plan);

/* From now on, flock fails with this errno in the calling thread and in all that it starts. */
void break_flock(int number);

/* The file's size, for damaging each of its bytes in turn. */
long size_of(const char *path);

#endif
