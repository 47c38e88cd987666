/* Kernels for stochastic binary units: their inputs, probabilities and draws. */
#ifndef HEED_ENGINE_KERNELS_LOGISTIC_H
#define HEED_ENGINE_KERNELS_LOGISTIC_H

#include "engine/kernels/table.h"
#include "engine/kernels/vector.h"

static void add_suppressed(const float *values, const float *terms, float factor, size_t count,
                           float *out) {
    for (size_t i = 0; i < count; i += LANES) {
        const floats term = load(terms + i);
        store(out + i, load(values + i) + choose(term < 0, factor * term, term));
    }
}

/* 2^x for |x| < 126, to a relative error of 3e-7. */
ALWAYS_INLINE floats power_of_two(floats x) {
    const float rounder = 0x1.8p23f; /* adding it leaves the nearest integer in the low bits */
    const floats shifted = x + rounder, f = x - (shifted - rounder);
    const floats power =
        1 + f * (0.69314697f +
                 f * (0.24022242f + f * (0.055507337f + f * (0.0096715129f + f * 0.0013264726f))));
    return (floats)((naturals)power + ((naturals)shifted << 23));
}

/* Saturates at 2⁻⁴⁰: too small ever to be drawn, and far from slow subnormal numbers. */
ALWAYS_INLINE floats logistic(floats x) {
    const floats limit = (floats){0} + 40, exponent = x * -1.44269504f;
    return 1 / (1 + power_of_two(maximum(choose(exponent > limit, limit, exponent), -limit)));
}

static void sigmoid(float *values, size_t count) {
    for (size_t i = 0; i < count; i += LANES)
        store(values + i, logistic(load(values + i)));
}

/* Uniform on (0, 1), from a keyed hash of the counter: Wellons's triple32, which takes a third of
 * the instructions that Philox would. Keys come from Philox. */
ALWAYS_INLINE floats uniform(naturals counter, const uint32_t key[2]) {
    naturals x = counter + key[0];
    x = (x ^ x >> 17) * 0xed5ad4bbU + key[1];
    x = (x ^ x >> 11) * 0xac4c1b51U;
    x = (x ^ x >> 15) * 0x31848babU;
    return __builtin_convertvector((integers)(x >> 8 | 1), floats) * 0x1p-24f;
}

static void sigmoid_draw(float *values, size_t rows, draw_source source, uint64_t *masks) {
    naturals counter = LANE_NUMBERS + source.first_row * WORD_BITS;
    for (size_t row = 0; row < rows; row++) {
        uint64_t mask = 0;
        UNROLLED
        for (size_t bit = 0; bit < WORD_BITS; bit += LANES, values += LANES, counter += LANES) {
            const floats probability = logistic(load(values));
            store(values, probability);
            mask |= (uint64_t)BITS_BELOW(uniform(counter, source.key), probability) << bit;
        }
        masks[row] = mask;
    }
}

#endif
