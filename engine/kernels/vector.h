/* The widest float vector of the instruction set being compiled. */
#ifndef HEED_ENGINE_KERNELS_VECTOR_H
#define HEED_ENGINE_KERNELS_VECTOR_H

#include <stddef.h>
#include <stdint.h>

#ifdef __FAST_MATH__
#error "-ffast-math would remove the checks for NaN, and reorder sums"
#endif

#ifdef __aarch64__
#include <arm_neon.h>
#define VECTOR_REGISTER "w" /* an asm constraint */
#else
#include <immintrin.h>
#define VECTOR_REGISTER "v"
#endif

/* USUAL_TILE_ROWS is what BLIS's microkernel is expected to have; others work, more slowly.
 * EACH_QUAD(F) lists F(first lane) for each group of four lanes, to spell out shuffles.
 * BITS_BELOW(a, b) has bit i set if a[i] < b[i], and LARGER_OR_SECOND(a, b) is
 * a > b ? a : b. Vector extensions cannot express the one, and take two steps for the other. */
#if defined(__aarch64__)
#define ISA_NAME "neon"
#define LANES 4
#define REGISTERS 32
#define USUAL_TILE_ROWS 12
#define EACH_QUAD(F) F(0)
#define BITS_BELOW(a, b) vaddvq_u32(vcltq_f32((a), (b)) & (uint32x4_t){1, 2, 4, 8})
#define LARGER_OR_SECOND(a, b) vbslq_f32(vcgtq_f32((a), (b)), (a), (b))
#elif defined(__AVX512F__)
#define ISA_NAME "avx512"
#define LANES 16
#define REGISTERS 32
#define USUAL_TILE_ROWS 12
#define EACH_QUAD(F) F(0), F(4), F(8), F(12)
#define BITS_BELOW(a, b) _mm512_cmp_ps_mask((a), (b), _CMP_LT_OQ)
#define LARGER_OR_SECOND _mm512_max_ps
#elif defined(__AVX2__)
#define ISA_NAME "avx2"
#define LANES 8
#define REGISTERS 16
#define USUAL_TILE_ROWS 6
#define EACH_QUAD(F) F(0), F(4)
#define BITS_BELOW(a, b) _mm256_movemask_ps((floats)((a) < (b)))
#define LARGER_OR_SECOND _mm256_max_ps
#else
#define ISA_NAME "baseline"
#define LANES 4
#define REGISTERS 16
#define USUAL_TILE_ROWS 4
#define EACH_QUAD(F) F(0)
#define BITS_BELOW(a, b) _mm_movemask_ps((floats)((a) < (b)))
#define LARGER_OR_SECOND _mm_max_ps
#endif

typedef float floats __attribute__((vector_size(LANES * sizeof(float)), may_alias));
typedef int32_t integers __attribute__((vector_size(LANES * sizeof(int32_t)), may_alias));
typedef uint32_t naturals __attribute__((vector_size(LANES * sizeof(uint32_t))));

#define QUAD_LANES(q) (q), (q) + 1, (q) + 2, (q) + 3
#define LANE_NUMBERS ((naturals){EACH_QUAD(QUAD_LANES)})

/* Small arrays of vectors stay in registers only if the loops over them vanish. */
#define UNROLLED _Pragma("GCC unroll 16")
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Hides a vector's origin, so that the compiler neither loads it again nor drops it. */
#define IN_REGISTER(vector) __asm__ volatile("" : "+" VECTOR_REGISTER(vector))

ALWAYS_INLINE floats load(const float *aligned) {
    return *(const floats *)aligned;
}

ALWAYS_INLINE void store(float *aligned, floats value) {
    *(floats *)aligned = value;
}

/* `a` in the lanes where a comparison held, and `b` in the others. */
ALWAYS_INLINE floats choose(integers held, floats a, floats b) {
    return (floats)((held & (integers)a) | (~held & (integers)b));
}

/* A NaN in `a` comes through, so that overflow is not mistaken for a quiet unit. */
ALWAYS_INLINE floats maximum(floats a, floats b) {
    return LARGER_OR_SECOND(b, a);
}

ALWAYS_INLINE floats relu(floats value) {
    return maximum(value, (floats){0});
}

#endif
