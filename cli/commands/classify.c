#include "cli/command.h"

#include <heed/classify.h>

#include <stdio.h>

static const char HELP[] = "Give the top five classes of each image: id, name and probability.\v"
                           "Example: heed classify dog.jpg --gain run/gains/dogs.npy";

/* Consumes the probabilities. */
static void print_top_five(const char *image, float *probabilities) {
    printf("%s\n", image);
    for (int rank = 0; rank < 5; rank++) {
        size_t top = 0;
        for (size_t label = 1; label < HEED_CLASS_COUNT; label++)
            top = probabilities[label] > probabilities[top] ? label : top;
        printf("  %s\t%s\t%.9g\n", heed_class_id(top), heed_class_names(top), probabilities[top]);
        probabilities[top] = -1;
    }
}

heed_status classify_command(int argc, char **argv, heed_error *error) {
    heed_classify_options options = {0};
    const setting settings[] = {
        MODEL_OPTION(&options.model),
        {"gain", "FILE", "Attend with this gain, an NPY file", .text = &options.gain},
        PLACE_OPTION(&options.place),
        RESIZE_OPTION(&options.resize),
        {0},
    };
    const invocation call = command_parse(argc, argv, (command_syntax){"IMAGE...", HELP, settings});
    options.images = call.operands;
    options.image_count = call.operand_count;

    SCOPED_ARENA(scratch);
    float *probabilities = ARENA_NEW(&scratch, float, (options.image_count * HEED_CLASS_COUNT));
    TRY(arena_check(&scratch, error));
    TRY(heed_classify(&options, probabilities, &call.runtime, error));
    for (size_t i = 0; i < options.image_count; i++)
        print_top_five(options.images[i], probabilities + i * HEED_CLASS_COUNT);
    return HEED_OK;
}
