#include "engine/ops/pooling.h"

enum { MAX_WINDOW = 3 };

/* Lists where the pixels of a window start, in reading order. Padding repeats the edge. */
static void find_window(pooled_maps maps, size_t window, size_t pooled, size_t *starts) {
    const size_t half = maps.side / 2, pad = window - 2;
    const size_t image = pooled / (half * half), top = pooled / half % half * 2;
    const size_t left = pooled % half * 2;
    for (size_t y = top; y < top + window; y++)
        for (size_t x = left; x < left + window; x++)
            *starts++ = ((image * maps.side + max_size(y, pad) - pad) * maps.side +
                         max_size(x, pad) - pad) *
                        maps.channels;
}

static size_t pooled_pixels(pooled_maps maps) {
    return maps.images * maps.side * maps.side / 4;
}

void max_pool(const kernel_set *kernels, pooled_maps maps, size_t window, const float *in,
              float *out, uint64_t *relu_mask) {
    const size_t words = maps.channels / WORD_BITS, count = window * window;
    for (size_t pooled = 0; pooled < pooled_pixels(maps); pooled++) {
        size_t starts[MAX_WINDOW * MAX_WINDOW] = {0};
        const float *pixels[MAX_WINDOW * MAX_WINDOW];
        find_window(maps, window, pooled, starts);
        for (size_t i = 0; i < count; i++)
            pixels[i] = in + starts[i];
        kernels->vector->pool_window(pixels, count, words, out + pooled * maps.channels,
                                     relu_mask ? relu_mask + pooled * count * words : NULL);
    }
}

void max_unpool(const kernel_set *kernels, pooled_maps maps, const float *gradients,
                const uint64_t *relu_mask, float *out) {
    const size_t words = maps.channels / WORD_BITS;
    for (size_t pooled = 0; pooled < pooled_pixels(maps); pooled++, gradients += maps.channels) {
        size_t starts[2 * 2];
        find_window(maps, 2, pooled, starts);
        for (size_t i = 0; i < COUNT_OF(starts); i++, relu_mask += words)
            kernels->vector->apply_relu_mask(gradients, words, relu_mask, out + starts[i]);
    }
}
