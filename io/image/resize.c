/* Pillow's arithmetic is followed exactly: weights in fixed point, the horizontal pass first, and
 * 8 bits between the passes. A resize in floats moves VGG16's features by about a percent. */
#include "io/image/resize.h"

#include "engine/core/numbers.h"

#include <math.h>

enum { WEIGHT_BITS = 22, HALF = 1 << (WEIGHT_BITS - 1), ROW = INPUT_SIDE * RGB };

/* More than this is given back after use, so that rare huge photos do not hold every thread's. */
enum { KEPT_SCRATCH_BYTES = 16 << 20 };

const char *const heed_resize_names[] = {"crop", "squash", NULL};

heed_status resize_check(heed_resize mode, heed_error *error) {
    if (mode != HEED_RESIZE_CROP && mode != HEED_RESIZE_SQUASH)
        return FAIL(error, HEED_BAD_ARGUMENT, "resize must be crop or squash");
    return HEED_OK;
}

/* How each of the 224 kept pixels along one axis draws on the source. */
typedef struct {
    size_t first[INPUT_SIDE], count[INPUT_SIDE];
    int32_t *weights; /* (INPUT_SIDE, reach) */
    size_t reach;
} axis_filter;

/* How far a filter extends each way, in pixels of the coarser image. */
static const size_t SUPPORT[] = {[FILTER_BILINEAR] = 1, [FILTER_BICUBIC] = 2};

static size_t filter_reach(resize_filter kind, size_t source, size_t resized) {
    return 2 * SUPPORT[kind] * divide_up(source, resized) + 1;
}

/* A triangle, or Keys's cubic with a = −½. */
static double weigh(resize_filter kind, size_t pixel, double centre, double stretch) {
    const double x = fabs(((double)pixel - centre + 0.5) * (1 / stretch));
    if (kind == FILTER_BILINEAR)
        return fmax(0, 1 - x);
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}

/* An antialiased filter, for the central pixels only. */
static void plan_axis(axis_filter *filter, resize_filter kind, size_t source, size_t resized) {
    const double scale = (double)source / (double)resized, stretch = fmax(scale, 1);
    const double radius = (double)SUPPORT[kind] * stretch;
    const double margin = nearbyint((double)(resized - INPUT_SIDE) / 2); /* half to even */
    for (size_t i = 0; i < INPUT_SIDE; i++) {
        const double centre = (margin + (double)i + 0.5) * scale;
        const size_t first = (size_t)fmax(centre - radius + 0.5, 0);
        const size_t end = min_size((size_t)(centre + radius + 0.5), source);
        double total = 0;
        for (size_t pixel = first; pixel < end; pixel++)
            total += weigh(kind, pixel, centre, stretch);
        for (size_t pixel = first; pixel < end; pixel++)
            filter->weights[i * filter->reach + pixel - first] =
                (int32_t)lround(weigh(kind, pixel, centre, stretch) / total * (1 << WEIGHT_BITS));
        filter->first[i] = first;
        filter->count[i] = end - first;
    }
}

static uint8_t to_byte(int32_t sum) {
    const int32_t level = sum < 0 ? 0 : sum >> WEIGHT_BITS;
    return (uint8_t)(level > UINT8_MAX ? UINT8_MAX : level);
}

static void filter_across(const axis_filter *filter, const uint8_t *source, ptrdiff_t step,
                          uint8_t *restrict out) {
    for (size_t x = 0; x < INPUT_SIDE; x++) {
        const int32_t *weights = filter->weights + x * filter->reach;
        int32_t red = HALF, green = HALF, blue = HALF;
        for (size_t tap = 0; tap < filter->count[x]; tap++) {
            const uint8_t *pixel = source + (ptrdiff_t)(filter->first[x] + tap) * step;
            red += weights[tap] * pixel[0];
            green += weights[tap] * pixel[1];
            blue += weights[tap] * pixel[2];
        }
        *out++ = to_byte(red);
        *out++ = to_byte(green);
        *out++ = to_byte(blue);
    }
}

