#include "models/backbone/unpacked.h"

#include "engine/sched/jobs.h"

#include <math.h>
#include <string.h>

enum { MAX_IMAGES = 12 };

bool unpacked_forward_suits(const weights_file *weights, size_t images) {
    return !weights->keras && images <= MAX_IMAGES;
}

typedef struct {
    const weights_file *weights;
    const heed_runtime *runtime;
    kernel_set kernels;
    size_t images, room;    /* the floats in one image's largest map */
    float *maps[MAP_COUNT]; /* each (images, room) */
} unpacked_state;

static size_t largest_map(const network_table *table) {
    size_t largest = 0;
    for (size_t layer = 0; layer < table->stage_start[STAGE_COUNT]; layer++)
        largest = max_size(largest, convolution_output_size(table->layers[layer].shape));
    return largest;
}

/* The output becomes the input. */
static void move_on(unpacked_state *state) {
    float *out = state->maps[STAGE_OUT];
    state->maps[STAGE_OUT] = state->maps[STAGE_IN];
    state->maps[STAGE_IN] = out;
}

/* A worker's images lie together, from the start of the first one's room. */
static size_t worker_start(const unpacked_state *state, size_t worker) {
    return worker * state->images / worker_count(state->runtime, state->images);
}

/* Where an image's map of `size` floats lies. */
static float *map_of(const unpacked_state *state, map_slot slot, size_t image, size_t size) {
    size_t worker = 0;
    while (worker_start(state, worker + 1) <= image)
        worker++;
    const size_t first = worker_start(state, worker);
    return state->maps[slot] + first * state->room + (image - first) * size;
}

static heed_status convolve(unpacked_state *state, size_t index, heed_error *error) {
    SCOPED_ARENA(scratch);
    const layer_spec *spec = &state->weights->table.layers[index];
    const size_t room =
        round_up(convolution_scratch_size(&state->kernels, spec->shape), LINE_FLOATS);
    const size_t workers = worker_count(state->runtime, state->images);
    filter_bank filters;
    convolution layer = convolution_create(&scratch, &state->kernels, spec->shape);
    float *workspaces = arena_allocate(&scratch, workers, room * sizeof *workspaces);
    TRY(arena_check(&scratch, error));
    TRY(weights_read(&scratch, state->weights, index, team_size(state->runtime), &filters, error));

#pragma omp parallel num_threads(team_size(state->runtime))
    {
#pragma omp single
        convolution_load(&layer, &filters);
#pragma omp for
        for (size_t worker = 0; worker < workers; worker++) {
            const size_t first = worker_start(state, worker);
            stack_workspace buffers = {.scratch = workspaces + worker * room};
            for (map_slot slot = STAGE_IN; slot < MAP_COUNT; slot++)
                buffers.maps[slot] = state->maps[slot] + first * state->room;
            layer_forward(&state->kernels, spec, layer, &buffers,
                          worker_start(state, worker + 1) - first, NULL);
        }
    }
    return HEED_OK;
}

static void attend(unpacked_state *state, const float *gain) {
    const size_t count = shape_count(state->weights->place.shape);
    for (size_t image = 0; image < state->images; image++) {
        float *z = map_of(state, STAGE_IN, image, count);
        for (size_t i = 0; i < count; i++)
            z[i] *= gain[i];
    }
}

/* Leaves (images, inputs) for the dense layers: each channel's mean, or else the last map in
 * PyTorch's order of channel and then position. */
static void flatten(unpacked_state *state) {
    const network_table *table = &state->weights->table;
    const array_shape shape = network_map_shape(table, STAGE_COUNT);
    const size_t count = shape_count(shape), channels = shape.sizes[2];
    const size_t inputs = layer_fan_in(&table->layers[table->stage_start[STAGE_COUNT]]);
    const size_t kept = inputs / channels, merged = count / inputs; /* positions */
    for (size_t image = 0; image < state->images; image++) {
        const float *map = map_of(state, STAGE_IN, image, count);
        float *out = memset(state->maps[STAGE_OUT] + image * inputs, 0, inputs * sizeof *out);
        for (size_t i = 0; i < count; i++)
            out[i % channels * kept + i / channels / merged] += map[i] / (float)merged;
    }
    move_on(state);
}

/* A weight that is not finite spoils its sum, so the weights are checked only after such a sum. If
 * they are sound, the overflow passes on to the logits. */
static heed_status run_dense(unpacked_state *state, size_t index, heed_error *error) {
    const network_table *table = &state->weights->table;
    const float *in = state->maps[STAGE_IN];
    float *out = state->maps[STAGE_OUT];
    SCOPED_ARENA(scratch);
    filter_bank filters;
    TRY(weights_view(&scratch, state->weights, index, &filters, error));
    const size_t inputs = filters.output_stride, outputs = table->layers[index].shape.outputs;
    const float least = index + 1 < table->layer_count ? 0 : -INFINITY;
    bool finite = true;
#pragma omp parallel for num_threads(team_size(state->runtime)) reduction(&& : finite)
    for (size_t unit = 0; unit < outputs; unit++)
        for (size_t image = 0; image < state->images; image++) {
            const float sum =
                filters.bias[unit] + state->kernels.vector->dot(filters.weights + unit * inputs,
                                                                in + image * inputs, inputs);
            finite = finite && isfinite(sum);
            out[image * outputs + unit] = sum < least ? least : sum;
        }
    move_on(state);
    return finite ? HEED_OK : weights_read(&scratch, state->weights, index, 1, &filters, error);
}

heed_status unpacked_forward(const weights_file *weights, const input_pixels *pixels, size_t images,
                             const float *gain, const heed_runtime *runtime, float *logits,
                             heed_error *error) {
    SCOPED_ARENA(scratch);
    const network_table *table = &weights->table;
    unpacked_state state = {weights, runtime, .images = images, .room = largest_map(table)};
    for (map_slot slot = STAGE_IN; slot < MAP_COUNT; slot++)
        state.maps[slot] = arena_allocate(&scratch, images, state.room * sizeof(float));
    TRY(kernels_open(&scratch, runtime->isa, &state.kernels, error));
    const pixel_convention convention = convention_of(&weights->input);
    for (size_t image = 0; image < images; image++)
        normalise_pixels(&convention, &pixels[image],
                         map_of(&state, STAGE_IN, image, sizeof *pixels));

    size_t layer = 0;
    for (size_t stages = 1; stages <= STAGE_COUNT; stages++) {
        for (; layer < table->stage_start[stages]; layer++)
            TRY(convolve(&state, layer, error));
        move_on(&state);
        if (gain && stages == weights->place.stages)
            attend(&state, gain);
    }
    flatten(&state);
    for (; layer < table->layer_count; layer++)
        TRY(run_dense(&state, layer, error));
    memcpy(logits, state.maps[STAGE_IN], images * HEED_CLASS_COUNT * sizeof *logits);
    return HEED_OK;
}
