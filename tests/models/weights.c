/* Files of weights in every form, and their configs; see tests/reference/weight_forms.py. */
#include "models/backbone/weights.h"
#include "io/formats/half.h"
#include "tests/support/faults.h"

#include <heed/classify.h>

#include <errno.h>
#include <math.h>

static const char *form(const char *name) {
    return answer(text_of("weights/%s", name));
}

static void expect_answers(const char *model, const char *image, heed_resize resize,
                           const char *expected) {
    float actual[HEED_CLASS_COUNT];
    const heed_classify_options options = {&image, 1, model, .resize = resize};
    ASSERT_OK(heed_classify(&options, actual, &(heed_runtime){0}, &test_error));
    const double error = relative_error(actual, load_floats(expected, NULL), HEED_CLASS_COUNT);
    cr_expect(error < 1e-4, "%s: %g", expected, error);
}

static void expect_timm(const char *model, const char *name) {
    expect_answers(model, form("scene.png"), HEED_RESIZE_CROP, form(text_of("%s.npy", name)));
}

static heed_status open_weights(const char *path, weights_file *weights) {
    return weights_open(test_arena, path, &(heed_runtime){0}, weights, &test_error);
}

static const char *own_resnet(void) {
    shell_ok("ln -s \"$(heed fetch resnet18)\" model.safetensors");
    return scratch("model.safetensors");
}

Test(weights, every_float16_is_widened_as_numpy_does_it) {
    shell_ok("$HEED_PYTHON -c \"import numpy as n; "
             "n.save('all.npy', n.arange(65536).astype('u2').view('f2').astype('f4'))\"");
    const float *expected = load_floats(scratch("all.npy"), NULL);
    size_t wrong = 0;
    for (uint32_t half = 0; half <= UINT16_MAX; half++) {
        const float actual = half_to_float((uint16_t)half);
        wrong += isnan(actual) ? !isnan(expected[half]) : actual != expected[half];
    }
    cr_assert_eq(wrong, 0);
}

Test(weights, those_of_16_bits_and_under_wrappers_match_timm) {
    expect_timm(form("float16.safetensors"), "float16");
    expect_timm(form("bfloat16.safetensors"), "bfloat16");
}

Test(weights, a_config_gives_the_test_crop_and_the_pixels) {
    const char *model = own_resnet(), *names[] = {"tv2_in1k", "a1h_in1k", "a3_in1k", "caffe"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        scratch_file("config.json", read_text(form(text_of("%s.json", names[i]))));
        expect_timm(model, names[i]);
    }
}

/* Puts the manual's first JSON after these words beside the weights. */
static void follow_manual(const char *words) {
    char *config = strstr(strstr(read_text("docs/backbones.md"), words), "```json\n");
    config = strchr(config, '\n');
    *strchr(config, '`') = '\0';
    scratch_file("config.json", config);
}

Test(weights, the_config_in_the_manual_gives_the_crop_of_torchvision) {
    follow_manual("IMAGENET1K_V2");
    expect_timm(own_resnet(), "torchvision-v2");
}

Test(weights, a_vgg_for_the_pixels_of_caffe_matches_keras) {
    shell_ok("ln -s '%s' model.safetensors", answer("keras/caffe.safetensors"));
    follow_manual("expects Caffe's pixels");
    expect_answers(scratch("model.safetensors"), answer("keras/n01440764_noise.png"),
                   HEED_RESIZE_SQUASH, answer("keras/probabilities.npy"));
}

Test(weights, those_of_keras_3_match_keras_where_files_cannot_be_locked) {
    enum { CRAY_ENOTSUPP = 524 };
    const char *model = answer("keras/seeded.weights.h5");
    break_flock(ENOSYS);
    ASSERT_OK(open_weights(model, &(weights_file){0}));
    break_flock(CRAY_ENOTSUPP);
    expect_answers(model, answer("keras/n01440764_noise.png"), HEED_RESIZE_SQUASH,
                   answer("keras/probabilities.npy"));
}

Test(weights, a_config_for_another_network_is_refused) {
    const char *model = own_resnet();
    const char *cases[][2] = {
        {"\"architecture\": \"resnetblur18\"", "its architecture is resnetblur18"},
        {"\"architecture\": \"resnet50\"", "holds ResNet-18, but"},
        {"\"model_args\": {\"drop_rate\": 0.1, \"act_layer\": \"silu\"}", "with act_layer silu"},
        {"\"global_pool\": \"max\"", "with global_pool max"},
        {"\"input_size\": [3, 224, 224], \"interpolation\": \"bilinear\", \"crop_pct\": 1, "
         "\"mean\": [104, 117, 124], \"std\": [1, 1, 1]",
         "looks like Caffe's"}};
    weights_file weights;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scratch_file("config.json", text_of("{%s}", cases[i][0]));
        ASSERT_FAILS(open_weights(model, &weights), HEED_BAD_INPUT, cases[i][1]);
    }
    scratch_file("config.json", "{\"architecture\": \"ssl_resnet18\", \"global_pool\": \"avg\"}");
    ASSERT_OK(open_weights(model, &weights));
}

Test(weights, other_files_are_refused_by_their_true_names) {
    const char *cases[][2] = {
        {form("new.pth"), "PyTorch's pickle (.pth), which only Python can read; convert it"},
        {form("old.pt"), "PyTorch's pickle"},
        {form("model.keras"), "a .keras archive; unzip it"},
        {scratch_file("pointer", "version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"},
        {form("vit_tiny_patch16_224.safetensors"), "holds a vision transformer (ViT)"},
        {form("vgg16_bn.safetensors"), "holds a VGG with batch normalisation"},
        {form("convnext_atto.safetensors"), "ConvNeXt"},
        {form("regnetx_002.safetensors"), "holds an unknown network"},
        {form("twice.safetensors"), "has two copies of fc.weight"},
        {answer("keras/longer.weights.h5"), "has more tensors than VGG16"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        weights_file weights;
        ASSERT_FAILS(open_weights(cases[i][0], &weights), HEED_BAD_INPUT, cases[i][1]);
        ASSERT_CONTAINS(test_error.message, cases[i][0]);
    }
}
