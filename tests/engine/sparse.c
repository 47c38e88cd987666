#include "engine/ops/scale_gradient.h"
#include "tests/support/support.h"

enum { DEPTH = 3 * 56 * 64 / 2, COLUMNS = 300, WORDS = DEPTH / WORD_BITS };

static sparse_vector *pack_rows(const float *dense, size_t rows) {
    sparse_vector *vectors = NEW(sparse_vector, rows);
    for (size_t row = 0; row < rows; row++) {
        uint64_t *masks = NEW(uint64_t, WORDS);
        float *values = NEW(float, DEPTH);
        sparse_pack(dense + row * DEPTH, WORDS, masks, values);
        vectors[row] = (sparse_vector){masks, values};
    }
    return vectors;
}

static float *plain_product(const float *in, const float *scales, const float *weights,
                            const float *bias, size_t rows) {
    float *out = NEW(float, (rows * COLUMNS));
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < COLUMNS; column++) {
            double sum = bias[column];
            for (size_t k = 0; k < DEPTH; k++)
                sum += (double)in[row * DEPTH + k] * scales[k] * weights[column * DEPTH + k];
            out[row * COLUMNS + column] = (float)sum;
        }
    return out;
}

static float *kernel_product(const kernel_set *kernels, const sparse_matrix *in,
                             const float *weights, const float *bias) {
    /* Packing the transpose and turning it over tests both ways to fill panels. */
    const size_t width = kernels->vector->sparse_width;
    panel_matrix turned = panels_create(test_arena, COLUMNS, DEPTH, width);
    panel_matrix packed = panels_create(test_arena, DEPTH, COLUMNS, width);
    for (size_t panel = 0; panel < panels_count(&turned); panel++)
        panels_fill(&turned, panel, (strided_matrix){weights, DEPTH, 1}, NULL);
    for (size_t panel = 0; panel < panels_count(&packed); panel++)
        panels_fill_transposed(&packed, panel, &turned);

    float *out = NEW(float, (in->rows * COLUMNS));
    dense_strip *strip = NEW(dense_strip, 1);
    for (size_t left = 0; left < COLUMNS; left += STRIP_COLUMNS) {
        sparse_multiply(kernels, in, &packed, bias, left / STRIP_COLUMNS, strip);
        for (size_t row = 0; row < in->rows; row++)
            memcpy(out + row * COLUMNS + left, strip->at[row],
                   min_size(STRIP_COLUMNS, COLUMNS - left) * sizeof(float));
    }
    return out;
}

Test(sparse, product_matches_plain_loops_on_every_instruction_set) {
    const struct {
        size_t rows;
        double density;
    } cases[] = {{1, 0.2}, {37, 1}, {5, 0}, {SPARSE_MAX_ROWS, 0.15}};
    const float *weights = random_floats((size_t)COLUMNS * DEPTH, 1, 1);
    const float *bias = random_floats(COLUMNS, 1, 2), *scales = random_floats(DEPTH, 0.8, 3);
    kernel_set sets[HEED_ISA_AVX512];
    const size_t set_count = every_kernel_set(sets);
    sparse_matrix in = sparse_create(test_arena, DEPTH);

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const size_t rows = cases[i].rows;
        const float *dense = random_floats(rows * DEPTH, cases[i].density, 4);
        const float *expected = plain_product(dense, scales, weights, bias, rows);
        sparse_gather(&in, pack_rows(dense, rows), rows, &scales, false, &(heed_runtime){0});
        for (size_t set = 0; set < set_count; set++) {
            const float *actual = kernel_product(&sets[set], &in, weights, bias);
            cr_assert(relative_error(actual, expected, rows * COLUMNS) < 5e-6, "%s, case %zu",
                      sets[set].vector->name, i);
        }
    }
}

