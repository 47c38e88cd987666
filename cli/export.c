#include "cli/command.h"

#include <heed/cache.h>

#include <stdio.h>

static const char HELP[] =
    "Write a cache as features.npy (N,7,7,512), labels.npy (N) and names.txt.\v"
    "All three are ordered by class and then by name. Features take 100 kB an image.\n\n"
    "Example: heed export val-cache --out val-arrays";

heed_status export_command(int argc, char **argv, heed_error *error) {
    const char *out = NULL;
    const setting settings[] = {
        {"out", "DIR", "The folder for the files", .required = true, .text = &out},
        {0},
    };
    const invocation call = command_parse(argc, argv, (command_syntax){"CACHE", HELP, settings});
    TRY(heed_cache_export(call.operands[0], out, &call.runtime, error));
    puts(out);
    return HEED_OK;
}
