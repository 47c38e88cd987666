#include "engine/ops/binary.h"
#include "tests/support/support.h"

#include <math.h>

enum { ROWS = 70, WORDS = 5, COLUMNS = WORDS * WORD_BITS };

static uint8_t *random_bytes(size_t count, double density, uint64_t seed) {
    const float *values = random_floats(count, density, seed);
    uint8_t *bytes = NEW(uint8_t, count);
    for (size_t i = 0; i < count; i++)
        bytes[i] = values[i] != 0;
    return bytes;
}

static index_lists *list(const kernel_set *kernels, const bit_matrix *bits) {
    index_lists *lists = NEW(index_lists, 1);
    *lists = lists_create(test_arena, bits->rows, bits->words);
    lists_fill(kernels, lists, bits);
    return lists;
}

static bit_matrix pack(const uint8_t *bytes, size_t columns) {
    const bit_matrix bits = bits_create(test_arena, ROWS, words_for(columns));
    bits_pack(&bits, bytes, columns);
    return bits;
}

Test(binary, banded_product_equals_plain_loops_bit_for_bit) {
    static const double DENSITIES[] = {0, 0.12, 1};
    const band weights = {random_floats(3 * (size_t)BLOCK_FLOATS, 1, 1), 1, 4};
    float *bias = random_floats(WORD_BITS, 1, 2), *out = NEW(float, ((size_t)ROWS * WORD_BITS));
    kernel_set sets[HEED_ISA_AVX512];
    for (size_t set = every_kernel_set(sets); set-- > 0;)
        for (size_t i = 0; i < COUNT_OF(DENSITIES); i++) {
            const uint8_t *in = random_bytes((size_t)ROWS * COLUMNS, DENSITIES[i], 3);
            const bit_matrix bits = pack(in, COLUMNS);
            sets[set].vector->binary_multiply(list(&sets[set], &bits), weights,
                                              (word_rows){bias, 0}, (word_rows){out, WORD_BITS});
            for (size_t at = 0; at < (size_t)ROWS * WORD_BITS; at++) {
                float sum = bias[at % WORD_BITS];
                for (size_t k = weights.first * WORD_BITS; k < weights.end * WORD_BITS; k++)
                    if (in[at / WORD_BITS * COLUMNS + k])
                        sum += band_row(weights, k)[at % WORD_BITS];
                cr_assert_eq(out[at], sum, "%s, element %zu", sets[set].vector->name, at);
            }
        }
}

Test(binary, an_update_adds_the_changes_for_few_rows_and_for_many) {
    const band weights = {random_floats(WORDS * (size_t)BLOCK_FLOATS, 1, 1), 0, WORDS};
    const uint8_t *in = random_bytes((size_t)ROWS * COLUMNS, 0.2, 2);
    const bit_matrix before = pack(random_bytes((size_t)ROWS * COLUMNS, 0.2, 3), COLUMNS);
    const bit_matrix after = pack(in, COLUMNS);
    float *expected = NEW(float, ((size_t)ROWS * WORD_BITS));
    for (size_t at = 0; at < (size_t)ROWS * WORD_BITS; at++)
        for (size_t k = 0; k < COLUMNS; k++)
            if (in[at / WORD_BITS * COLUMNS + k])
                expected[at] += band_row(weights, k)[at % WORD_BITS];

    kernel_set sets[HEED_ISA_AVX512];
    for (size_t set = every_kernel_set(sets); set-- > 0;)
        for (size_t rows = 1; rows <= ROWS; rows += ROWS - 1) {
            change_log log = changes_create(test_arena, ROWS, WORDS);
            float *products = NEW(float, (rows * WORD_BITS));
            const bit_matrix states[] = {bits_slice(&before, 0, rows), bits_slice(&after, 0, rows)};
            for (size_t step = 0; step < COUNT_OF(states); step++) {
                changes_note(&sets[set], &log, &states[step]);
                sets[set].vector->binary_update(&log.lists, weights, products);
            }
            cr_assert(relative_error(products, expected, rows * WORD_BITS) < 5e-6, "%zu rows",
                      rows);
        }
}

static coactivity side_of(const kernel_set *kernels, const uint8_t *inputs, const float *outputs) {
    const bit_matrix bits = pack(inputs, WORD_BITS);
    bit_matrix turned = bits_create(test_arena, WORD_BITS, words_for(ROWS));
    bits_transpose_word(&bits, 0, &turned);
    return (coactivity){list(kernels, &turned), outputs};
}

Test(binary, a_block_is_transposed_on_every_instruction_set) {
    const float *block = random_floats(BLOCK_FLOATS, 1, 1);
    kernel_set sets[HEED_ISA_AVX512];
    for (size_t set = every_kernel_set(sets); set-- > 0;) {
        float *out = NEW(float, BLOCK_FLOATS);
        sets[set].vector->transpose_block(block, out);
        for (size_t at = 0; at < BLOCK_FLOATS; at++)
            cr_assert_eq(out[at], block[at % WORD_BITS * WORD_BITS + at / WORD_BITS]);
    }
}

