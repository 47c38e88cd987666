#include "cli/command.h"
#include "cli/display.h"

#include <heed/study.h>

#include <math.h>
#include <stdio.h>

static const char HELP[] =
    "Run every stage of the gain study from a settings file, skipping what is done.\v"
    "A list of places, shapes, intensities or seeds makes a sweep. A changed setting or input "
    "redoes what depends on it, and moves the earlier results to a "
    "folder named superseded. The examples folder (in the source, or in share/doc/heed) has files "
    "to start from.\n\n"
    "Example: heed run study.ini --dry-run";

static void print_stage(const heed_stage_plan *stage) {
    const double gibibyte = 1 << 30;
    if (!stage->needed) {
        printf("%-13s  done\n", stage->stage);
        return;
    }
    printf("%-13s  %-48s %8s %6.1f GiB %7.2f GiB\n", stage->stage, stage->work,
           format_duration(stage->seconds).text, stage->memory_bytes / gibibyte,
           stage->disk_bytes / gibibyte);
}

static void print_plan(const heed_stage_plan plan[HEED_STUDY_STAGES], int threads) {
    printf("%-13s  %-48s %8s %10s %11s\n", "stage", "work", "time", "memory", "disk");
    heed_stage_plan total = {.stage = "total", .work = "estimated on this machine"};
    if (threads > 0)
        snprintf(total.work, sizeof total.work, "estimated for %d of this machine's kind of core",
                 threads);
    for (const heed_stage_plan *stage = plan; stage < plan + HEED_STUDY_STAGES; stage++) {
        print_stage(stage);
        total.needed |= stage->needed;
        total.seconds += stage->seconds;
        total.memory_bytes = fmax(total.memory_bytes, stage->memory_bytes);
        total.disk_bytes += stage->disk_bytes;
    }
    print_stage(&total);
}

heed_status run_command(int argc, char **argv, heed_error *error) {
    bool dry_run = false;
    const setting settings[] = {
        {"dry-run", NULL,
         "List the work, with its time, memory and disk; --threads may then be another machine's "
         "cores",
         .flag = &dry_run},
        {0},
    };
    const invocation call =
        command_parse(argc, argv, (command_syntax){"STUDY.ini", HELP, settings});
    if (dry_run) {
        heed_stage_plan plan[HEED_STUDY_STAGES];
        TRY(heed_study_plan(call.operands[0], plan, &call.runtime, error));
        print_plan(plan, call.runtime.threads);
        return HEED_OK;
    }
    heed_study_outputs outputs;
    TRY(heed_study_run(call.operands[0], &outputs, &call.runtime, error));
    puts(outputs.report.text);
    return HEED_OK;
}
