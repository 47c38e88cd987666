#include "cli/command.h"
#include "cli/summary.h"
#include "io/fs/file.h"

#include <heed/gain.h>

static const char HELP[] =
    "Score each gain of a run, in set and out of set, into results.csv.\v"
    "A folder holds the results for one validation cache; give --out for a second.\n\n"
    "Example: heed evaluate run --val val-cache";

heed_status evaluate_command(int argc, char **argv, heed_error *error) {
    heed_evaluate_options options = {0};
    const setting settings[] = {
        {"val", "CACHE", "The validation features", .required = true, .text = &options.val},
        {"out", "DIR", "The folder for the results (default: RUN)", .text = &options.out},
        {"answers", "WHICH",
         "The outputs that compete: the classes present, or all (default: as in training)",
         .choice = &options.answers, .choices = heed_answers_names},
        MOVED_MODEL_OPTION(&options.model),
        {0},
    };
    const invocation call = command_parse(argc, argv, (command_syntax){"RUN", HELP, settings});
    options.run = call.operands[0];
    TRY(heed_evaluate(&options, &call.runtime, error));

    const file_path results = path_join(options.out ? options.out : options.run, "results.csv");
    TRY(print_results(results.text, error));
    printf("\n%s\n", results.text);
    return HEED_OK;
}