Test(binary, contrastive_step_matches_plain_loops) {
    enum { SIZE = ROWS * WORD_BITS };
    const learning_rule rule = {0.1f, 0.5f, 0.01f, 0.02f};
    const uint8_t *inputs[] = {random_bytes(SIZE, 0.2, 1), random_bytes(SIZE, 0.3, 2)};
    const float *outputs[] = {random_floats(SIZE, 1, 3), random_floats(SIZE, 1, 4)};
    const bit_matrix links = pack(random_bytes(SIZE, 0.7, 5), WORD_BITS);
    float *weights = random_floats(BLOCK_FLOATS, 1, 6), *steps = random_floats(BLOCK_FLOATS, 1, 7);
    for (size_t at = 0; at < BLOCK_FLOATS; at++) {
        const size_t input = at / WORD_BITS, output = at % WORD_BITS;
        float gradient = 0;
        for (size_t row = 0; row < SIZE; row += WORD_BITS)
            gradient += (float)inputs[0][row + input] * outputs[0][row + output] -
                        (float)inputs[1][row + input] * outputs[1][row + output];
        steps[at] = rule.momentum * steps[at] + rule.rate * gradient - rule.decay * weights[at] -
                    copysignf(rule.lasso, weights[at]);
        steps[at] = bits_get(&links, input, output) ? steps[at] : 0;
        weights[at] += steps[at];
    }
    kernel_set sets[HEED_ISA_AVX512];
    for (size_t set = every_kernel_set(sets); set-- > 0;) {
        const weight_block block = {random_floats(BLOCK_FLOATS, 1, 6),
                                    random_floats(BLOCK_FLOATS, 1, 7), links.masks,
                                    NEW(float, BLOCK_FLOATS)};
        sets[set].vector->contrastive_step(side_of(&sets[set], inputs[0], outputs[0]),
                                           side_of(&sets[set], inputs[1], outputs[1]), rule, block);
        cr_assert(relative_error(block.weights, weights, BLOCK_FLOATS) < 1e-6);
        cr_assert(relative_error(block.velocities, steps, BLOCK_FLOATS) < 1e-6);
    }
}

Test(binary, suppression_and_sigmoid_match_the_c_library) {
    enum { COUNT = 4096 };
    float *terms = random_floats(COUNT, 1, 1);
    for (size_t i = 0; i < COUNT; i++)
        terms[i] *= 12;
    terms[0] = -1e30f, terms[1] = 1e30f;
    kernel_set sets[HEED_ISA_AVX512];
    for (size_t set = every_kernel_set(sets); set-- > 0;) {
        float *values = NEW(float, COUNT);
        sets[set].vector->add_suppressed(values, terms, 2, COUNT, values);
        sets[set].vector->sigmoid(values, COUNT);
        for (size_t i = 0; i < COUNT; i++) {
            const double expected = 1 / (1 + exp(-(terms[i] < 0 ? 2.0 : 1.0) * terms[i]));
            cr_assert(fabs(values[i] - expected) < 3e-6 * expected + 1e-12, "at %g", terms[i]);
        }
    }
}

static uint64_t *draw(const kernel_set *kernels, float input, size_t rows, draw_source source) {
    float *values = NEW(float, (WORD_BITS * rows));
    uint64_t *masks = NEW(uint64_t, rows);
    for (size_t i = 0; i < rows * WORD_BITS; i++)
        values[i] = input;
    kernels->vector->sigmoid_draw(values, rows, source, masks);
    return masks;
}

/* Of the places where both masks are on. */
static void assert_share(const uint64_t *a, const uint64_t *b, int shift, size_t rows, double p) {
    const double count = (double)rows * (WORD_BITS - shift);
    double on = 0;
    for (size_t row = 0; row < rows; row++)
        on += __builtin_popcountll(a[row] & b[row] >> shift);
    cr_assert(fabs(on - count * p) < 5 * sqrt(count * p), "%g of %g, for %g", on, count, p);
}

Test(binary, draws_have_their_probability_and_are_independent) {
    enum { MANY = 20000 };
    kernel_set sets[HEED_ISA_AVX512];
    for (size_t set = every_kernel_set(sets); set-- > 0;)
        for (int input = -6; input <= 2; input += 4) {
            const double p = 1 / (1 + exp(-input));
            const uint64_t *masks = draw(&sets[set], (float)input, MANY + 1, (draw_source){{1, 2}});
            const uint64_t *other = draw(&sets[set], (float)input, MANY, (draw_source){{1, 3}});
            const uint64_t *later = draw(&sets[set], (float)input, 3, (draw_source){{1, 2}, 77});
            assert_share(masks, masks, 0, MANY, p);
            assert_share(masks, masks, 1, MANY, p * p);
            assert_share(masks, masks + 1, 0, MANY, p * p);
            assert_share(masks, other, 0, MANY, p * p);
            cr_assert_arr_eq(later, masks + 77, 3 * sizeof *masks);
        }
}
