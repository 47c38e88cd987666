#include "cli/command.h"
#include "io/fs/file.h"

#include <heed/gain.h>

#include <math.h>

static const char HELP[] =
    "Measure each class, and find task sets that vary difficulty, size or similarity while the "
    "other two are held fixed, or all three together.\v"
    "Writes classes.csv, similarity.npy and sets.csv, and prints what each group spans.\n\n"
    "Example: heed design --train train-cache --val val-cache --out run";

static void print_ranges(const heed_group_range ranges[HEED_GROUP_COUNT], const char *others) {
    printf("%-10s  %4s  %-14s  %-14s  %s\n", "group", "sets", "difficulty", "size", "similarity");
    for (size_t group = 0; group < HEED_GROUP_COUNT; group++) {
        const heed_group_range *range = &ranges[group];
        if (range->sets == 0)
            continue;
        printf("%-10s  %4zu", group < HEED_PROPERTY_COUNT ? heed_property_names[group] : others,
               range->sets);
        for (heed_property property = 0; property < HEED_PROPERTY_COUNT; property++) {
            char span[64] = "-";
            const int digits = property == HEED_SIZE ? 0 : 3;
            if (!isnan(range->lowest[property]))
                snprintf(span, sizeof span, "%.*f to %.*f", digits, range->lowest[property], digits,
                         range->highest[property]);
            printf("  %-14s", span);
        }
        putchar('\n');
    }
}

heed_status design_command(int argc, char **argv, heed_error *error) {
    SCOPED_BUFFER(sets);
    heed_design_options options = {0};
    const setting settings[] = {
        {"train", "CACHE", "The training features", .required = true, .text = &options.train},
        {"val", "CACHE", "The validation features", .required = true, .text = &options.val},
        {"out", "RUN", "The run's folder", .required = true, .text = &options.out},
        {"sets", "FILE", "Take these sets instead of searching; may be repeated", .texts = &sets},
        {"design", "KIND", "separate (default), or covarying: one group that varies all three",
         .choice = &options.kind, .choices = heed_design_names},
        {"protocol", "NAME",
         "converged (default) measures difficulty on the training images, and paper on the others",
         .choice = &options.protocol, .choices = heed_protocol_names},
        {"answers", "WHICH",
         "The outputs that compete: the classes present (default), or all (the paper's default)",
         .choice = &options.answers, .choices = heed_answers_names},
        {"allow-chance", NULL, "Go on even if the network's accuracy is under 2%",
         .flag = &options.allow_chance},
        SEED_OPTION(&options.seed),
        MOVED_MODEL_OPTION(&options.model),
        {0},
    };
    const invocation call = command_parse(argc, argv, (command_syntax){NULL, HELP, settings});
    options.sets = sets.data;
    options.sets_count = sets.size / sizeof *options.sets;
    heed_group_range ranges[HEED_GROUP_COUNT];
    TRY(heed_design(&options, ranges, &call.runtime, error));
    print_ranges(ranges,
                 options.kind == HEED_COVARYING ? heed_design_names[options.kind] : "other");
    printf("\n%s\n", path_join(options.out, "sets.csv").text);
    return HEED_OK;
}
