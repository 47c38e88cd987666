/* Max pooling, and the bits by which a backward pass remembers where a gradient may pass. */
#ifndef HEED_ENGINE_KERNELS_RELU_MASK_H
#define HEED_ENGINE_KERNELS_RELU_MASK_H

#include "engine/kernels/table.h"
#include "engine/kernels/vector.h"

enum { MASK_VECTORS = WORD_BITS / LANES };

/* Raises largest (64) to values (64), and returns where that changed it. */
ALWAYS_INLINE uint64_t raise_word(floats largest[MASK_VECTORS], const float *values) {
    uint64_t raised = 0;
    UNROLLED
    for (size_t part = 0; part < MASK_VECTORS; part++) {
        const floats value = load(values + part * LANES);
        raised |= (uint64_t)BITS_BELOW(largest[part], value) << part * LANES;
        largest[part] = maximum(value, largest[part]);
    }
    return raised;
}

static void make_relu_mask(const float *values, size_t words, uint64_t *relu_mask) {
    for (size_t word = 0; word < words; word++)
        relu_mask[word] = raise_word((floats[MASK_VECTORS]){0}, values + word * WORD_BITS);
}

static void apply_relu_mask(const float *values, size_t words, const uint64_t *relu_mask,
                            float *out) {
    const naturals lane_bits = 1 << LANE_NUMBERS;
    for (size_t word = 0; word < words; word++) {
        const uint64_t mark = relu_mask[word];
        UNROLLED
        for (size_t lane = 0; lane < WORD_BITS; lane += LANES, values += LANES, out += LANES)
            store(out,
                  choose(((uint32_t)(mark >> lane) & lane_bits) != 0, load(values), (floats){0}));
    }
}

static void pool_window(const float *const *pixels, size_t count, size_t words, float *out,
                        uint64_t *relu_mask) {
    for (size_t word = 0; word < words; word++) {
        floats largest[MASK_VECTORS] = {0};
        for (size_t pixel = 0; pixel < count; pixel++) {
            const uint64_t raised = raise_word(largest, pixels[pixel] + word * WORD_BITS);
            if (!relu_mask)
                continue;
            relu_mask[pixel * words + word] = raised;
            for (size_t earlier = 0; earlier < pixel; earlier++)
                relu_mask[earlier * words + word] &= ~raised;
        }
        UNROLLED
        for (size_t part = 0; part < MASK_VECTORS; part++)
            store(out + word * WORD_BITS + part * LANES, largest[part]);
    }
}

#endif
