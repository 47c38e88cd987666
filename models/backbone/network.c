#include "models/backbone/network.h"

#include <heed/classes.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The crops are those of each model's config.json: shares of 0.875 and 0.95. */
static const network_family VGG = {
    {"pool1", "pool2", "pool3", "pool4", "pool5"}, {1, 1, 3, 6, 12}, {256, FILTER_BILINEAR}, false};
static const network_family RESNET = {{"stem", "stage1", "stage2", "stage3", "stage4"},
                                      {1, 1, 3, 12, 12},
                                      {235, FILTER_BICUBIC},
                                      true};

const network_design NETWORKS[] = {
    {"resnet50", "ResNet-50", &RESNET, {0, 3, 4, 6, 3}, true, {"layer1.0.conv3"}},
    {"resnet18", "ResNet-18", &RESNET, {0, 2, 2, 2, 2}, false, {"layer1.0.conv1"}},
    {"vgg19",
     "VGG19",
     &VGG,
     {2, 2, 4, 4, 4},
     false,
     {"features.34", "features.34", "block5_conv4", "conv2d_15"}},
    {"vgg16", "VGG16", &VGG, {2, 2, 3, 3, 3}},
};
const size_t NETWORK_COUNT = COUNT_OF(NETWORKS);

PRINTF_LIKE(2) static void set_name(char name[LAYER_NAME_SIZE], const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, LAYER_NAME_SIZE, format, arguments);
    va_end(arguments);
}

/* A map, and the buffer that holds it. */
typedef struct {
    map_slot slot;
    size_t side, channels;
} feature_map;

static feature_map output_of(const layer_spec *layer) {
    return (feature_map){layer->out,
                         convolution_output_side(layer->shape) / (layer->pool_window ? 2 : 1),
                         layer->shape.outputs};
}

static layer_spec *add_layer(network_table *table, feature_map in, size_t filter_side,
                             size_t stride, size_t outputs) {
    layer_spec *layer = &table->layers[table->layer_count++];
    *layer = (layer_spec){
        .shape = {in.side, in.channels, outputs, .filter_side = filter_side, .stride = stride},
        .in = in.slot,
        .out = in.slot == INNER_A ? INNER_B : INNER_A};
    return layer;
}

/* VGGs */

static feature_map add_vgg_stage(network_table *table, size_t stage, feature_map map) {
    static const size_t WIDTHS[STAGE_COUNT] = {64, 128, 256, 512, 512};
    const size_t count = table->design->blocks[stage];
    for (size_t i = 0; i < count; i++) {
        const size_t module = 2 * table->layer_count + stage; /* ReLUs and poolings count too */
        layer_spec *layer = add_layer(table, map, 3, 1, WIDTHS[stage]);
        set_name(layer->names[TIMM], "features.%zu", module);
        set_name(layer->names[TORCHVISION], "features.%zu", module);
        set_name(layer->names[KERAS], "block%zu_conv%zu", stage + 1, i + 1);
        const size_t number = table->layer_count - 1;
        set_name(layer->names[KERAS_3], number ? "conv2d_%zu" : "conv2d", number);
        layer->paired = map.channels == RGB;
        if (i + 1 == count) {
            layer->out = STAGE_OUT;
            layer->pool_window = 2;
        }
        map = output_of(layer);
    }
    return map;
}

static void add_vgg_classifier(network_table *table, feature_map map) {
    static const struct {
        size_t outputs;
        char names[NAMING_COUNT][LAYER_NAME_SIZE];
    } DENSE[MAX_DENSE_LAYERS] = {
        {4096, {"pre_logits.fc1", "classifier.0", "fc1", "dense"}},
        {4096, {"pre_logits.fc2", "classifier.3", "fc2", "dense_1"}},
        {HEED_CLASS_COUNT, {"head.fc", "classifier.6", "predictions", "dense_2"}}};
    for (size_t i = 0; i < MAX_DENSE_LAYERS; i++) {
        memcpy(add_layer(table, map, map.side, 1, DENSE[i].outputs)->names, DENSE[i].names,
               sizeof DENSE[i].names);
        map = (feature_map){NO_MAP, 1, DENSE[i].outputs};
    }
}

