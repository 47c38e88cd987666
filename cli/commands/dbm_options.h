/* Options that several of the dbm commands share. */
#ifndef HEED_CLI_COMMANDS_DBM_OPTIONS_H
#define HEED_CLI_COMMANDS_DBM_OPTIONS_H

#include "cli/command.h"

#include <heed/dbm.h>

extern const char *const DBM_SPLITS[];

// clang-format off
#define DBM_MNIST_OPTION(target)                                                                   \
    {"mnist", "DIR", "A folder of MNIST's four IDX files (default: fetch them)", .text = (target)}

#define DBM_JOINT_EPOCHS_OPTION(target)                                                            \
    {"joint-epochs", "N", "Epochs of joint training, after the greedy stage (default 0)",          \
     .count = (target)}

#define DBM_INFERENCE_OPTION(target)                                                               \
    {"inference", "NAME", "gibbs or mean-field", .choice = (target),                               \
     .choices = heed_dbm_inference_names}

/* For a heed_dbm_data. */
#define DBM_SET_OPTIONS(data, count_help)                                                          \
    {"count", "N", (count_help), .count = &(data).count},                                          \
    {"split", "NAME", "train, validation or test", .choice = &(data).split, .choices = DBM_SPLITS},\
    {"side", "N", "Pixels a side, for shapes (default 20, or the model's)", .count = &(data).side},\
    {"clutter", "K", "Patches in each cluttered image (default: the study's)",                     \
     .count = &(data).clutter},                                                                    \
    DBM_MNIST_OPTION(&(data).mnist)

#define DBM_DATA_OPTIONS(data, count_help)                                                         \
    {"data", "NAME|FILE", "A set's name; images as NPY or IDX; or a folder from 'heed dbm data'",  \
     .required = true, .text = &(data).source},                                                    \
    {"labels", "FILE", "Labels for a file of images, as NPY or IDX", .text = &(data).labels},      \
    DBM_SET_OPTIONS(data, count_help)
// clang-format on

/* Parses a list such as "0,10,50" into `counts` or `reals`. Does nothing if `text` is NULL. */
heed_status dbm_parse_list(const char *option, const char *text, size_t room, size_t *counts,
                           double *reals, size_t *length, heed_error *error);

command_function dbm_evaluate_command, dbm_likelihood_command, dbm_show_command, dbm_states_command,
    dbm_sweep_command, dbm_train_command;

#endif
