/* What every command shares: options through argp, progress on stderr, and the exit status. */
#ifndef HEED_CLI_COMMAND_H
#define HEED_CLI_COMMAND_H

#include "io/formats/settings.h"

#include <heed/runtime.h>

enum { EXIT_USAGE = 2 };

/* argv[0] is the command's full name, such as "heed train". */
typedef heed_status command_function(int argc, char **argv, heed_error *error);

typedef struct {
    const char *name, *summary;
    command_function *run;
    bool shares_work; /* among the ranks of an MPI job */
} command;

typedef struct {
    const char *operands; /* such as "IMAGE..."; NULL for none */
    const char *help;     /* a summary, then \v, then what follows the options */
    const setting *options;
} command_syntax;

typedef struct {
    heed_runtime runtime;
    const char *const *operands; /* one, or with "..." at least one */
    size_t operand_count;
} invocation;

/* Fills the options' targets, and adds --threads, --kernels, --trace and --quiet. Exits after
 * --help, or on bad usage; and if ranks share the command, in all but the first, after assisting
 * it. */
invocation command_parse(int argc, char **argv, command_syntax syntax);

/* Only fills the targets, for a command whose defaults depend on its options. command_parse starts
 * the timeline and joins the ranks, so it can be called only once. */
void command_peek(int argc, char **argv, command_syntax syntax);

/* Reports a failure, ends what command_parse began, and gives the exit status. */
int command_finish(heed_status status, heed_error *error);

/* Runs the command that argv[1] names, from a list that ends with one that has no name. */
heed_status command_dispatch(int argc, char **argv, const char *help, const command *commands,
                             heed_error *error);

#define SEED_OPTION(target)                                                                        \
    { "seed", "N", "Seed for all random draws (default 0)", .seed = (target) }

#define MODEL_OPTION(target)                                                                       \
    {                                                                                              \
        "model", "M",                                                                              \
            "vgg16 (default), vgg16-keras, vgg19, resnet18, resnet50, or a weights file",          \
            .text = (target)                                                                       \
    }

#define PLACE_OPTION(target)                                                                       \
    {                                                                                              \
        "place", "P",                                                                              \
            "Where the gain sits: pool1 to pool5 in a VGG; stem or stage1 to stage4 in a ResNet "  \
            "(default: the last)",                                                                 \
            .text = (target)                                                                       \
    }

#define MOVED_MODEL_OPTION(target)                                                                 \
    { "model", "FILE", "The cache's weights, if their file has moved", .text = (target) }

#define RESIZE_OPTION(target)                                                                      \
    {                                                                                              \
        "resize", "MODE", "crop (default) or squash", .choice = (target),                          \
                                                      .choices = heed_resize_names                 \
    }

command_function classify_command, dbm_command, demo_command, design_command, evaluate_command,
    export_command, extract_command, fetch_command, info_command, report_command, run_command,
    train_command;

#endif
