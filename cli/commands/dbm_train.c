#include "cli/commands/dbm_options.h"

typedef struct {
    heed_dbm_training training;
    heed_dbm_architecture layout;
    const char *sizes, *fields;
} training_request;

// clang-format off
#define JOINT_OPTIONS(joint)                                                                       \
    DBM_JOINT_EPOCHS_OPTION(&(joint).epochs),                                                      \
    {"joint-batch", "N", "Its examples in an update, and its chains", .count = &(joint).batch},    \
    {"joint-cycles", "N", "Its cycles of mean field", .count = &(joint).cycles},                   \
    {"joint-steps", "K", "Its Gibbs cycles in an update", .count = &(joint).steps},                \
    {"joint-lr", "X", "Its first learning rate", .real = &(joint).rate},                           \
    {"joint-lr-final", "SHARE", "The share left in its last epoch", .real = &(joint).final_share}, \
    {"joint-decay", "X", "Its weight decay", .real = &(joint).decay}
// clang-format on

/* Without `call`, it only peeks. */
static void parse_training(int argc, char **argv, training_request *request, invocation *call) {
    static const char *const METHODS[] = {"cd", "persistent", NULL};
    static const char *const LAYOUTS[] = {"plain", "plain-2", "rrf", NULL};
    static const char HELP[] =
        "Train a Deep Boltzmann Machine greedily, an RBM for each layer, and then jointly if "
        "asked.\v"
        "MNIST gets the paper's layers and the study's recipe for it; all other data gets those "
        "for shapes. The learning curve goes beside the model, as CSV. Run the same "
        "command again to resume.\n\n"
        "Examples: heed dbm train --data shapes --arch rrf --out rrf.safetensors\n"
        "heed dbm train --data my.npy --layers 16,200 --fields 5,0 --out my.safetensors";
    heed_dbm_training *training = &request->training;
    heed_dbm_recipe *recipe = &training->recipe;
    const setting options[] = {
        DBM_DATA_OPTIONS(training->data, "Images (default 60000, or all of a file)"),
        {"out", "MODEL", "The model, as safetensors", .required = true, .text = &training->out},
        {"arch", "NAME", "plain (default), plain-2, or rrf for restricted receptive fields",
         .choice = &request->layout, .choices = LAYOUTS},
        {"layers", "N,...", "Each hidden layer's units; with a field, the side of its square grid",
         .text = &request->sizes},
        {"fields", "N,...", "The side of each layer's fields; 0 for all of the layer below",
         .text = &request->fields},
        {"no-labels", NULL, "Leave out the label units", .flag = &training->unlabelled},
        {"epochs", "N", "Passes over the data, for each layer", .count = &recipe->epochs},
        {"method", "NAME", "cd or persistent", .choice = &recipe->method, .choices = METHODS},
        {"steps", "K", "Gibbs steps in an update", .count = &recipe->steps},
        {"batch", "N", "Examples in an update", .count = &recipe->batch},
        {"lr", "X", "The first epoch's learning rate", .real = &recipe->rate},
        {"lr-final", "SHARE", "The share of that rate left in the last epoch",
         .real = &recipe->final_share},
        {"momentum", "X", "Momentum", .real = &recipe->momentum},
        {"decay", "X", "Weight decay", .real = &recipe->decay},
        {"lasso", "X", "L1 decay of the first layer's weights", .real = &recipe->lasso},
        {"spread", "X", "Weights start uniform from -X to X", .real = &recipe->spread},
        {"bias", "X", "The initial bias of every unit (default -4)", .real = &recipe->initial_bias},
        JOINT_OPTIONS(training->joint),
        {"from", "MODEL", "Take the greedy stage from a model with the same settings",
         .text = &training->from},
        SEED_OPTION(&recipe->seed),
        {0},
    };
    const command_syntax syntax = {NULL, HELP, options};
    if (call)
        *call = command_parse(argc, argv, syntax);
    else
        command_peek(argc, argv, syntax);
}

static heed_status parse_layers(const training_request *request, heed_dbm_layers *layers,
                                heed_error *error) {
    size_t field_count = layers->fields[0] ? layers->depth : 0;
    if (request->fields && !request->sizes && request->layout != HEED_DBM_RRF)
        return FAIL(error, HEED_BAD_ARGUMENT, "--fields needs --layers or --arch rrf");
    TRY(dbm_parse_list("--layers", request->sizes, HEED_DBM_MAX_LAYERS, layers->sizes, NULL,
                       &layers->depth, error));
    TRY(dbm_parse_list("--fields", request->fields, HEED_DBM_MAX_LAYERS, layers->fields, NULL,
                       &field_count, error));
    if (field_count && field_count != layers->depth)
        return FAIL(error, HEED_BAD_ARGUMENT, "--fields needs a value for each of the %zu layers",
                    layers->depth);
    return HEED_OK;
}

static bool are_alike(const heed_dbm_joint *a, const heed_dbm_joint *b) {
    return a->batch == b->batch && a->cycles == b->cycles && a->steps == b->steps &&
           a->rate == b->rate && a->final_share == b->final_share && a->decay == b->decay;
}

/* The defaults depend on the data and the architecture, so the arguments are read twice: once to
 * learn those, and once more over their defaults. */
heed_status dbm_train_command(int argc, char **argv, heed_error *error) {
    training_request request = {0};
    heed_dbm_training *training = &request.training;
    invocation call;
    parse_training(argc, argv, &request, NULL);
    *training = heed_dbm_training_defaults(training->data.source, request.layout);
    const heed_dbm_joint usual = training->joint;
    parse_training(argc, argv, &request, &call);
    training->data.seed = training->recipe.seed;
    if (!training->joint.epochs && !are_alike(&training->joint, &usual))
        return FAIL(error, HEED_BAD_ARGUMENT, "the settings of joint training need --joint-epochs");
    TRY(parse_layers(&request, &training->layers, error));
    TRY(heed_dbm_train(training, &call.runtime, error));
    puts(training->out);
    return HEED_OK;
}
