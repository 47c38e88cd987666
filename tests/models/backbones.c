/* Every network and place against timm and autograd; see tests/reference/backbones.py. */
#include "engine/sched/jobs.h"
#include "models/backbone/head.h"
#include "tests/support/study.h"

#include <heed/classify.h>

#include <glob.h>
#include <math.h>

static const char *model_of(const char *network) {
    return strcmp(network, "vgg19") == 0 ? answer("vgg19/seeded.safetensors") : network;
}

static float *expected(const char *network, const char *place, const char *what) {
    return load_floats(answer(text_of("%s/%s-%s.npy", network, place, what)), NULL);
}

static feature_cache extract(const char *network, const char *model, const char *place) {
    shell_ok("rm -rf %s; heed extract '%s' --out %s --model '%s' --place %s", place,
             answer(text_of("%s/scenes", network)), place, model, place);
    return open_cache(scratch(place));
}

static double feature_error(const feature_cache *cache, const float *features) {
    const size_t size = shape_count(cache->shape), images = cache->summary.images;
    float *actual = NEW(float, (images * size));
    for (size_t image = 0; image < images; image++)
        sparse_unpack(cache_features(cache, image), cache->words, actual + image * size);
    return worst_row_error(actual, features, images, size);
}

/* One step of the summed cross-entropy. */
typedef struct {
    const feature_cache *cache;
    const float *gain;
    network_head head;
    head_pass *pass;
    sparse_vector features[HEAD_BATCH];
    float *logits, *gradient;
} training_step;

static heed_status run_step(void *state, size_t job, size_t worker, heed_error *error) {
    (void)job, (void)worker, (void)error;
    training_step *step = state;
    const size_t count = step->cache->summary.images;
    head_forward(&step->head, step->pass, (head_batch){step->features, count, {step->gain}});
    for (size_t row = 0; row < count; row++) {
        float *logits = step->pass->logits[row];
        memcpy(step->logits + row * HEED_CLASS_COUNT, logits, HEED_CLASS_COUNT * sizeof *logits);
        softmax(logits);
        logits[step->cache->entries[row].label] -= 1;
    }
    head_backward(&step->head, step->pass, step->features, step->gradient);
    return HEED_OK;
}

static training_step take_step(arena *owner, const feature_cache *cache, const float *gain,
                               const heed_runtime *runtime) {
    training_step step = {cache, gain,
                          .logits = NEW(float, (cache->summary.images * HEED_CLASS_COUNT)),
                          .gradient = NEW(float, shape_count(cache->shape))};
    weights_file weights;
    ASSERT_OK(weights_open_for(owner, cache, NULL, runtime, &weights, &test_error));
    ASSERT_OK(head_load(owner, &weights, HEAD_TRAINABLE, runtime, &step.head, &test_error));
    ASSERT_OK(head_passes(owner, &step.head, 1, &step.pass, &test_error));
    for (size_t row = 0; row < cache->summary.images; row++)
        step.features[row] = cache_features(cache, row);
    ASSERT_OK(jobs_run(runtime, 1, run_step, &step, &test_error));
    return step;
}

/* Rounding turns a few ReLUs and poolings the other way, and each moves the gradient by a step:
 * noise of 1e-5 in z moves PyTorch's own by up to 2%. */
static void check_place(const char *network, const char *place, heed_isa isa) {
    SCOPED_ARENA(memory);
    const feature_cache cache = extract(network, model_of(network), place);
    const training_step step =
        take_step(&memory, &cache, expected(network, place, "gain"), &(heed_runtime){.isa = isa});
    const double features = feature_error(&cache, expected(network, place, "features"));
    const double logits = relative_error(step.logits, expected(network, place, "logits"),
                                         cache.summary.images * HEED_CLASS_COUNT);
    const double gradient = relative_error(step.gradient, expected(network, place, "gradient"),
                                           shape_count(cache.shape));
    cr_log_info("%s at %s: %.2g, %.2g, %.2g", network, place, features, logits, gradient);
    cr_expect(features < 1e-4 && logits < 1e-4 && gradient < 3e-2, "%s at %s: %g, %g, %g", network,
              place, features, logits, gradient);
}

static void check_places(const char *network, const char *const *places) {
    for (size_t stage = 0; stage < STAGE_COUNT; stage++)
        check_place(network, places[stage], HEED_ISA_BEST);
}

static const char *const VGG_PLACES[] = {"pool1", "pool2", "pool3", "pool4", "pool5"};
static const char *const RESNET_PLACES[] = {"stem", "stage1", "stage2", "stage3", "stage4"};

Test(backbones, resnet18_matches_timm_and_autograd_at_every_place) {
    check_places("resnet18", RESNET_PLACES);
    check_place("resnet18", "stage3", HEED_ISA_BASELINE);
}

Test(backbones, resnet50_matches_timm_and_autograd_at_every_place) {
    check_places("resnet50", RESNET_PLACES);
}

Test(backbones, vgg16_matches_timm_and_autograd_at_every_place) {
    check_places("vgg16", VGG_PLACES);
}

Test(backbones, vgg19_matches_timm_and_autograd_on_both_sides_of_its_extra_layers) {
    check_place("vgg19", "pool2", HEED_ISA_BEST);
    check_place("vgg19", "pool5", HEED_ISA_BEST);
}

