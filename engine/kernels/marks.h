/* Max pooling, and the bits by which a backward pass remembers where a slope may pass. */
#ifndef HEED_ENGINE_KERNELS_MARKS_H
#define HEED_ENGINE_KERNELS_MARKS_H

#include "engine/kernels/table.h"
#include "engine/kernels/vector.h"

enum { MARK_VECTORS = WORD_BITS / LANES };

/* Raises largest (64) to values (64), and returns where that changed it. */
ALWAYS_INLINE uint64_t raise_word(floats largest[MARK_VECTORS], const float *values) {
    uint64_t raised = 0;
    UNROLLED
    for (size_t part = 0; part < MARK_VECTORS; part++) {
        const floats value = load(values + part * LANES);
        raised |= (uint64_t)BITS_BELOW(largest[part], value) << part * LANES;
        largest[part] = maximum(value, largest[part]);
    }
    return raised;
}

static void mark_positive(const float *values, size_t words, uint64_t *marks) {
    for (size_t word = 0; word < words; word++)
        marks[word] = raise_word((floats[MARK_VECTORS]){0}, values + word * WORD_BITS);
}

static void keep_marked(const float *values, size_t words, const uint64_t *marks, float *out) {
    const naturals lane_bits = 1 << LANE_NUMBERS;
    for (size_t word = 0; word < words; word++) {
        const uint64_t mark = marks[word];
        UNROLLED
        for (size_t lane = 0; lane < WORD_BITS; lane += LANES, values += LANES, out += LANES)
            store(out,
                  choose(((uint32_t)(mark >> lane) & lane_bits) != 0, load(values), (floats){0}));
    }
}

static void pool_window(const float *const *pixels, size_t count, size_t words, float *out,
                        uint64_t *marks) {
    for (size_t word = 0; word < words; word++) {
        floats largest[MARK_VECTORS] = {0};
        for (size_t pixel = 0; pixel < count; pixel++) {
            const uint64_t raised = raise_word(largest, pixels[pixel] + word * WORD_BITS);
            if (!marks)
                continue;
            marks[pixel * words + word] = raised;
            for (size_t earlier = 0; earlier < pixel; earlier++)
                marks[earlier * words + word] &= ~raised;
        }
        UNROLLED
        for (size_t part = 0; part < MARK_VECTORS; part++)
            store(out + word * WORD_BITS + part * LANES, largest[part]);
    }
}

#endif
