/* Each network as a table of layers: five stages of convolutions, and then the dense layers.
 *
 * A gain sits after one of the stages. The trunk is the stages up to that place, and gives the
 * features z; the head is everything after it. */
#ifndef HEED_MODELS_BACKBONE_NETWORK_H
#define HEED_MODELS_BACKBONE_NETWORK_H

#include "engine/ops/convolution.h"
#include "io/formats/shape.h"
#include "io/image/resize.h"

enum { STAGE_COUNT = 5, MAX_LAYERS = 54, MAX_DENSE_LAYERS = 3, LAYER_NAME_SIZE = 32 };

typedef enum { TIMM, TORCHVISION, KERAS, KERAS_3, NAMING_COUNT } weight_naming;

/* The buffers that a stage's layers read and write. In a backward pass, each holds the gradients of
 * what it held before. */
typedef enum { NO_MAP, STAGE_IN, STAGE_OUT, INNER_A, INNER_B, UNPOOLED, MAP_COUNT } map_slot;

/* out = pool(relu(convolution(in) + addend)). A dense layer is a filter as large as its input. */
typedef struct {
    convolution_shape shape;
    map_slot in, out, addend;
    map_slot gradient_addend; /* the gradients that reach `in` by another way */
    size_t pool_window;       /* of a max pooling that halves the side; 0 for none */
    bool paired;              /* makes a stage with the next, for convolution_run_pair */
    char names[NAMING_COUNT][LAYER_NAME_SIZE];
    char norm[LAYER_NAME_SIZE]; /* the batch normalisation that stands for a bias, or empty */
} layer_spec;

typedef struct {
    const char *places[STAGE_COUNT];
    /* How many images pass through each stage together. Early maps are large and their weights
     * small, so one image at a time stays in cache. Late maps have few tiles, and take more images
     * to make a pass over their weights worthwhile. Each count divides the next. */
    size_t stage_images[STAGE_COUNT];
    crop_rule crop;
    bool residual; /* then the dense layer reads each channel's mean */
} network_family;

typedef struct {
    const char *name, *title;
    const network_family *family;
    size_t blocks[STAGE_COUNT]; /* a VGG's convolutions, or a ResNet's residual blocks */
    bool bottlenecks;
    const char *telltale[NAMING_COUNT]; /* a layer that the networks listed after it lack */
} network_design;

#define NETWORKS_RUN "heed runs only the plain VGG16, VGG19, ResNet-18 and ResNet-50"

extern const network_design NETWORKS[];
extern const size_t NETWORK_COUNT;

typedef struct {
    const network_design *design;
    layer_spec layers[MAX_LAYERS];
    size_t stage_start[STAGE_COUNT + 1]; /* the last is the first dense layer */
    size_t layer_count;
} network_table;

/* Where a gain can sit. */
typedef struct {
    const char *name;  /* such as "pool4"; never NULL, and lives for ever */
    bool last;         /* the default */
    array_shape shape; /* of z: (side, side, channels) */
    size_t stages;     /* before it */
} network_place;

/* Recipes and origins leave out the default. */
static inline const char *place_as_recorded(network_place place) {
    return place.last ? NULL : place.name;
}

void network_lay_out(const network_design *design, network_table *table);

/* The shape of a stage's input; with STAGE_COUNT, of the last one's output. */
array_shape network_map_shape(const network_table *table, size_t stage);

/* `name` is NULL for the last. */
heed_status network_find_place(const network_table *table, const char *name, network_place *place,
                               heed_error *error);

/* How many weights each of the layer's outputs has. */
static inline size_t layer_fan_in(const layer_spec *layer) {
    return layer->shape.filter_side * layer->shape.filter_side * layer->shape.inputs;
}

#endif
