#include "engine/ops/pooling.h"
#include "tests/support/support.h"

#include <math.h>

enum { IMAGES = 2, SIDE = 6, HALF = SIDE / 2, CHANNELS = 128 };
enum { COUNT = IMAGES * SIDE * SIDE * CHANNELS, POOLED = COUNT / 4 };

static const pooled_maps MAPS = {IMAGES, SIDE, CHANNELS};

/* Few levels, so that there are ties and windows of zeros. */
static float *coarse_values(void) {
    float *values = random_floats(COUNT, 1, 1);
    for (size_t i = 0; i < COUNT; i++)
        values[i] = values[i] > 0 ? ceilf(3 * values[i]) : 0;
    return values;
}

/* The first of a window's largest values. */
static size_t plain_winner(const float *values, size_t window, size_t pooled) {
    const size_t pixel = pooled / CHANNELS, pad = window - 2;
    size_t winner = COUNT;
    for (size_t tap = 0; tap < window * window; tap++) {
        const size_t y = pixel / HALF % HALF * 2 + tap / window - pad;
        const size_t x = pixel % HALF * 2 + tap % window - pad;
        const size_t at =
            ((pixel / HALF / HALF * SIDE + y) * SIDE + x) * CHANNELS + pooled % CHANNELS;
        if (y < SIDE && x < SIDE && (winner == COUNT || values[at] > values[winner]))
            winner = at;
    }
    return winner;
}

Test(pooling, takes_the_largest_of_each_window) {
    const float *values = coarse_values();
    kernel_set sets[HEED_ISA_AVX512];
    for (size_t set = every_kernel_set(sets); set-- > 0;)
        for (size_t window = 2; window <= 3; window++) {
            float *actual = NEW(float, POOLED), *expected = NEW(float, POOLED);
            max_pool(&sets[set], MAPS, window, values, actual, NULL);
            for (size_t i = 0; i < POOLED; i++)
                expected[i] = values[plain_winner(values, window, i)];
            cr_assert_arr_eq(actual, expected, POOLED * sizeof(float));
        }
}

Test(pooling, gradients_pass_back_only_where_a_unit_was_on_and_won) {
    const float *values = coarse_values(), *gradients = random_floats(COUNT, 1, 2);
    float *unpooled = NEW(float, COUNT), *gated = NEW(float, COUNT), *actual = NEW(float, COUNT);
    for (size_t i = 0; i < POOLED; i++) {
        const size_t winner = plain_winner(values, 2, i);
        unpooled[winner] = values[winner] > 0 ? gradients[i] : 0;
    }
    for (size_t i = 0; i < COUNT; i++)
        gated[i] = values[i] > 0 ? gradients[i] : 0;
    uint64_t *relu_mask = NEW(uint64_t, COUNT / WORD_BITS);
    kernel_set sets[HEED_ISA_AVX512];
    for (size_t set = every_kernel_set(sets); set-- > 0;) {
        max_pool(&sets[set], MAPS, 2, values, actual, relu_mask);
        max_unpool(&sets[set], MAPS, gradients, relu_mask, actual);
        cr_assert_arr_eq(actual, unpooled, COUNT * sizeof(float));
        sets[set].vector->make_relu_mask(values, COUNT / WORD_BITS, relu_mask);
        sets[set].vector->apply_relu_mask(gradients, COUNT / WORD_BITS, relu_mask, actual);
        cr_assert_arr_eq(actual, gated, COUNT * sizeof(float));
    }
}