Test(backbones, no_result_depends_on_threads_or_on_a_second_gain) {
    const feature_cache cache = extract("resnet18", "resnet18", "stage2");
    const float *gain = expected("resnet18", "stage2", "gain");
    const heed_runtime alone = {.threads = 1}, together = {.threads = 3};
    const training_step one = take_step(test_arena, &cache, gain, &alone);
    const training_step three = take_step(test_arena, &cache, gain, &together);
    cr_assert_arr_eq(one.gradient, three.gradient, shape_count(cache.shape) * sizeof(float));

    const size_t count = cache.summary.images, row_bytes = HEED_CLASS_COUNT * sizeof(float);
    head_forward(&one.head, one.pass, (head_batch){one.features, count, {NULL, gain}, true});
    const float *plain = load_floats(answer("resnet18/logits.npy"), NULL);
    for (size_t i = 0; i < count; i++) {
        cr_assert(relative_error(one.pass->logits[2 * i], plain + i * HEED_CLASS_COUNT,
                                 HEED_CLASS_COUNT) < 1e-4);
        cr_assert_arr_eq(one.pass->logits[2 * i + 1], three.logits + i * HEED_CLASS_COUNT,
                         row_bytes);
    }
}

/* Without a place, there is no gain. */
static void check_classify(const char *network, const char *place, size_t count) {
    glob_t scenes;
    cr_assert_eq(glob(text_of("%s/*", answer(text_of("%s/scenes", network))), 0, NULL, &scenes), 0);
    const heed_classify_options options = {
        (const char *const *)scenes.gl_pathv, count, model_of(network),
        place ? answer(text_of("%s/%s-gain.npy", network, place)) : NULL, .place = place};
    float *actual = NEW(float, (count * HEED_CLASS_COUNT));
    ASSERT_OK(heed_classify(&options, actual, &(heed_runtime){.threads = 2}, &test_error));
    globfree(&scenes);
    float *wanted = place ? expected(network, place, "logits")
                          : load_floats(answer(text_of("%s/logits.npy", network)), NULL);
    for (size_t image = 0; image < count; image++)
        softmax(wanted + image * HEED_CLASS_COUNT);
    const double error = relative_error(actual, wanted, count * HEED_CLASS_COUNT);
    cr_expect(error < 1e-4, "%s, %zu images: %g", network, count, error);
}

Test(backbones, classify_matches_timm_with_a_few_images_and_with_many) {
    check_classify("resnet18", "stage1", 5);
    check_classify("resnet18", "stage1", 14);
    check_classify("resnet50", NULL, 3);
    check_classify("vgg19", "pool2", 2);
}

Test(backbones, a_resnet_file_follows_the_config_beside_it) {
    shell_ok("mkdir own; ln -s \"$(heed fetch resnet18)\" own/model.safetensors");
    const feature_cache plain = extract("resnet18", "own/model.safetensors", "stage4");
    cr_assert(feature_error(&plain, expected("resnet18", "stage4", "features")) < 1e-4);
    shell_ok("mv stage4 plain; cp '%s' own/config.json", answer("resnet18/other-config.json"));
    const feature_cache other = extract("resnet18", "own/model.safetensors", "stage4");
    cr_assert(feature_error(&other, expected("resnet18", "other", "features")) < 1e-4);
    ASSERT_CONTAINS(shell("heed design --train plain --val stage4 --out run").err,
                    "stage4: made with --resize crop-");
    ASSERT_CONTAINS(
        shell("sed -i s/bilinear/lanczos/ own/config.json; heed info own/model.safetensors").err,
        "own/config.json: asks for a lanczos");
}

Test(backbones, a_file_is_known_by_its_tensors) {
    const char *facts = shell_ok("cp \"$(heed fetch resnet50)\" a; heed info a --json");
    ASSERT_CONTAINS(facts, "\"network\": \"resnet50\"");
    ASSERT_CONTAINS(facts, "\"parameters\": 25557032"); /* as timm publishes it */
    /* A name of the same length stands in for one of ResNet-101's further blocks. */
    ASSERT_CONTAINS(
        shell("LC_ALL=C sed -i '1s/layer3.5.bn1.num_b/layer3.6.bn1.num_b/' a; heed info a").err,
        "a: has a tensor layer3.6.bn1.num_batches_tracked, so it is not ResNet-50");
}

Test(backbones, senseless_places_are_refused_before_any_work) {
    const char *image = answer("images/20x17.png");
    const shell_result lacking =
        shell("XDG_CACHE_HOME=$PWD/none heed extract '%s' --out no --model resnet50 --place pool4",
              image);
    cr_assert_neq(lacking.status, 0);
    ASSERT_CONTAINS(lacking.err, "ResNet-50 has no place 'pool4'; its places are stem, stage1");
    cr_assert(!path_exists(scratch("no")) && !path_exists(scratch("none")));

    shell_ok(
        "mkdir n01440764; cp '%s' n01440764; heed extract n01440764 --model resnet18 --out last; "
        "heed extract n01440764 --model resnet18 --out last --place stage4; "
        "heed extract n01440764 --model resnet18 --out early --place stem",
        image);
    cr_assert_null(strstr(read_text(scratch("last/cache.json")), "place"));
    ASSERT_CONTAINS(shell("heed extract n01440764 --model resnet18 --out early --place stage1").err,
                    "made with place stem, not stage1");
    ASSERT_CONTAINS(shell("heed design --train last --val early --out run").err,
                    "early: made at stem, but last at the last place");
}
