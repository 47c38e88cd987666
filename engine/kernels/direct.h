/* A tile of a direct convolution. It reads pixels where they lie and finishes its sums in
 * registers, where BLIS's microkernel would need a pass to pack before it and another after. */
#ifndef HEED_ENGINE_KERNELS_DIRECT_H
#define HEED_ENGINE_KERNELS_DIRECT_H

#include "engine/kernels/table.h"
#include "engine/kernels/vector.h"

enum { DIRECT_VECTORS = REGISTERS / 8, DIRECT_WIDTH = DIRECT_VECTORS * LANES };

typedef floats direct_sums[DIRECT_PIXELS][DIRECT_VECTORS];

#define EACH_SUM(pixel, part)                                                                      \
    UNROLLED                                                                                       \
    for (size_t pixel = 0; (pixel) < DIRECT_PIXELS; (pixel)++)                                     \
        UNROLLED                                                                                   \
    for (size_t part = 0; (part) < DIRECT_VECTORS; (part)++)

/* Every addend is read before any output is written, since a tile may repeat a pixel. */
ALWAYS_INLINE void finish_sums(direct_sums sums, const direct_panel *panel, const size_t *targets) {
    float *out = panel->out;
    EACH_SUM (pixel, part)
        sums[pixel][part] += load(panel->bias + part * LANES);
    if (panel->addend) {
        EACH_SUM (pixel, part)
            sums[pixel][part] += load(panel->addend + targets[pixel] + part * LANES);
    }
    if (!panel->linear) {
        EACH_SUM (pixel, part)
            sums[pixel][part] = relu(sums[pixel][part]);
    }
    EACH_SUM (pixel, part)
        store(out + targets[pixel] + part * LANES, sums[pixel][part]);
}

static void direct_tile(const direct_panel *panel, const direct_pixels *pixels) {
    direct_sums sums;
    EACH_SUM (pixel, part) {
        sums[pixel][part] = (floats){0};
        if (part * LANES % LINE_FLOATS == 0)
            __builtin_prefetch(panel->out + pixels->targets[pixel] + part * LANES, 1);
    }
    const float *weights = panel->weights;
    for (size_t run = 0; run < panel->runs; run++) {
        const size_t start = run * panel->run_stride;
        for (size_t i = start; i < start + panel->run_length; i++, weights += DIRECT_WIDTH)
            EACH_SUM (pixel, part)
                sums[pixel][part] += pixels->sources[pixel][i] * load(weights + part * LANES);
    }
    finish_sums(sums, panel, pixels->targets);
}

#endif
