#include "engine/ops/convolution.h"
#include "engine/ops/pooling.h"
#include "tests/support/support.h"

#include <math.h>

enum { IMAGES = 3 };

static size_t input_size(convolution_shape shape) {
    return convolution_input_side(shape) * convolution_input_side(shape) * shape.inputs;
}

/* Joins one output pixel to its window: forward it adds to `sums`, and in reverse to `map`. */
static void join_window(convolution_shape shape, const filter_bank *filters, size_t pixel,
                        double *map, double *sums, bool reverse) {
    const size_t side = shape.side / shape.stride, window = shape.filter_side;
    for (size_t tap = 0; tap < window * window; tap++) {
        const size_t y = pixel / side % side * shape.stride + tap / window - window / 2;
        const size_t x = pixel % side * shape.stride + tap % window - window / 2;
        if (y >= shape.side || x >= shape.side)
            continue;
        double *at =
            map + ((pixel / (side * side) * shape.side + y) * shape.side + x) * shape.inputs;
        for (size_t output = 0; output < shape.outputs; output++)
            for (size_t input = 0; input < shape.inputs; input++) {
                const double weight =
                    filters->weights[(output * shape.inputs + input) * window * window + tap];
                if (reverse)
                    at[input] += weight * sums[output];
                else
                    sums[output] += weight * at[input];
            }
    }
}

static double *widened(const float *values, size_t count) {
    double *wide = NEW(double, count);
    for (size_t i = 0; values && i < count; i++)
        wide[i] = values[i];
    return wide;
}

/* Of the layer, or of its reverse; without pooling. */
static float *plain_convolution(convolution_shape shape, const filter_bank *filters,
                                convolution_maps maps, bool reverse) {
    const convolution_shape run = reverse ? convolution_reverse(shape) : shape;
    const size_t side = shape.side / shape.stride, count = IMAGES * convolution_output_size(run);
    double *in = widened(maps.in, IMAGES * input_size(run)), *out = widened(maps.addend, count);
    for (size_t pixel = 0; pixel < IMAGES * side * side; pixel++)
        join_window(shape, filters, pixel, reverse ? out : in,
                    (reverse ? in : out) + pixel * shape.outputs, reverse);
    float *result = NEW(float, count);
    for (size_t i = 0; i < count; i++) {
        const double sum = out[i] + (reverse ? 0 : filters->bias[i % shape.outputs]);
        result[i] = (float)(run.linear ? sum : fmax(sum, 0));
    }
    return result;
}

/* Any addend is added in place. */
static float *run_layer(const kernel_set *kernels, convolution_shape shape,
                        const filter_bank *filters, convolution_maps maps) {
    convolution layer = convolution_create(test_arena, kernels, shape);
    convolution_load(&layer, filters);
    const size_t count = maps.images * convolution_output_size(shape);
    const size_t room = convolution_scratch_size(kernels, shape);
    maps.out = random_floats(count, 1, 9); /* stale content */
    if (maps.addend)
        maps.addend = memcpy(maps.out, maps.addend, count * sizeof(float));
    float *scratch = NEW(float, room);
    memset(scratch, 0x3f, room * sizeof(float));
    convolution_run(kernels, &layer, maps, scratch);
    return maps.out;
}

static filter_bank random_filters(convolution_shape shape) {
    const size_t taps = shape.filter_side * shape.filter_side;
    return (filter_bank){random_floats(shape.outputs * shape.inputs * taps, 1, 1),
                         random_floats(shape.outputs, 1, 2), shape.inputs * taps, taps, 1};
}

static void check_layer(convolution_shape shape, bool reverse, bool added) {
    const convolution_shape run = reverse ? convolution_reverse(shape) : shape;
    const size_t count = IMAGES * convolution_output_size(run);
    const filter_bank filters = random_filters(shape);
    const convolution_maps maps = {IMAGES, random_floats(IMAGES * input_size(run), 1, 3),
                                   .addend = added ? random_floats(count, 1, 4) : NULL};
    const float *expected = plain_convolution(shape, &filters, maps, reverse);
    kernel_set sets[HEED_ISA_AVX512];
    for (size_t set = every_kernel_set(sets); set-- > 0;) {
        const double error =
            relative_error(run_layer(&sets[set], run, &filters, maps), expected, count);
        cr_expect(error < 3e-5, "%s, side %zu, filter %zu, stride %zu, reverse %d: %g",
                  sets[set].vector->name, shape.side, shape.filter_side, shape.stride, reverse,
                  error);
    }
}