/* rows (count, ROW) → out (ROW). */
static void filter_down(const int32_t *weights, size_t count, const uint8_t *rows,
                        uint8_t *restrict out) {
    int32_t sums[ROW] = {0};
    for (size_t tap = 0; tap < count; tap++)
        for (size_t i = 0; i < ROW; i++)
            sums[i] += weights[tap] * rows[tap * ROW + i];
    for (size_t i = 0; i < ROW; i++)
        out[i] = to_byte(sums[i] + HALF);
}

static heed_status resize_crop(rgb_image image, crop_rule rule, buffer *scratch, input_pixels *out,
                               heed_error *error) {
    const size_t shortest = min_size(image.width, image.height);
    const size_t width = rule.short_side * image.width / shortest;
    const size_t height = rule.short_side * image.height / shortest;
    axis_filter across = {.reach = filter_reach(rule.filter, image.width, width)};
    axis_filter down = {.reach = filter_reach(rule.filter, image.height, height)};
    const size_t weight_count = INPUT_SIDE * (across.reach + down.reach);
    const size_t most_rows = shortest + down.reach;
    TRY(buffer_reserve(scratch, weight_count * sizeof(int32_t) + most_rows * ROW, error));
    across.weights = scratch->data;
    down.weights = across.weights + INPUT_SIDE * across.reach;
    uint8_t *rows = (uint8_t *)(across.weights + weight_count);
    plan_axis(&across, rule.filter, image.width, width);
    plan_axis(&down, rule.filter, image.height, height);

    const size_t top = down.first[0];
    const size_t bottom = down.first[INPUT_SIDE - 1] + down.count[INPUT_SIDE - 1];
    for (size_t y = top; y < bottom; y++)
        filter_across(&across, image.origin + (ptrdiff_t)y * image.y_step, image.x_step,
                      rows + (y - top) * ROW);
    for (size_t y = 0; y < INPUT_SIDE; y++)
        filter_down(down.weights + y * down.reach, down.count[y],
                    rows + (down.first[y] - top) * ROW, (uint8_t *)out->at[y]);
    return HEED_OK;
}

/* Pillow steps by repeated addition, and its rounding decides ties. */
static void plan_nearest(size_t source, ptrdiff_t step, ptrdiff_t offsets[INPUT_SIDE]) {
    const double scale = (double)source / INPUT_SIDE;
    double position = scale / 2;
    for (size_t i = 0; i < INPUT_SIDE; i++, position += scale)
        offsets[i] = (ptrdiff_t)position * step;
}

static void resize_squash(rgb_image image, input_pixels *out) {
    ptrdiff_t across[INPUT_SIDE], down[INPUT_SIDE];
    plan_nearest(image.width, image.x_step, across);
    plan_nearest(image.height, image.y_step, down);
    for (size_t y = 0; y < INPUT_SIDE; y++)
        for (size_t x = 0; x < INPUT_SIDE; x++)
            for (ptrdiff_t channel = 0; channel < RGB; channel++)
                out->at[y][x][channel] = image.origin[down[y] + across[x] + channel];
}

heed_status image_resize(rgb_image image, resize_rule rule, buffer *scratch, input_pixels *out,
                         heed_error *error) {
    if (rule.mode == HEED_RESIZE_CROP)
        return resize_crop(image, rule.crop, scratch, out, error);
    resize_squash(image, out);
    return HEED_OK;
}

heed_status image_prepare(byte_span file, resize_rule rule, image_scratch *scratch,
                          input_pixels *out, heed_error *error) {
    rgb_image image;
    TRY(image_decode(file, &scratch->decoded, &image, error));
    TRY(image_resize(image, rule, &scratch->resampling, out, error));
    if (scratch->decoded.capacity > KEPT_SCRATCH_BYTES)
        image_scratch_release(scratch);
    return HEED_OK;
}

void image_scratch_release(image_scratch *scratch) {
    buffer_release(&scratch->decoded);
    buffer_release(&scratch->resampling);
}
