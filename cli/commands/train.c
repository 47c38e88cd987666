#include "cli/command.h"
#include "io/fs/file.h"
#include "models/gain/train/protocol.h"

#include <heed/gain.h>

static const char HELP[] =
    "Train a gain for each task set, into RUN/gains, with learning curves in RUN/curves.\v"
    "The sets file has the columns set, group and classes, or is one of the authors'. By default "
    "each gain trains until it has converged, and needs no rate. After an interruption, the same "
    "command resumes.\n\n"
    "Example: heed train --train train-cache --sets sets.csv --out run";

heed_status train_command(int argc, char **argv, heed_error *error) {
    SCOPED_BUFFER(sets);
    heed_train_options options = {.protocol = protocol_before_parsing()};
    heed_protocol *protocol = &options.protocol;
    const setting settings[] = {
        {"train", "CACHE", "The training features", .required = true, .text = &options.train},
        {"sets", "FILE", "The task sets; may be repeated", .required = true, .texts = &sets},
        {"out", "RUN", "The run's folder", .required = true, .text = &options.out},
        {"protocol", "NAME", "converged (default), or paper: Adam at a fixed rate",
         .choice = &protocol->kind, .choices = heed_protocol_names},
        {"answers", "WHICH",
         "The outputs in the loss: the classes present (default), or all (the paper's default)",
         .choice = &protocol->answers, .choices = heed_answers_names},
        {"epochs", "N", "At most this many epochs (default 300)", .count = &protocol->epochs},
        {"batch", "N", "At most this many examples in a step (default 256)",
         .count = &protocol->batch},
        {"lr", "X", "Train by the paper's protocol, at this rate instead of 3e-4",
         .real = &protocol->lr},
        {"holdout", "F",
         "Each class's share that decides when to stop (default 0.1); 0 runs all the epochs",
         .real = &protocol->holdout},
        {"shape", "SHAPE", "A gain for each feature (full, the default), channel or position",
         .choice = &protocol->shape, .choices = heed_gain_shape_names},
        {"intensity", "F",
         "The set's share of the loss (default 1); the other classes have the rest",
         .real = &protocol->intensity},
        {"baselines", "WHICH",
         "Also train a gain on all classes (all-classes), an offset on each set's logits (offset), "
         "or both",
         .choice = &options.baselines, .choices = heed_baselines_names},
        SEED_OPTION(&protocol->seed),
        MOVED_MODEL_OPTION(&options.model),
        {0},
    };
    const invocation call = command_parse(argc, argv, (command_syntax){NULL, HELP, settings});
    options.sets = sets.data;
    options.sets_count = sets.size / sizeof *options.sets;
    TRY(protocol_after_parsing(protocol, error));
    TRY(heed_train(&options, &call.runtime, error));
    puts(path_join(options.out, "gains").text);
    return HEED_OK;
}
