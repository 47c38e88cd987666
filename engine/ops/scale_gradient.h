/* The gradient of a layer's input scales, which is the diagonal of a product. With y = (x ⊙ a) × W,
 *
 *     ∂loss/∂a[k] = Σ over rows of x[row, k] · (∂loss/∂y × Wᵀ)[row, k]
 *                 = ⟨(xᵀ × ∂loss/∂y)[k], W[k]⟩.
 *
 * The second form does work only where x is not zero, and reads W as the forward pass packs it. */
#ifndef HEED_ENGINE_OPS_SCALE_GRADIENT_H
#define HEED_ENGINE_OPS_SCALE_GRADIENT_H

#include "engine/ops/sparse.h"

enum { RUN_COLUMNS = SPARSE_MAX_ROWS / 2 };

/* Two runs of RUN_COLUMNS columns of x, each starting at a multiple of 64. The more alike their
 * patterns, column for column, the fewer loads they need. */
typedef struct {
    size_t starts[2];
} column_runs;

/* Adds that gradient for the runs' columns. `gradients` is ∂loss/∂y, with SPARSE_MAX_ROWS rows. */
void add_scale_gradient(const kernel_set *kernels, const sparse_matrix *x,
                        const panel_matrix *gradients, const panel_matrix *weights,
                        column_runs runs, float *gradient);

#endif
