/* The widest float vector of the instruction set being compiled. */
#ifndef HEED_ENGINE_KERNELS_VECTOR_H
#define HEED_ENGINE_KERNELS_VECTOR_H

#include <stddef.h>
#include <stdint.h>

/* EACH_QUAD(F) lists F(first lane) for each group of four lanes, to spell out shuffles. */
#if defined(__AVX512F__)
#define ISA_NAME "avx512"
#define LANES 16
#define REGISTERS 32
#define EACH_QUAD(F) F(0), F(4), F(8), F(12)
#elif defined(__AVX2__)
#define ISA_NAME "avx2"
#define LANES 8
#define REGISTERS 16
#define EACH_QUAD(F) F(0), F(4)
#else
#define ISA_NAME "baseline"
#define LANES 4
#define REGISTERS 16
#define EACH_QUAD(F) F(0)
#endif

typedef float floats __attribute__((vector_size(LANES * sizeof(float)), may_alias));
typedef int32_t integers __attribute__((vector_size(LANES * sizeof(int32_t)), may_alias));

/* Small arrays of vectors stay in registers only if the loops over them vanish. */
#define UNROLLED _Pragma("GCC unroll 16")
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Hides a vector's origin, so that the compiler neither loads it again nor drops it. */
#define IN_REGISTER(vector) __asm__ volatile("" : "+v"(vector))

ALWAYS_INLINE floats load(const float *aligned) {
    return *(const floats *)aligned;
}

ALWAYS_INLINE void store(float *aligned, floats value) {
    *(floats *)aligned = value;
}

/* A NaN in `a` comes through, so that overflow is not mistaken for a quiet unit. */
ALWAYS_INLINE floats maximum(floats a, floats b) {
    const integers take_b = a < b;
    return (floats)((take_b & (integers)b) | (~take_b & (integers)a));
}

ALWAYS_INLINE floats relu(floats value) {
    return maximum(value, (floats){0});
}

#endif
