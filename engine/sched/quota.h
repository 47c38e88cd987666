/* What Linux's control groups allow this process, as containers and batch schedulers set them. */
#ifndef HEED_ENGINE_SCHED_QUOTA_H
#define HEED_ENGINE_SCHED_QUOTA_H

/* Infinite where there is no limit. */
typedef struct {
    double cores, bytes;
} process_quota;

/* The tightest limits of the process's groups and their parents, in either version of cgroups.
 * `root` is put before /proc and /sys, and is empty except in tests. */
process_quota quota_read(const char *root);

#endif
