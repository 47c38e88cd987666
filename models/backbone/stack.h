/* Consecutive stages of a network, with their weights packed: the whole of a trunk, or what a head
 * has before its dense layers. Images go through in batches, each depth first. */
#ifndef HEED_MODELS_BACKBONE_STACK_H
#define HEED_MODELS_BACKBONE_STACK_H

#include "engine/sched/topology.h"
#include "models/backbone/weights.h"

enum { STACK_BATCH = 12 };

typedef struct {
    size_t first, end;
    bool reversible; /* gradients can pass back */
} stage_range;

/* Read-only once loaded, and shared by all threads. */
typedef struct {
    kernel_set kernels;
    const machine_topology *topology;
    network_table table;
    stage_range stages;
    convolution forward[MAX_LAYERS], backward[MAX_LAYERS];
    size_t relu_mask_start[MAX_LAYERS], relu_mask_words; /* for each image, in a reversible stack */
} stage_stack;

/* One thread's memory. */
typedef struct {
    float *stages[STAGE_COUNT + 1]; /* each stage's input, and then the last one's output */
    float *maps[MAP_COUNT];         /* within a stage */
    float *scratch;
} stack_workspace;

/* A batch on its way. To pass back, it keeps a bit for each unit in place of its value: whether
 * the ReLU was on, and the pooling chose it. */
typedef struct {
    const stage_stack *stack;
    const stack_workspace *workspace;
    size_t images;       /* at most STACK_BATCH */
    uint64_t *relu_mask; /* (STACK_BATCH · relu_mask_words), or NULL */
} stack_batch;

heed_status stack_load(arena *owner, const weights_file *weights, stage_range stages,
                       const heed_runtime *runtime, stage_stack *stack, heed_error *error);

/* Check the arena before use. */
stack_workspace stack_workspace_create(arena *owner, const stage_stack *stack);

/* For each image in order: fill its input, and advance it. Then the output holds them all. */
float *stack_input(stack_batch batch, size_t image);
void stack_advance(stack_batch batch, size_t image);
float *stack_output(stack_batch batch);

/* With the output replaced by its gradients, and for each image in order: returns its input's. */
const float *stack_backward(stack_batch batch, size_t image);

/* Runs one layer on the maps that its table names. `relu_mask` may be NULL. */
void layer_forward(const kernel_set *kernels, const layer_spec *spec, convolution layer,
                   const stack_workspace *buffers, size_t images, uint64_t *relu_mask);

#endif
