/* Arithmetic on sizes and bits. */
#ifndef HEED_ENGINE_CORE_NUMBERS_H
#define HEED_ENGINE_CORE_NUMBERS_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* -1, 0 or 1, as qsort wants it. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* A float at any address, as in a mapped file whose header has an odd length. */
typedef float unaligned_float __attribute__((aligned(1)));

enum { CACHE_LINE = 64, LINE_FLOATS = CACHE_LINE / sizeof(float) };

static inline size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t divide_up(size_t size, size_t step) {
    return (size + step - 1) / step;
}

static inline size_t round_up(size_t size, size_t step) {
    return divide_up(size, step) * step;
}

/* Up to 64 bytes, each 0 or 1, as the bits of a word. */
static inline uint64_t pack_flags(const uint8_t *flags, size_t count) {
    uint64_t octets[8] = {0}, mask = 0;
    memcpy(octets, flags, count);
    for (size_t i = 0; i < COUNT_OF(octets); i++) /* the product's top byte gets a bit from each */
        mask |= octets[i] * 0x0102040810204080U >> 56 << 8 * i;
    return mask;
}

#endif
