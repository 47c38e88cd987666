/* The gain study, stage by stage: from two archives or folders of images, to each set's boost.
 *
 *   cc gain.c $(pkg-config --cflags --libs heed) -o gain
 *   ./gain heed-demo/pictures/train-0.tar heed-demo/pictures/val.tar */
#include <heed/cache.h>
#include <heed/gain.h>

#include <stdio.h>
#include <stdlib.h>

static void announce(const heed_progress *progress, void *stream) {
    if (progress->finished)
        fprintf(stream, "%s: %zu %s\n", progress->stage, progress->done, progress->unit);
}

static heed_error error;

static void check(heed_status status) {
    if (status == HEED_OK)
        return;
    fprintf(stderr, "%s\n", error.message);
    exit(EXIT_FAILURE);
}

static void extract(const char *images, const char *cache, const heed_runtime *runtime) {
    const heed_extract_options options = {
        .inputs = &images, .input_count = 1, .out = cache, .model = "resnet18"};
    heed_cache_summary summary;
    check(heed_extract(&options, &summary, runtime, &error));
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "Usage: %s TRAINING-IMAGES VALIDATION-IMAGES\n", argv[0]);
        return EXIT_FAILURE;
    }
    const heed_runtime runtime = {.on_progress = announce, .user = stderr};
    extract(argv[1], "train-cache", &runtime);
    extract(argv[2], "val-cache", &runtime);

    const heed_design_options design = {.train = "train-cache", .val = "val-cache", .out = "run"};
    heed_group_range ranges[HEED_GROUP_COUNT];
    check(heed_design(&design, ranges, &runtime, &error));

    const char *sets = "run/sets.csv";
    const heed_train_options training = {.train = "train-cache",
                                         .sets = &sets,
                                         .sets_count = 1,
                                         .out = "run",
                                         .protocol = heed_default_protocol()};
    check(heed_train(&training, &runtime, &error));

    const heed_evaluate_options evaluation = {.run = "run", .val = "val-cache"};
    check(heed_evaluate(&evaluation, &runtime, &error));

    heed_result *results;
    size_t count;
    check(heed_read_results("run/results.csv", &results, &count, &error));
    for (const heed_result *result = results; result < results + count; result++)
        printf("%s: accuracy in the set goes from %.3f to %.3f\n", result->set,
               result->base[HEED_IN_SET], result->accuracy[HEED_IN_SET]);
    free(results);
    return EXIT_SUCCESS;
}
