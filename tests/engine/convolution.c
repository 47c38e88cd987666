#include "engine/convolution.h"
#include "tests/support/support.h"

#include <math.h>

static double plain_sum(convolution_shape shape, const filter_bank *filters, const float *image,
                        size_t y, size_t x, size_t output) {
    double sum = filters->bias[output];
    for (size_t tap = 0; tap < FILTER_TAPS; tap++) {
        const size_t from_y = y + tap / 3 - 1, from_x = x + tap % 3 - 1;
        for (size_t input = 0; from_y < shape.side && from_x < shape.side && input < shape.inputs;
             input++)
            sum += (double)image[(from_y * shape.side + from_x) * shape.inputs + input] *
                   filters->weights[(output * shape.inputs + input) * FILTER_TAPS + tap];
    }
    return sum;
}

static float *plain_convolution(convolution_shape shape, const filter_bank *filters,
                                const float *in, size_t images) {
    const size_t window = shape.pooled ? 2 : 1, side = shape.side / window;
    float *out = NEW(float, images *convolution_output_size(shape)); /* zeros, which do the ReLU */
    for (size_t image = 0; image < images; image++, in += shape.side * shape.side * shape.inputs)
        for (size_t y = 0; y < shape.side; y++)
            for (size_t x = 0; x < shape.side; x++) {
                float *pixel =
                    out + ((image * side + y / window) * side + x / window) * shape.outputs;
                for (size_t output = 0; output < shape.outputs; output++)
                    pixel[output] =
                        fmaxf(pixel[output], (float)plain_sum(shape, filters, in, y, x, output));
            }
    return out;
}

static float *run_layer(const kernel_set *kernels, convolution_shape shape,
                        const filter_bank *filters, const float *in, size_t images) {
    convolution layer = convolution_create(test_arena, kernels, shape);
    convolution_load(&layer, filters);
    float *out = random_floats(images * convolution_output_size(shape), 1, 9); /* stale content */
    convolution_run(kernels, &layer, in, images, out,
                    NEW(float, convolution_scratch_size(kernels, shape)));
    return out;
}

static filter_bank random_filters(convolution_shape shape) {
    return (filter_bank){random_floats(shape.outputs * shape.inputs * FILTER_TAPS, 1, 1),
                         random_floats(shape.outputs, 1, 2), shape.inputs * FILTER_TAPS,
                         FILTER_TAPS, 1};
}

Test(convolution, matches_plain_loops_on_every_instruction_set) {
    /* Direct; one tile; pooling across tiles; more inputs than outputs, over several blocks. */
    const convolution_shape shapes[] = {
        {14, 3, 32, false}, {7, 16, 32, false}, {14, 32, 96, true}, {28, 48, 32, true}};
    enum { IMAGES = 3 };
    kernel_set sets[HEED_ISA_AVX512];
    const size_t set_count = every_kernel_set(sets);
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const convolution_shape shape = shapes[i];
        const filter_bank filters = random_filters(shape);
        const float *in = random_floats(IMAGES * shape.side * shape.side * shape.inputs, 1, 3);
        const float *expected = plain_convolution(shape, &filters, in, IMAGES);
        for (size_t set = 0; set < set_count; set++) {
            const float *actual = run_layer(&sets[set], shape, &filters, in, IMAGES);
            const double error =
                relative_error(actual, expected, IMAGES * convolution_output_size(shape));
            cr_assert(error < 3e-5, "%s, shape %zu: %g", sets[set].vector->name, i, error);
        }
    }
}

Test(convolution, a_pair_equals_its_layers_in_turn) {
    kernel_set sets[HEED_ISA_AVX512];
    for (size_t set = every_kernel_set(sets); set-- > 0;)
        for (size_t side = 14; side <= 112; side *= 2) {
            const convolution_shape shapes[] = {{side, 3, 32, false}, {side, 32, 32, true}};
            const float *image = random_floats(side * side * 3, 1, 3), *expected = image;
            convolution layers[2];
            for (size_t i = 0; i < 2; i++) {
                const filter_bank filters = random_filters(shapes[i]);
                expected = run_layer(&sets[set], shapes[i], &filters, expected, 1);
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
    const convolution_shape shape = {14, 16, 32, true};
    const size_t in_size = shape.side * shape.side * shape.inputs,
                 out_size = convolution_output_size(shape);
    const filter_bank filters = random_filters(shape);
    const float *in = random_floats(8 * in_size, 1, 3);
    kernel_set sets[HEED_ISA_AVX512];
    for (size_t set = every_kernel_set(sets); set-- > 0;)
        cr_assert_arr_eq(run_layer(&sets[set], shape, &filters, in, 8) + 7 * out_size,
                         run_layer(&sets[set], shape, &filters, in + 7 * in_size, 1),
                         out_size * sizeof(float));
}