/* ResNets, whose layers timm and torchvision name alike */

static feature_map add_stem(network_table *table, feature_map map) {
    layer_spec *layer = add_layer(table, map, 7, 2, 64);
    set_name(layer->names[TIMM], "conv1");
    set_name(layer->norm, "bn1");
    layer->out = STAGE_OUT;
    layer->pool_window = 3;
    return output_of(layer);
}

/* Every block of a stage adds to STAGE_OUT in place. One that changes the map's shape first
 * projects its input there. */
static feature_map add_block(network_table *table, size_t stage, size_t block, feature_map in) {
    const bool bottleneck = table->design->bottlenecks;
    const size_t width = (size_t)32 << stage, outputs = bottleneck ? 4 * width : width;
    const size_t stride = stage > 1 && block == 0 ? 2 : 1;
    const bool projected = in.channels != outputs;
    if (projected) {
        layer_spec *layer = add_layer(table, in, 1, stride, outputs);
        set_name(layer->names[TIMM], "layer%zu.0.downsample.0", stage);
        set_name(layer->norm, "layer%zu.0.downsample.1", stage);
        layer->shape.linear = true;
        layer->out = STAGE_OUT;
        layer->gradient_addend = in.slot;
    }
    const int count = bottleneck ? 3 : 2, strided = count - 1;
    feature_map map = in;
    for (int number = 1; number <= count; number++) {
        layer_spec *layer =
            add_layer(table, map, bottleneck && number != 2 ? 1 : 3, number == strided ? stride : 1,
                      number == count ? outputs : width);
        set_name(layer->names[TIMM], "layer%zu.%zu.conv%d", stage, block, number);
        set_name(layer->norm, "layer%zu.%zu.bn%d", stage, block, number);
        if (number == 1 && !projected)
            layer->gradient_addend = STAGE_OUT;
        if (number == count) {
            layer->out = STAGE_OUT;
            layer->addend = projected ? STAGE_OUT : in.slot;
        }
        map = output_of(layer);
    }
    return map;
}

static feature_map add_resnet_stage(network_table *table, size_t stage, feature_map map) {
    if (stage == 0)
        return add_stem(table, map);
    for (size_t block = 0; block < table->design->blocks[stage]; block++)
        map = add_block(table, stage, block, map);
    return map;
}

static void add_resnet_classifier(network_table *table, feature_map map) {
    map.side = 1;
    set_name(add_layer(table, map, 1, 1, HEED_CLASS_COUNT)->names[TIMM], "fc");
}

/* Any network */

void network_lay_out(const network_design *design, network_table *table) {
    const bool residual = design->family->residual;
    *table = (network_table){.design = design};
    feature_map map = {.side = INPUT_SIDE, .channels = RGB};
    for (size_t stage = 0; stage < STAGE_COUNT; stage++) {
        map.slot = STAGE_IN;
        map = (residual ? add_resnet_stage : add_vgg_stage)(table, stage, map);
        table->stage_start[stage + 1] = table->layer_count;
    }
    (residual ? add_resnet_classifier : add_vgg_classifier)(table, map);
}

array_shape network_map_shape(const network_table *table, size_t stage) {
    if (stage == 0)
        return SHAPE(INPUT_SIDE, INPUT_SIDE, RGB);
    const feature_map map = output_of(&table->layers[table->stage_start[stage] - 1]);
    return SHAPE(map.side, map.side, map.channels);
}

heed_status network_find_place(const network_table *table, const char *name, network_place *place,
                               heed_error *error) {
    const char *const *places = table->design->family->places;
    for (size_t stages = STAGE_COUNT; stages > 0; stages--)
        if (!name || strcmp(name, places[stages - 1]) == 0) {
            *place = (network_place){places[stages - 1], stages == STAGE_COUNT,
                                     network_map_shape(table, stages), stages};
            return HEED_OK;
        }
    return FAIL(error, HEED_BAD_ARGUMENT,
                "%s has no place '%s'; its places are %s, %s, %s, %s and %s", table->design->title,
                name, places[0], places[1], places[2], places[3], places[4]);
}
