/* The two kinds of 16-bit float, widened exactly. */
#ifndef HEED_IO_FORMATS_HALF_H
#define HEED_IO_FORMATS_HALF_H

#include <stdint.h>
#include <string.h>

static inline float float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* IEEE's binary16, whose exponent has 5 bits and a bias of 15. */
static inline float half_to_float(uint16_t half) {
    const uint32_t exponent = half >> 10 & 31, fraction = half & 1023;
    const uint32_t rebiased = exponent == 31 ? 255 : exponent + 127 - 15;
    const float magnitude = exponent == 0 ? (float)fraction * 0x1p-24f
                                          : float_from_bits(rebiased << 23 | fraction << 13);
    return half >> 15 ? -magnitude : magnitude;
}

static inline float bfloat_to_float(uint16_t half) {
    return float_from_bits((uint32_t)half << 16);
}

#endif
