/* An output pixel reads a window of the padded input, a run of floats for each of its rows.
 *
 * A strided layer's reverse doubles the side. Its outputs fall into four phases, by whether their
 * row and column are odd, and each phase has a smaller window and its own share of the taps. */
#include "engine/ops/direct.h"

#include "engine/sched/jobs.h"

#include <string.h>

enum { MAX_FILTER_SIDE = 7, BLOCK_TILES = 100, PADDED_FLOATS = 1 << 21 };

/* A window along one axis: the taps that meet the pixels first, first + 1, … */
typedef struct {
    size_t first, count, taps[MAX_FILTER_SIDE];
} window_axis;

typedef struct {
    size_t top, left; /* of the first output */
    window_axis down, across;
    size_t first_row; /* of its weights */
} output_phase;

/* The distance between a phase's outputs. */
static size_t phase_step(convolution_shape shape) {
    return shape.reversed ? shape.stride : 1;
}

static window_axis find_axis(convolution_shape shape, size_t phase) {
    const size_t pad = shape.filter_side / 2;
    window_axis axis = {0};
    for (size_t pixel = 0; pixel < shape.filter_side; pixel++) {
        /* A tap before the first wraps round to a large number. */
        const size_t tap = shape.reversed ? phase + pad + shape.stride * (pad - pixel) : pixel;
        if (tap < shape.filter_side) {
            axis.first = pixel - axis.count;
            axis.taps[axis.count++] = tap;
        }
    }
    return axis;
}

static size_t find_phases(convolution_shape shape, output_phase phases[4]) {
    const size_t step = phase_step(shape);
    for (size_t i = 0, row = 0; i < step * step; i++) {
        phases[i] = (output_phase){i / step, i % step, find_axis(shape, i / step),
                                   find_axis(shape, i % step), row};
        row += phases[i].down.count * phases[i].across.count * shape.inputs;
    }
    return step * step;
}

/* Weights */

static void load_phase(convolution *layer, const filter_bank *filters, const output_phase *phase,
                       size_t panel) {
    panel_matrix part = layer->weights; /* one tap's rows of this panel */
    part.rows = layer->shape.inputs;
    part.data = panels_at(&layer->weights, phase->first_row, panel * part.width);
    for (size_t y = 0; y < phase->down.count; y++)
        for (size_t x = 0; x < phase->across.count; x++, part.data += part.rows * part.width) {
            const size_t tap =
                phase->down.taps[y] * layer->shape.filter_side + phase->across.taps[x];
            const strided_matrix source = {filters->weights + tap * filters->tap_stride +
                                               panel * part.width * filters->output_stride,
                                           filters->input_stride, filters->output_stride};
            panels_fill(&part, 0, source, NULL);
        }
}

void direct_load(convolution *layer, const filter_bank *filters) {
    output_phase phases[4];
    const size_t count = find_phases(layer->shape, phases);
    PARALLEL_FOR
    for (size_t panel = 0; panel < panels_count(&layer->weights); panel++)
        for (size_t i = 0; i < count; i++)
            load_phase(layer, filters, &phases[i], panel);
}

/* Padding */

static size_t padded_side(convolution_shape shape) {
    return convolution_input_side(shape) + shape.filter_side - 1;
}

static size_t padded_size(convolution_shape shape) {
    return padded_side(shape) * padded_side(shape) * shape.inputs;
}

size_t direct_scratch_size(convolution_shape shape) {
    return shape.filter_side > 1 ? max_size(padded_size(shape), PADDED_FLOATS) : 0;
}

void direct_pad(convolution_shape shape, const float *in, size_t images, float *out) {
    const size_t side = convolution_input_side(shape), row = side * shape.inputs;
    const size_t gap = (shape.filter_side - 1) * shape.inputs;
    const size_t corner = (padded_side(shape) + 1) * gap / 2; /* before an image, and after it */
    for (size_t image = 0; image < images; image++) {
        for (size_t y = 0; y < side; y++, in += row, out += row) {
            const size_t zeros = y == 0 ? corner : gap;
            out = (float *)memset(out, 0, zeros * sizeof *out) + zeros;
            memcpy(out, in, row * sizeof *out);
        }
        out = (float *)memset(out, 0, corner * sizeof *out) + corner;
    }
}

