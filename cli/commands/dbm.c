#include "cli/commands/dbm_options.h"
#include "io/fs/file.h"

static heed_status study_command(int argc, char **argv, heed_error *error) {
    static const char *const SUBJECTS[] = {"shapes", "mnist", NULL};
    static const char HELP[] =
        "Run the paper's experiments: train the models, choose the attention settings on "
        "validation images, score on test images, and write figures and a report.\v"
        "Run the same command again to resume.\n\n"
        "Example: heed dbm study shapes --out shapes-study";
    heed_dbm_study study = heed_dbm_study_defaults(HEED_DBM_SHAPES, NULL);
    const setting options[] = {
        {"out", "DIR", "Where to write", .required = true, .text = &study.out},
        DBM_MNIST_OPTION(&study.mnist),
        {"seeds", "N", "Replications (default 3)", .count = &study.seeds},
        {"count", "N", "Test images for each (default 10000)", .count = &study.test_count},
        {"training-count", "N", "Training images (default 60000)", .count = &study.training_count},
        {"validation-count", "N", "Validation images (default 1000)",
         .count = &study.validation_count},
        {"main-only", NULL, "Leave out the side experiments", .flag = &study.main_only},
        {"epochs", "N", "Passes over the data, for each layer", .count = &study.epochs},
        DBM_JOINT_EPOCHS_OPTION(&study.joint_epochs),
        DBM_INFERENCE_OPTION(&study.inference),
        SEED_OPTION(&study.seed),
        {0},
    };
    const invocation call =
        command_parse(argc, argv, (command_syntax){"shapes|mnist", HELP, options});
    const setting subject = {"the study", .choice = &study.subject, .choices = SUBJECTS};
    TRY(setting_assign(&subject, call.operands[0], error));
    TRY(heed_dbm_run_study(&study, &call.runtime, error));
    puts(path_join(study.out, "report.html").text);
    return HEED_OK;
}

static heed_status data_command(int argc, char **argv, heed_error *error) {
    static const char HELP[] =
        "Write a data set and its ground truth as NPY files.\v"
        "The names are shapes, multi-shapes, shapes-clutter, mnist, mnist-sampled and "
        "mnist-clutter. The files are images.npy, objects.npy (each object alone), labels.npy and "
        "centres.npy. The split is test by default.\n\n"
        "Example: heed dbm data multi-shapes --count 1000 --out scenes";
    heed_dbm_data data = heed_dbm_data_defaults(NULL, HEED_DBM_TEST);
    const char *out = NULL;
    const setting options[] = {
        {"out", "DIR", "Where to write", .required = true, .text = &out},
        DBM_SET_OPTIONS(data, "Images (default 10000, or 60000 of the training split)"),
        SEED_OPTION(&data.seed),
        {0},
    };
    const invocation call = command_parse(argc, argv, (command_syntax){"NAME", HELP, options});
    data.source = call.operands[0];
    return heed_dbm_write_data(&data, out, &call.runtime, error);
}

static heed_status sample_command(int argc, char **argv, heed_error *error) {
    static const char HELP[] = "Draw what a model generates with no image clamped.\v"
                               "Each row is a chain that starts from noise.\n\n"
                               "Example: heed dbm sample rrf.safetensors --out samples.png";
    heed_dbm_sampling sampling = heed_dbm_sampling_defaults(NULL);
    const char *out = "samples.png";
    const setting options[] = {
        {"out", "PNG", "The picture (default samples.png)", .text = &out},
        {"count", "N", "Chains (default 8)", .count = &sampling.chains},
        {"samples", "N", "Samples from each chain (default 10)", .count = &sampling.samples},
        {"gap", "N", "Cycles before each sample (default 5000)", .count = &sampling.gap},
        {"joint", NULL, "Run all layers, and not the top two alone", .flag = &sampling.joint},
        SEED_OPTION(&sampling.seed),
        {0},
    };
    const invocation call = command_parse(argc, argv, (command_syntax){"MODEL", HELP, options});
    sampling.model = call.operands[0];
    TRY(heed_dbm_sample(&sampling, out, &call.runtime, error));
    puts(out);
    return HEED_OK;
}

static heed_status filters_command(int argc, char **argv, heed_error *error) {
    static const char HELP[] =
        "Draw the receptive fields of a layer's units.\v"
        "White excites, black inhibits, and each unit has its own scale. Above layer 1, a field is "
        "the product of the weights down to the image.\n\n"
        "Example: heed dbm filters rrf.safetensors --layer 2 --out filters.png";
    size_t layer = 1, count = 100;
    const char *out = "filters.png";
    const setting options[] = {
        {"out", "PNG", "The picture (default filters.png)", .text = &out},
        {"layer", "N", "The hidden layer (default 1)", .count = &layer},
        {"count", "N", "Units, evenly spaced (default 100)", .count = &count},
        {0},
    };
    const invocation call = command_parse(argc, argv, (command_syntax){"MODEL", HELP, options});
    TRY(heed_dbm_filters(call.operands[0], layer, count, out, &call.runtime, error));
    puts(out);
    return HEED_OK;
}

heed_status dbm_command(int argc, char **argv, heed_error *error) {
    static const command COMMANDS[] = {
        {"study", "Run the paper's experiments, and write a report", study_command,
         .shares_work = true},
        {"data", "Write a data set as NPY", data_command},
        {"train", "Train a model, layer by layer and jointly", dbm_train_command},
        {"evaluate", "Score a model over the cycles", dbm_evaluate_command},
        {"sweep", "Score it over a range of zeta or of clutter", dbm_sweep_command},
        {"states", "Write every layer's states over the cycles as NPY", dbm_states_command},
        {"likelihood", "Estimate log Z, and bound log-probability", dbm_likelihood_command},
        {"show", "Draw what each layer holds as attention settles", dbm_show_command},
        {"sample", "Draw what a model generates", sample_command},
        {"filters", "Draw receptive fields", filters_command},
        {0},
    };
    return command_dispatch(argc, argv,
                            "The Deep Boltzmann Machine, a model of object-based attention.\v"
                            "Start with 'heed dbm study shapes --out DIR'.",
                            COMMANDS, error);
}
