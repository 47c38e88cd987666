#include "engine/sched/quota.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One of the numbers on a file's line. A missing file, "max" and -1 give NaN, which fmin drops. */
static double read_number(const char *folder, const char *name, int skipped) {
    char path[2 * PATH_MAX], line[64] = "", *rest = line;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return NAN;
    const bool has_line = fgets(line, sizeof line, file) != NULL;
    fclose(file);
    double number = NAN;
    for (int i = 0; has_line && i <= skipped; i++)
        number = strtod(rest, &rest);
    return number > 0 ? number : NAN;
}

static void apply_group(const char *folder, process_quota *quota) {
    const double cores = fmin(read_number(folder, "cpu.max", 0) / read_number(folder, "cpu.max", 1),
                              read_number(folder, "cpu.cfs_quota_us", 0) /
                                  read_number(folder, "cpu.cfs_period_us", 0));
    const double bytes =
        fmin(read_number(folder, "memory.max", 0), read_number(folder, "memory.limit_in_bytes", 0));
    *quota = (process_quota){fmin(quota->cores, cores), fmin(quota->bytes, bytes)};
}

/* A line is "number:controllers:/group". Version 2 names no controllers, and has no folder for
 * them. */
static void apply_hierarchy(const char *root, char *line, process_quota *quota) {
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    char *group = strsep(&line, "\n");
    if (!group || (*controllers && !strstr(controllers, "cpu") && !strstr(controllers, "memory")))
        return;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        char folder[PATH_MAX];
        *end = '\0';
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, controllers, group);
        apply_group(folder, quota);
    }
}

process_quota quota_read(const char *root) {
    process_quota quota = {INFINITY, INFINITY};
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    if (!groups)
        return quota;
    while (fgets(line, sizeof line, groups))
        apply_hierarchy(root, line, &quota);
    fclose(groups);
    return quota;
}
