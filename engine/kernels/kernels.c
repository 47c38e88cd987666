/* BLIS picks its kernel by CPU model, and gives unknown ones its slowest. So heed links BLIS
 * statically and fills a context of its own from the CPU's features. This also keeps BLIS's
 * global state unused, and lets one process run several instruction sets. */
#include "engine/kernels/kernels.h"

#include "engine/core/arguments.h"

#include <blis.h>

#ifndef BLIS_VA_END /* before 1.0, which has no macro for its version */
#define gemm_ukr_ft sgemm_ukr_ft
#define bli_cntx_get_ukr_dt bli_cntx_get_l3_nat_ukr_dt
#define bli_cntx_ukr_prefers_rows_dt bli_cntx_l3_nat_ukr_prefers_rows_dt
#endif

struct microkernel {
    cntx_t context;
    gemm_ukr_ft multiply;
    bool stores_rows; /* otherwise it stores columns, and is given the transposed product */
};

typedef struct {
    const kernel_table *vector;
    const char *blis_name;
    void (*fill_context)(cntx_t *);
} isa_level;

#ifdef __aarch64__

/* Every AArch64 CPU has NEON, and this context's kernel needs no more. */
static const isa_level LEVELS[] = {
    [HEED_ISA_BASELINE] = {&kernels_baseline, "armv8a", bli_cntx_init_cortexa57},
};

static heed_isa best_isa(void) {
    return HEED_ISA_BASELINE;
}

#else

static const isa_level LEVELS[] = {
    [HEED_ISA_BASELINE] = {&kernels_baseline, "generic", bli_cntx_init_generic},
    [HEED_ISA_AVX2] = {&kernels_avx2, "haswell", bli_cntx_init_haswell},
    [HEED_ISA_AVX512] = {&kernels_avx512, "skx", bli_cntx_init_skx},
};

/* The features are those that packaging/flags enables for each level. Haswell, which lacks
 * its prefetch for writing, ignores that instruction. */
static heed_isa best_isa(void) {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2"))
        return HEED_ISA_BASELINE;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512vl") ||
        !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512bw"))
        return HEED_ISA_AVX2;
    return HEED_ISA_AVX512;
}

#endif

static void release_context(void *context) {
#if BLIS_VERSION_MAJOR >= 2
    bli_cntx_free(context);
#else
    (void)context;
#endif
}

heed_status kernels_open(arena *owner, heed_isa isa, kernel_set *kernels, heed_error *error) {
    TRY(enum_check("heed_isa", isa, HEED_ISA_AVX512, error));
    const heed_isa best = best_isa();
    if (isa > best)
        return FAIL(error, HEED_BAD_ARGUMENT, "this CPU runs no kernels above %s",
                    LEVELS[best].vector->name);
    const isa_level *level = &LEVELS[isa == HEED_ISA_BEST ? best : isa];

    struct microkernel *blis = ARENA_NEW(owner, struct microkernel, 1);
    TRY(arena_check(owner, error));
    cntx_t *context = &blis->context;
    level->fill_context(context);
    TRY(arena_adopt(owner, context, release_context, error));
    blis->multiply = (gemm_ukr_ft)bli_cntx_get_ukr_dt(BLIS_FLOAT, BLIS_GEMM_UKR, context);
    blis->stores_rows = bli_cntx_ukr_prefers_rows_dt(BLIS_FLOAT, BLIS_GEMM_UKR, context);

    const size_t mr = (size_t)bli_cntx_get_blksz_def_dt(BLIS_FLOAT, BLIS_MR, context);
    const size_t nr = (size_t)bli_cntx_get_blksz_def_dt(BLIS_FLOAT, BLIS_NR, context);
    *kernels = (kernel_set){.vector = level->vector,
                            .blis_name = level->blis_name,
                            .blis = blis,
                            .tile_rows = blis->stores_rows ? mr : nr,
                            .tile_columns = blis->stores_rows ? nr : mr};
    return HEED_OK;
}

void multiply_tile(const kernel_set *kernels, size_t depth, const float *left, const float *right,
                   float *out, size_t out_stride) {
    const struct microkernel *blis = kernels->blis;
    cntx_t *context = (cntx_t *)&blis->context; /* BLIS 0.9 declares no const, but only reads */
    const dim_t rows = (dim_t)kernels->tile_rows, columns = (dim_t)kernels->tile_columns;
    auxinfo_t hints = {.a_next = (float *)left, .b_next = (float *)right};
    float one = 1, zero = 0;
    if (blis->stores_rows)
        blis->multiply(rows, columns, (dim_t)depth, &one, (float *)left, (float *)right, &zero, out,
                       (inc_t)out_stride, 1, &hints, context);
    else
        blis->multiply(columns, rows, (dim_t)depth, &one, (float *)right, (float *)left, &zero, out,
                       1, (inc_t)out_stride, &hints, context);
}

heed_status heed_describe_kernels(heed_isa isa, heed_kernel_info *info, heed_error *error) {
    SCOPED_ARENA(scratch);
    kernel_set kernels;
    TRY(kernels_open(&scratch, isa, &kernels, error));
    *info = (heed_kernel_info){kernels.vector->name, kernels.blis_name, kernels.tile_rows,
                               kernels.tile_columns};
    return HEED_OK;
}
