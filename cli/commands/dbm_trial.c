/* The commands that run a model on images. */
#include "cli/commands/dbm_options.h"
#include "io/fs/file.h"

#include <math.h>

/* What the command line gives in another form than heed_dbm_trial holds. */
typedef struct {
    heed_dbm_trial trial;
    const char *cycles, *zetas;
    bool spotlight;
    double strength, radius; /* NaN unless given */
} trial_request;

// clang-format off
#define TRIAL_OPTIONS(request, count_help)                                                         \
    DBM_DATA_OPTIONS((request).trial.data, count_help),                                            \
    {"cycles", "N,...", "When to look; 0 is the sweep (default 0,10,50)",                          \
     .text = &(request).cycles},                                                                   \
    {"zeta", "Z1,Z2", "Suppression in each layer below the top, from 1 up",                        \
     .text = &(request).zetas},                                                                    \
    {"spotlight", NULL, "Aim a spotlight at each image's first object",                            \
     .flag = &(request).spotlight},                                                                \
    {"strength", "S", "The spotlight's strength", .real = &(request).strength},                    \
    {"radius", "SIGMA", "The spotlight's radius, in pixels", .real = &(request).radius},           \
    DBM_INFERENCE_OPTION(&(request).trial.inference),                                              \
    SEED_OPTION(&(request).trial.seed)
// clang-format on

static trial_request blank_request(void) {
    return (trial_request){heed_dbm_trial_defaults(NULL, NULL), .strength = NAN, .radius = NAN};
}

static heed_status complete(trial_request *request, const char *model, heed_error *error) {
    heed_dbm_trial *trial = &request->trial;
    heed_dbm_attention *attention = &trial->attention;
    trial->model = model;
    trial->data.seed = trial->seed;
    if (request->spotlight || !isnan(request->strength) || !isnan(request->radius)) {
        attention->spotlight_strength =
            isnan(request->strength) ? HEED_DBM_SPOTLIGHT_STRENGTH : request->strength;
        attention->spotlight_radius =
            isnan(request->radius) ? HEED_DBM_SPOTLIGHT_RADIUS : request->radius;
    }
    TRY(dbm_parse_list("--zeta", request->zetas, HEED_DBM_MAX_LAYERS, NULL, attention->zetas,
                       &attention->zeta_count, error));
    return dbm_parse_list("--cycles", request->cycles, HEED_DBM_MAX_CHECKPOINTS, trial->cycles,
                          NULL, &trial->cycle_count, error);
}

heed_status dbm_evaluate_command(int argc, char **argv, heed_error *error) {
    static const char HELP[] =
        "Score what a model's top layer holds after the sweep and after recurrent cycles.\v"
        "Prints CSV: the classification and reconstruction errors, with 95% intervals. Without "
        "--zeta or --spotlight there is no attention mechanism. The split is test by default.\n\n"
        "Example: heed dbm evaluate rrf.safetensors --data multi-shapes --zeta 1,2";
    trial_request request = blank_request();
    const char *out = NULL;
    const setting options[] = {
        TRIAL_OPTIONS(request, "Images (default 10000, or all of a file)"),
        {"out", "CSV", "Write the scores there, not to standard output", .text = &out},
        {0},
    };
    const invocation call = command_parse(argc, argv, (command_syntax){"MODEL", HELP, options});
    SCOPED_ARENA(scratch);
    heed_dbm_scores scores;
    output_file *output = NULL;
    TRY(complete(&request, call.operands[0], error));
    if (out && path_exists(out) && !path_has_suffix(out, (const char *[]){".csv", NULL}))
        return FAIL(error, HEED_CONFLICT, "%s: exists, and is not a CSV file to replace", out);
    if (out)
        TRY(output_open(&scratch, out, &output, error));
    TRY(heed_dbm_evaluate(&request.trial, &scores, &call.runtime, error));
    heed_dbm_write_scores(output ? output->stream : stdout, &scores, 1);
    return output ? output_commit(output, error) : HEED_OK;
}

heed_status dbm_show_command(int argc, char **argv, heed_error *error) {
    static const char HELP[] =
        "Draw each layer's top-down projection as attention settles.\v"
        "If the output's name ends in .gif, it is an animation of every cycle.\n\n"
        "Example: heed dbm show rrf.safetensors --data multi-shapes --zeta 1,2 --out settling.gif";
    trial_request request = blank_request();
    const char *out = "projections.png";
    const setting options[] = {
        TRIAL_OPTIONS(request, "Images (default 6)"),
        {"out", "PNG|GIF", "The picture (default projections.png)", .text = &out},
        {0},
    };
    const invocation call = command_parse(argc, argv, (command_syntax){"MODEL", HELP, options});
    TRY(complete(&request, call.operands[0], error));
    const bool moving = path_has_suffix(out, (const char *[]){".gif", NULL});
    TRY((moving ? heed_dbm_animate : heed_dbm_show)(&request.trial, out, &call.runtime, error));
    puts(out);
    return HEED_OK;
}

