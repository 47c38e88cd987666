#include "cli/command.h"
#include "cli/summary.h"
#include "io/fs/file.h"

#include <heed/dbm.h>
#include <heed/study.h>

#include <stdio.h>

static const char HELP[] = "Run both studies in small: gain attention with the real VGG16 on "
                           "pictures that heed draws, and "
                           "a Deep Boltzmann Machine on shapes.\v"
                           "The first run downloads the weights, 553 MB.\n\n"
                           "Example: heed demo --out my-demo";

static const char AFTERWORD[] =
    "The pictures are synthetic: heed drew them, since ImageNet's photos may not be passed on.\n"
    "So these numbers show that the pipeline works, and are no finding. For real photos:\n\n"
    "  heed run examples/imagenette.ini    # downloads 10 classes of ImageNet\n"
    "  heed run examples/imagenet.ini      # all of it, once the file has your paths\n\n"
    "examples/ is in the source, and in share/doc/heed once heed is installed.\n"
    "And for the Deep Boltzmann Machine at full size:\n\n"
    "  heed dbm study shapes --out shapes-study\n";

heed_status demo_command(int argc, char **argv, heed_error *error) {
    const char *out = "heed-demo";
    uint64_t seed = 0;
    const setting settings[] = {
        {"out", "DIR", "The folder for everything (default: heed-demo)", .text = &out},
        SEED_OPTION(&seed),
        {0},
    };
    const invocation call = command_parse(argc, argv, (command_syntax){NULL, HELP, settings});
    heed_study_outputs outputs;
    TRY(heed_study_demo(out, seed, &outputs, &call.runtime, error));
    const file_path machine = path_join(out, "dbm");
    heed_dbm_study study = heed_dbm_study_demo(machine.text);
    study.seed = seed;
    TRY(heed_dbm_run_study(&study, &call.runtime, error));

    TRY(print_results(outputs.results.text, error));
    printf("\n%s\nThe reports:\n%s/report.html\n%s\n", AFTERWORD, machine.text,
           outputs.report.text);
    return HEED_OK;
}
