#include "cli/command.h"

#include <heed/cache.h>

#include <stdio.h>

static const char HELP[] =
    "Write a cache as features.npy (N,side,side,channels), labels.npy (N) and names.txt.\v"
    "All three are ordered by class and then by name. An image takes 100 kB at VGG16's last place, "
    "and up to 3.2 MB at others.\n\n"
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