/* Products */

/* The next output of a phase. */
typedef struct {
    size_t image, y, x;
} pixel_cursor;

/* Lists `count` pixels, and fills their last tile by repeating the last. */
static void list_pixels(convolution_shape shape, const output_phase *phase, const float *padded,
                        pixel_cursor *at, size_t count, direct_pixels *tiles) {
    const size_t out_step = phase_step(shape), in_step = shape.stride / out_step;
    const size_t out_side = convolution_output_side(shape), in_side = padded_side(shape);
    const size_t across = out_side / out_step;
    size_t source = 0, target = 0;
    for (size_t i = 0; i < round_up(count, DIRECT_PIXELS); i++) {
        if (i < count) {
            source = (at->image * in_side + at->y * in_step + phase->down.first) * in_side +
                     at->x * in_step + phase->across.first;
            target = (at->image * out_side + at->y * out_step + phase->top) * out_side +
                     at->x * out_step + phase->left;
            if (++at->x == across)
                *at = at->y + 1 < across ? (pixel_cursor){at->image, at->y + 1, 0}
                                         : (pixel_cursor){at->image + 1, 0, 0};
        }
        tiles[i / DIRECT_PIXELS].sources[i % DIRECT_PIXELS] = padded + source * shape.inputs;
        tiles[i / DIRECT_PIXELS].targets[i % DIRECT_PIXELS] = target * shape.outputs;
    }
}

/* Makes the phase's first `total` pixels. A panel of weights stays in the cache while a block of
 * pixels passes over it. */
static void run_phase(const kernel_set *kernels, const convolution *layer,
                      const output_phase *phase, convolution_maps maps, size_t total) {
    const convolution_shape shape = layer->shape;
    const size_t block = BLOCK_TILES * DIRECT_PIXELS;
    direct_panel panel = {.runs = phase->down.count,
                          .run_length = phase->across.count * shape.inputs,
                          .run_stride = padded_side(shape) * shape.inputs,
                          .linear = shape.linear};
    pixel_cursor cursor = {0};
    for (size_t first = 0; first < total; first += block) {
        direct_pixels tiles[BLOCK_TILES];
        const size_t count = min_size(block, total - first);
        list_pixels(shape, phase, maps.in, &cursor, count, tiles);
        for (size_t column = 0; column < shape.outputs; column += layer->weights.width) {
            panel.weights = panels_at(&layer->weights, phase->first_row, column);
            panel.bias = layer->bias + column;
            panel.addend = maps.addend ? maps.addend + column : NULL;
            panel.out = maps.out + column;
            for (size_t tile = 0; tile * DIRECT_PIXELS < count; tile++)
                kernels->vector->direct_tile(&panel, &tiles[tile]);
        }
    }
}

void direct_run(const kernel_set *kernels, const convolution *layer, convolution_maps maps,
                float *scratch) {
    const convolution_shape shape = layer->shape;
    const bool padded = shape.filter_side > 1;
    const size_t step = padded ? direct_scratch_size(shape) / padded_size(shape) : maps.images;
    output_phase phases[4];
    const size_t count = find_phases(shape, phases);
    const size_t side = convolution_input_side(shape), in_size = side * side * shape.inputs;
    const size_t out_size = convolution_output_size(shape);
    for (size_t first = 0; first < maps.images; first += step) {
        convolution_maps part = {min_size(step, maps.images - first), maps.in + first * in_size,
                                 maps.out + first * out_size,
                                 maps.addend ? maps.addend + first * out_size : NULL};
        if (padded) {
            direct_pad(shape, part.in, part.images, scratch);
            part.in = scratch;
        }
        for (size_t i = 0; i < count; i++)
            run_phase(kernels, layer, &phases[i], part,
                      part.images * out_size / shape.outputs / count);
    }
}

void direct_run_row(const kernel_set *kernels, const convolution *layer, const float *padded,
                    size_t y, float *out) {
    const convolution_shape shape = layer->shape;
    const window_axis axis = find_axis(shape, 0);
    const convolution_maps row = {1, padded + y * padded_side(shape) * shape.inputs, out};
    run_phase(kernels, layer, &(output_phase){.down = axis, .across = axis}, row, shape.side);
}
