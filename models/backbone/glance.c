#include "models/backbone/glance.h"

#include "engine/jobs.h"

#include <math.h>
#include <string.h>

enum { MAX_IMAGES = 12 };

bool glance_suits(const weights_file *weights, size_t images) {
    return weights->naming != KERAS && images <= MAX_IMAGES;
}

typedef struct {
    const weights_file *weights;
    const heed_runtime *runtime;
    kernel_set kernels;
    size_t images;
    float *in, *out; /* (images, the layer's inputs or outputs); they swap after each layer */
} glance_state;

static heed_status convolve(glance_state *state, size_t index, heed_error *error) {
    SCOPED_ARENA(scratch);
    const convolution_shape shape = VGG16[index].shape;
    const size_t room = convolution_scratch_size(&state->kernels, shape);
    const size_t lanes = lane_count(state->runtime, state->images);
    filter_bank filters;
    convolution layer = convolution_create(&scratch, &state->kernels, shape);
    float *workspaces = ARENA_NEW(&scratch, float, lanes *room);
    TRY(arena_check(&scratch, error));
    TRY(weights_read(&scratch, state->weights, index, team_size(state->runtime), &filters, error));

#pragma omp parallel num_threads(team_size(state->runtime))
    {
#pragma omp single
        convolution_load(&layer, &filters);
#pragma omp for
        for (size_t lane = 0; lane < lanes; lane++) {
            const size_t first = lane * state->images / lanes,
                         end = (lane + 1) * state->images / lanes;
            convolution_run(&state->kernels, &layer,
                            state->in + first * shape.side * shape.side * shape.inputs, end - first,
                            state->out + first * convolution_output_size(shape),
                            workspaces + lane * room);
        }
    }
    return HEED_OK;
}

/* Applies the gain, and turns z from (position, channel) into PyTorch's (channel, position). */
static void attend(glance_state *state, const float *gain) {
    for (size_t start = 0; start < state->images * FEATURE_COUNT; start += FEATURE_COUNT)
        for (size_t i = 0; i < FEATURE_COUNT; i++)
            state->out[start + i % FEATURE_CHANNELS * FEATURE_POSITIONS + i / FEATURE_CHANNELS] =
                state->in[start + i] * (gain ? gain[i] : 1);
}

/* A weight that is not finite spoils its sum, so the sums are checked instead of the weights. */
static heed_status connect(glance_state *state, size_t index, heed_error *error) {
    filter_bank filters;
    TRY(weights_view(NULL, state->weights, index, &filters, error));
    const size_t inputs = filters.output_stride, outputs = VGG16[index].shape.outputs;
    const float floor = index + 1 < LAYER_COUNT ? 0 : -INFINITY;
    bool finite = true;
#pragma omp parallel for num_threads(team_size(state->runtime)) reduction(&& : finite)
    for (size_t unit = 0; unit < outputs; unit++)
        for (size_t image = 0; image < state->images; image++) {
            const float sum =
                filters.bias[unit] + state->kernels.vector->dot(filters.weights + unit * inputs,
                                                                state->in + image * inputs, inputs);
            finite = finite && isfinite(sum);
            state->out[image * outputs + unit] = fmaxf(sum, floor);
        }
    return finite ? HEED_OK : weights_refuse(state->weights, index, error);
}

static void swap_buffers(glance_state *state) {
    float *out = state->out;
    state->out = state->in;
    state->in = out;
}

heed_status glance(const weights_file *weights, const input_pixels *pixels, size_t images,
                   const float *gain, const heed_runtime *runtime, float *logits,
                   heed_error *error) {
    SCOPED_ARENA(scratch);
    const size_t largest = images * convolution_output_size(VGG16[0].shape);
    glance_state state = {weights, runtime, .images = images,
                          .in = ARENA_NEW(&scratch, float, largest),
                          .out = ARENA_NEW(&scratch, float, largest)};
    TRY(kernels_open(&scratch, runtime->isa, &state.kernels, error));
    const pixel_convention convention = convention_of(weights->naming);
    for (size_t image = 0; image < images; image++)
        normalise_pixels(&convention, &pixels[image], state.in + image * sizeof *pixels);

    for (size_t layer = 0; layer < LAYER_COUNT; layer++) {
        if (layer == TRUNK_LAYERS) {
            attend(&state, gain);
            swap_buffers(&state);
        }
        TRY((layer < TRUNK_LAYERS ? convolve : connect)(&state, layer, error));
        swap_buffers(&state);
    }
    memcpy(logits, state.in, images * HEED_CLASS_COUNT * sizeof *logits);
    return HEED_OK;
}
