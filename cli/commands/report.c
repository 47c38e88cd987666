#include "cli/command.h"
#include "io/fs/file.h"

#include <heed/report.h>

static const char HELP[] =
    "Make the paper's Table 1 and Figure 2 from a results file, and one page that shows the run. "
    "For sets of your own, show base against attended. "
    "From a sweep's sweep.csv, compare its cells instead.\v"
    "Example: heed report run/results.csv --out run/report";

heed_status report_command(int argc, char **argv, heed_error *error) {
    heed_report_options options = {0};
    const setting settings[] = {
        {"out", "DIR", "The folder for the report", .required = true, .text = &options.out},
        SEED_OPTION(&options.seed),
        {0},
    };
    const invocation call =
        command_parse(argc, argv, (command_syntax){"RESULTS.csv", HELP, settings});
    options.results = call.operands[0];
    TRY(heed_report(&options, &call.runtime, error));
    puts(path_join(options.out, "report.html").text);
    return HEED_OK;
}
