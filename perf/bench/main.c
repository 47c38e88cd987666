/* heed-perf: where the time goes, and how far each part is from the machine's limit. */
#include "cli/command.h"
#include "engine/sched/jobs.h"
#include "perf/bench/bench.h"
#include "perf/bench/convergence.h"
#include "perf/bench/inputs.h"
#include "perf/bench/scaling.h"

#include <stdlib.h>
#include <string.h>

static const char HELP[] =
    "Time the machine, and then heed's kernels, layers, stages and features.\v"
    "Writes perf.json and roofline.svg into the folder. Run it on an idle machine. To compare two "
    "runs: heed-perf compare BEFORE.json AFTER.json\n\n"
    "Example: heed-perf --only layer";

static heed_status make_absolute(arena *owner, const char **path, heed_error *error) {
    char *absolute = realpath(*path, NULL);
    if (!absolute)
        return FAIL_ERRNO(error, *path, "open");
    *path = absolute;
    return arena_adopt(owner, absolute, free, error);
}

static heed_status locate_files(bench *suite, heed_error *error) {
    const char *self = "/proc/self/exe";
    TRY(make_folders(suite->folder, error));
    TRY(make_absolute(suite->memory, &suite->folder, error));
    TRY(make_absolute(suite->memory, &self, error));
    setenv("HEED", path_join(path_parent(self).text, "heed").text, true); /* for commands */
    if (suite->photos)
        return make_absolute(suite->memory, &suite->photos, error);
    suite->photos = arena_printf(suite->memory, "%s/drawn.tar", suite->folder);
    TRY(arena_check(suite->memory, error));
    return path_exists(suite->photos) ? HEED_OK : write_drawn_photos(suite->photos, error);
}

/* What to do in place of the usual table. */
typedef struct {
    bool scaling;
    scaling_question question;
    size_t entries;
    const char *cases, *caches;
    uint64_t seed;
} special_run;

static heed_status run_suite(bench *suite, special_run special, heed_error *error) {
    heed_kernel_info kernels;
    TRY(heed_describe_kernels(HEED_ISA_BEST, &kernels, error));
    TRY(locate_files(suite, error));
    if (special.question.results)
        TRY(make_absolute(suite->memory, &special.question.results, error));
    TRY(make_inputs(suite, error));
    TRY(json_doc_pack(suite->memory, &suite->rows, error, "[]"));
    printf("heed %s, %s kernels, %d threads, on %s\n\n", HEED_VERSION, kernels.vector,
           team_size(&suite->runtime), suite->photos);
    if (special.entries > 0)
        return rehearse(suite, special.entries, error);
    print_heading();
    TRY(measure_machine(suite, error));
    if (special.scaling)
        return measure_scaling(suite, special.question, error);
    TRY(measure_kernels(suite, error));
    TRY(measure_layers(suite, error));
    TRY(measure_stages(suite, error));
    TRY(measure_features(suite, error));

    json_t *record;
    TRY(json_doc_pack(suite->memory, &record, error, "{s:s, s:s, s:i, s:O}", "heed", HEED_VERSION,
                      "kernels", kernels.vector, "threads", team_size(&suite->runtime), "rows",
                      suite->rows));
    TRY(json_doc_write("perf.json", record, error));
    printf("\n%s/perf.json\n", suite->folder);
    return draw_roofline(suite, "roofline", error);
}

static heed_status run_harness(int argc, char **argv, heed_error *error) {
    if (argc == 4 && strcmp(argv[1], "compare") == 0)
        return compare_files(argv[2], argv[3], error);
    SCOPED_ARENA(memory);
    bench suite = {.memory = &memory, .folder = "build/perf"};
    special_run special = {.question.bandwidth = 500, .caches = "."};
    const setting settings[] = {
        {"photos", "INPUT", "Labelled photos (default: the demo's drawings)",
         .text = &suite.photos},
        {"out", "DIR",
         "For inputs and results; use one for each set of photos (default: build/perf)",
         .text = &suite.folder},
        {"only", "PATTERN", "Time only the rows that hold this", .text = &suite.only},
        {"scaling", NULL, "Check the scaling model against runs on one and two cores",
         .flag = &special.scaling},
        {"results", "FILE", "With --scaling: forecast the study that has this results.csv",
         .text = &special.question.results},
        {"nodes", "N", "Forecast it on this many nodes too (default 1)",
         .count = &special.question.nodes},
        {"cores", "N", "Each with this many cores", .count = &special.question.cores},
        {"bandwidth", "X", "And this many GB/s of memory bandwidth (default 500)",
         .real = &special.question.bandwidth},
        {"rehearse", "N", "Rehearse a study on a cache of N entries, of 18 kB each",
         .count = &special.entries},
        {"convergence", "FILE", "Compare the protocols on the cases in this table",
         .text = &special.cases},
        {"caches", "DIR", "The folder of the caches that those name (default: .)",
         .text = &special.caches},
        {"seed", "N", "For their shuffles (default 0)", .seed = &special.seed},
        {0},
    };
    const invocation call = command_parse(argc, argv, (command_syntax){NULL, HELP, settings});
    suite.runtime = (heed_runtime){.threads = call.runtime.threads, .isa = call.runtime.isa};
    if (special.cases)
        return compare_protocols(special.cases, special.caches, special.seed, &suite.runtime,
                                 error);
    const file_path threads = path_format("%d", team_size(&suite.runtime));
    setenv("OMP_NUM_THREADS", threads.text, true); /* for commands */
    return run_suite(&suite, special, error);
}

int main(int argc, char **argv) {
    heed_error error;
    return command_finish(run_harness(argc, argv, &error), &error);
}