Test(sparse, twin_rows_equal_single_ones_bit_for_bit) {
    enum { COUNT = 21 };
    const float *weights = random_floats((size_t)COLUMNS * DEPTH, 1, 1),
                *bias = random_floats(COLUMNS, 1, 2);
    const float *scales[] = {random_floats(DEPTH, 0.7, 3), random_floats(DEPTH, 0.7, 4)};
    const sparse_vector *vectors = pack_rows(random_floats(COUNT * DEPTH, 0.2, 5), COUNT);
    sparse_matrix in = sparse_create(test_arena, DEPTH);
    kernel_set sets[HEED_ISA_AVX512];
    for (size_t set = every_kernel_set(sets); set-- > 0;) {
        sparse_gather(&in, vectors, COUNT, scales, true, &(heed_runtime){0});
        const float *twins = kernel_product(&sets[set], &in, weights, bias);
        for (size_t copy = 0; copy < 2; copy++) {
            sparse_gather(&in, vectors, COUNT, &scales[copy], false, &(heed_runtime){0});
            const float *single = kernel_product(&sets[set], &in, weights, bias);
            for (size_t row = 0; row < COUNT; row++)
                cr_assert_arr_eq(twins + (2 * row + copy) * COLUMNS, single + row * COLUMNS,
                                 COLUMNS * sizeof(float));
        }
    }
}

static panel_matrix pack_dense(const kernel_set *kernels, const float *dense, size_t rows) {
    panel_matrix packed = panels_create(test_arena, rows, COLUMNS, kernels->vector->sparse_width);
    for (size_t panel = 0; panel < panels_count(&packed); panel++)
        panels_fill(&packed, panel, (strided_matrix){dense, COLUMNS, 1}, NULL);
    return packed;
}

Test(sparse, scale_gradient_matches_plain_loops_on_every_instruction_set) {
    const column_runs runs = {{640, 64}};
    const float *weights = random_floats((size_t)DEPTH * COLUMNS, 1, 1);
    const float *gradients = random_floats(SPARSE_MAX_ROWS * COLUMNS, 1, 2);
    sparse_matrix x = sparse_create(test_arena, DEPTH);
    kernel_set sets[HEED_ISA_AVX512];
    for (size_t rows = 1; rows <= SPARSE_MAX_ROWS; rows += 85) {
        const float *dense = random_floats(rows * DEPTH, rows == SPARSE_MAX_ROWS ? 1 : 0.3, 3);
        sparse_gather(&x, pack_rows(dense, rows), rows, (const float *[]){NULL}, false,
                      &(heed_runtime){0});
        float *expected = NEW(float, DEPTH);
        for (size_t i = 0; i < 2 * RUN_COLUMNS; i++) {
            const size_t k = runs.starts[i / RUN_COLUMNS] + i % RUN_COLUMNS;
            double sum = 0;
            for (size_t cell = 0; cell < rows * COLUMNS; cell++)
                sum += (double)dense[cell / COLUMNS * DEPTH + k] * gradients[cell] *
                       weights[k * COLUMNS + cell % COLUMNS];
            expected[k] = (float)sum;
        }
        for (size_t set = every_kernel_set(sets); set-- > 0;) {
            const panel_matrix packed_gradients =
                pack_dense(&sets[set], gradients, SPARSE_MAX_ROWS);
            const panel_matrix packed_weights = pack_dense(&sets[set], weights, DEPTH);
            float *actual = NEW(float, DEPTH);
            add_scale_gradient(&sets[set], &x, &packed_gradients, &packed_weights, runs, actual);
            cr_assert(relative_error(actual, expected, DEPTH) < 5e-6, "%zu rows", rows);
        }
    }
}

Test(kernels, dot_matches_a_plain_sum_at_any_alignment) {
    const float *a = random_floats(DEPTH, 1, 6), *b = random_floats(DEPTH, 1, 7);
    const unaligned_float *shifted =
        memcpy(NEW(char, DEPTH * sizeof *a + 2) + 2, a, DEPTH * sizeof *a);
    double expected = 0;
    for (size_t i = 0; i < DEPTH; i++)
        expected += (double)a[i] * b[i];
    kernel_set sets[HEED_ISA_AVX512];
    for (size_t set = every_kernel_set(sets); set-- > 0;)
        cr_assert_float_eq(sets[set].vector->dot(shifted, b, DEPTH), expected, 1e-4);
}

Test(sparse, packing_loses_nothing) {
    float *dense = random_floats(DEPTH, 0.15, 5), *restored = NEW(float, DEPTH);
    dense[0] = 1e-45f;
    dense[DEPTH - 1] = -3e38f;
    sparse_unpack(*pack_rows(dense, 1), WORDS, restored);
    cr_assert_arr_eq(restored, dense, DEPTH * sizeof(float));
}
