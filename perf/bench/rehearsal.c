/* A study at full size, on real photos' features dealt out again and again. */
#include "perf/bench/inputs.h"
#include "perf/bench/scaling.h"

#include <math.h>
#include <omp.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The process's own memory. Its resident size would count the mapped cache too, which is only the
 * system's page cache, and is given up when anything else wants it. */
static double anonymous_mebibytes(pid_t process) {
    SCOPED_BUFFER(status);
    heed_error ignored; /* the process may have ended */
    if (file_read(path_format("/proc/%d/status", process).text, 1 << 20, &status, &ignored) !=
        HEED_OK)
        return 0;
    const char *line = strstr(status.data, "RssAnon:");
    return line ? strtod(line + strlen("RssAnon:"), NULL) / 1024 : 0;
}

static heed_status watch(const char *command, heed_error *error) {
    const file_path line = path_format("exec \"$HEED\" %s >log 2>&1", command);
    const double start = omp_get_wtime();
    pid_t process;
    if (posix_spawnp(&process, "sh", NULL, NULL, (char *[]){"sh", "-c", (char *)line.text, NULL},
                     environ) != 0)
        return FAIL(error, HEED_SYSTEM, "cannot start heed %s", command);
    double peak = 0;
    int status = 0;
    for (; waitpid(process, &status, WNOHANG) == 0; usleep(10000))
        peak = fmax(peak, anonymous_mebibytes(process));
    if (status != 0)
        return FAIL(error, HEED_SYSTEM, "heed %s failed; the file named log says why", command);
    printf("%8.2f s %6.0f MiB  heed %s\n", omp_get_wtime() - start, peak, command);
    fflush(stdout);
    return HEED_OK;
}

/* The sets' file has a row for each, which ends with its classes. */
static heed_status pick_extreme_sets(heed_error *error) {
    static const char PICK[] =
        "tail -n +2 out/design/sets.csv | awk '{ print NF, $0 }' | sort -sn | cut -d' ' -f2- "
        ">out/sorted"
        " && { head -1 out/design/sets.csv; head -1 out/sorted; } >out/smallest.csv"
        " && { head -1 out/design/sets.csv; tail -1 out/sorted; } >out/largest.csv"
        " && mkdir out/run && cp -r out/design/records out/design/*.npy out/design/classes.csv "
        "out/run";
    return system(PICK) == 0
               ? HEED_OK
               : FAIL(error, HEED_SYSTEM, "cannot pick the largest and smallest sets");
}

heed_status rehearse(bench *suite, size_t entries, heed_error *error) {
    static const char *const AFTER_DESIGN[] = {
        "train --train out/train --sets out/smallest.csv --epochs 1 --out out/run",
        "train --train out/train --sets out/largest.csv --epochs 1 --out out/run",
        "evaluate out/run --val out/val",
        "report out/run/results.csv --out out/report",
        "extract 480.tar 480.tar --threads 64 --out out/64-cache",
        "train --train train --sets 85/sets.csv --epochs 1 --holdout 0 --threads 64 --out out/64",
        "evaluate 85 --val val --threads 64 --out out/64-scores"};
    remove_output();
    const double start = omp_get_wtime();
    TRY(deal_photos("out/train", entries, &suite->runtime, error));
    printf("%8.2f s             sorting and writing %zu entries\n", omp_get_wtime() - start,
           entries);
    TRY(deal_photos("out/val", 50000, &suite->runtime, error));
    TRY(watch("info out/train", error));
    TRY(watch("design --train out/train --val out/val --allow-chance --out out/design", error));
    TRY(pick_extreme_sets(error));
    for (size_t i = 0; i < COUNT_OF(AFTER_DESIGN); i++)
        TRY(watch(AFTER_DESIGN[i], error));
    remove_output();
    return HEED_OK;
}
