#include "cli/command.h"

#include <heed/cache.h>

#include <stdio.h>

static const char HELP[] =
    "Pass images once through a network, as far as the gain's place, and keep their features in a "
    "cache.\v"
    "An INPUT is a tar (of tars, of WebDataset pairs, or flat), a zip, a folder, a range such as "
    "'train-{000..146}.tar', or - for standard input. An image's class comes from a WordNet id in "
    "its path, its .cls member, or --labels. After an interruption, the same command resumes.\n\n"
    "Example: heed extract ILSVRC2012_img_train.tar --out train-cache";

heed_status extract_command(int argc, char **argv, heed_error *error) {
    heed_extract_options options = {0};
    const setting settings[] = {
        {"out", "CACHE", "The folder for the cache", .required = true, .text = &options.out},
        MODEL_OPTION(&options.model),
        PLACE_OPTION(&options.place),
        {"labels", "FILE",
         "The devkit, Kaggle's CSV, a list of labels, or a table of folders or files and their "
         "classes",
         .text = &options.labels},
        RESIZE_OPTION(&options.resize),
        {"match", "PATTERN", "Read only members like '*/train/*'", .text = &options.match},
        {0},
    };
    const invocation call = command_parse(argc, argv, (command_syntax){"INPUT...", HELP, settings});
    options.inputs = call.operands;
    options.input_count = call.operand_count;

    heed_cache_summary cache;
    TRY(heed_extract(&options, &cache, &call.runtime, error));
    printf("%s: %zu images of %zu classes, %zu skipped, density %.3f\n", options.out, cache.images,
           cache.classes, cache.skipped, cache.density);
    return HEED_OK;
}
