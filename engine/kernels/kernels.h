/* The kernels for one instruction set: heed's own, and BLIS's microkernel. */
#ifndef HEED_ENGINE_KERNELS_KERNELS_H
#define HEED_ENGINE_KERNELS_KERNELS_H

#include "engine/core/arena.h"
#include "engine/kernels/table.h"

#include <heed/runtime.h>

typedef struct {
    const kernel_table *vector;
    const char *blis_name;
    const struct microkernel *blis;
    /* The microkernel's tile, turned so that its vectors always run along a row. */
    size_t tile_rows, tile_columns;
} kernel_set;

/* Fails if this CPU lacks `isa`. */
heed_status kernels_open(arena *owner, heed_isa isa, kernel_set *kernels, heed_error *error);

/* One call of BLIS's microkernel: out (tile_rows, tile_columns) = leftᵀ × right, with left
 * (depth, tile_rows) and right (depth, tile_columns). `right` is aligned to a cache line, and
 * both are followed by PANEL_SLACK readable floats. */
void multiply_tile(const kernel_set *kernels, size_t depth, const float *left, const float *right,
                   float *out, size_t out_stride);

/* BLIS's kernels load a step past the end of their panels. */
enum { PANEL_SLACK = 64 };

#endif