heed_status dbm_likelihood_command(int argc, char **argv, heed_error *error) {
    static const char HELP[] =
        "Estimate log Z by annealed importance sampling, and bound the log-probability of images.\v"
        "Prints CSV, in nats, with 95% intervals. The bound is that of mean field at the last of "
        "the cycles. Too few steps give a bound that is too high: check that more change "
        "nothing.\n\n"
        "Example: heed dbm likelihood joint.safetensors --data mnist";
    heed_dbm_annealing annealing = heed_dbm_annealing_defaults(NULL, NULL);
    trial_request request = blank_request();
    request.trial = annealing.trial;
    const setting options[] = {
        TRIAL_OPTIONS(request, "Images (default 10000, or all of a file)"),
        {"runs", "N", "Independent runs of annealing (default 100)", .count = &annealing.runs},
        {"steps", "N", "Temperatures in each run (default 20000)", .count = &annealing.steps},
        {0},
    };
    const invocation call = command_parse(argc, argv, (command_syntax){"MODEL", HELP, options});
    heed_dbm_likelihood likelihood;
    TRY(complete(&request, call.operands[0], error));
    annealing.trial = request.trial;
    TRY(heed_dbm_anneal(&annealing, &likelihood, &call.runtime, error));
    heed_dbm_write_likelihood(stdout, &likelihood);
    return HEED_OK;
}

heed_status dbm_sweep_command(int argc, char **argv, heed_error *error) {
    static const char HELP[] =
        "Score a model at each value of zeta, or each amount of clutter.\v"
        "Writes sweep.csv, and its curves as sweep.svg and sweep.pdf. To choose a value, use "
        "--split validation.\n\n"
        "Example: heed dbm sweep rrf.safetensors --data multi-shapes --over zeta --layer 2 --out z";
    trial_request request = blank_request();
    heed_dbm_sweep sweep = {0};
    const char *out = NULL, *values = NULL;
    const setting options[] = {
        TRIAL_OPTIONS(request, "Images (default 10000, or all of a file)"),
        {"over", "NAME", "zeta or clutter", .required = true, .choice = &sweep.axis,
         .choices = heed_dbm_axis_names},
        {"values", "X,...", "The values, ascending (default: the study's)", .text = &values},
        {"layer", "N", "The layer whose zeta varies (default: all below the top)",
         .count = &sweep.layer},
        {"out", "DIR", "Where to write", .required = true, .text = &out},
        {0},
    };
    const invocation call = command_parse(argc, argv, (command_syntax){"MODEL", HELP, options});
    TRY(complete(&request, call.operands[0], error));
    sweep.trial = request.trial;
    TRY(dbm_parse_list("--values", values, HEED_DBM_MAX_SWEEP_VALUES, NULL, sweep.values,
                       &sweep.value_count, error));
    TRY(heed_dbm_write_sweep(&sweep, out, &call.runtime, error));
    puts(path_join(out, "sweep.csv").text);
    return HEED_OK;
}

heed_status dbm_states_command(int argc, char **argv, heed_error *error) {
    static const char HELP[] =
        "Write every layer's states over the cycles as NPY files.\v"
        "states/layerK.npy is (cycles, images, units), with rows and columns for a grid: bytes of "
        "0 "
        "and 1, or in mean field probabilities. The images and their ground truth go beside it.\n\n"
        "Example: heed dbm states rrf.safetensors --data multi-shapes --count 100 --every-cycle "
        "--out states";
    trial_request request = blank_request();
    const char *out = NULL;
    bool every_cycle = false;
    const setting options[] = {
        TRIAL_OPTIONS(request, "Images (default 10000, or all of a file)"),
        {"every-cycle", NULL, "Keep every cycle up to the last of --cycles", .flag = &every_cycle},
        {"out", "DIR", "Where to write", .required = true, .text = &out},
        {0},
    };
    const invocation call = command_parse(argc, argv, (command_syntax){"MODEL", HELP, options});
    TRY(complete(&request, call.operands[0], error));
    TRY(heed_dbm_write_states(&request.trial, every_cycle, out, &call.runtime, error));
    puts(out);
    return HEED_OK;
}