Test(convolution, matches_plain_loops_on_every_instruction_set) {
    const convolution_shape shapes[] = {{14, 3, 64, 3, 1},  {30, 3, 64, 7, 2},
                                        {7, 16, 64, 3, 1},  {28, 80, 64, 3, 1},
                                        {7, 64, 128, 1, 1}, {14, 32, 128, 3, 1, .linear = true}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        check_layer(shapes[i], false, i % 2 == 0 && i > 0);
}

Test(convolution, strided_layers_and_reverses_match_plain_loops) {
    const convolution_shape shapes[] = {
        {14, 64, 128, 3, 1},
        {14, 128, 64, 3, 2},
        {6, 64, 64, 5, 2}, /* whose reverse's phases start at different pixels */
        {14, 64, 128, 1, 2, .linear = true},
        {7, 128, 64, 1, 1}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        check_layer(shapes[i], false, false);
        check_layer(shapes[i], true, false);
        check_layer(shapes[i], true, true);
    }
}

Test(convolution, pools_as_max_pool_does) {
    convolution_shape shape = {28, 32, 64, 3, 1};
    const filter_bank filters = random_filters(shape);
    const convolution_maps maps = {IMAGES, random_floats(IMAGES * input_size(shape), 1, 3)};
    const size_t count = IMAGES * convolution_output_size(shape) / 4;
    kernel_set sets[HEED_ISA_AVX512];
    for (size_t set = every_kernel_set(sets); set-- > 0;) {
        float *expected = NEW(float, count);
        shape.pooled = false;
        max_pool(&sets[set], (pooled_maps){IMAGES, shape.side, shape.outputs}, 2,
                 run_layer(&sets[set], shape, &filters, maps), expected, NULL);
        shape.pooled = true;
        cr_assert_arr_eq(run_layer(&sets[set], shape, &filters, maps), expected,
                         count * sizeof(float));
    }
}

Test(convolution, a_pair_equals_its_layers_in_turn) {
    kernel_set sets[HEED_ISA_AVX512];
    for (size_t set = every_kernel_set(sets); set-- > 0;)
        for (size_t side = 14; side <= 112; side *= 2) {
            const convolution_shape shapes[] = {{side, 3, 64, 3, 1},
                                                {side, 64, 64, 3, 1, .pooled = true}};
            const float *image = random_floats(side * side * 3, 1, 3), *expected = image;
            convolution layers[2];
            for (size_t i = 0; i < 2; i++) {
                const filter_bank filters = random_filters(shapes[i]);
                expected =
                    run_layer(&sets[set], shapes[i], &filters, (convolution_maps){1, expected});
                layers[i] = convolution_create(test_arena, &sets[set], shapes[i]);
                convolution_load(&layers[i], &filters);
            }
            const size_t size = convolution_output_size(shapes[1]);
            float *actual = NEW(float, size);
            convolution_run_pair(
                &sets[set], &layers[0], &layers[1], image, actual,
                NEW(float, convolution_pair_scratch_size(&sets[set], shapes[0], shapes[1])));
            cr_assert_arr_eq(actual, expected, size * sizeof(float));
        }
}

Test(convolution, an_image_does_not_depend_on_its_batch) {
    const convolution_shape shapes[] = {{14, 16, 64, 3, 1, .pooled = true}, {14, 16, 64, 3, 2}};
    kernel_set sets[HEED_ISA_AVX512];
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const convolution_shape shape = shapes[i];
        const size_t out_size = convolution_output_size(shape);
        const filter_bank filters = random_filters(shape);
        const float *in = random_floats(8 * input_size(shape), 1, 3);
        const convolution_maps all = {8, in}, last = {1, in + 7 * input_size(shape)};
        for (size_t set = every_kernel_set(sets); set-- > 0;)
            cr_assert_arr_eq(run_layer(&sets[set], shape, &filters, all) + 7 * out_size,
                             run_layer(&sets[set], shape, &filters, last),
                             out_size * sizeof(float));
    }
}
