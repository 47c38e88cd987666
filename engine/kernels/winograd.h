/* Winograd's input, filter and output transforms, on vectors of channels.
 *
 * Points come in pairs ±p, so each line splits into an even and an odd part that both share.
 * Every coefficient folds to a constant once the loops are unrolled.
 *
 * A tile's points and pixels lie in more places than a hardware prefetcher follows, and mostly
 * outside the L2 cache. So each transform fetches them itself, even those that it only stores. */
#ifndef HEED_ENGINE_KERNELS_WINOGRAD_H
#define HEED_ENGINE_KERNELS_WINOGRAD_H

#include "engine/kernels/rows.h"
#include "engine/kernels/table.h"
#include "engine/kernels/vector.h"
#include "engine/ops/prefetch.h"

enum {
    PART_LINES = USUAL_TILE_ROWS * LANES / LINE_FLOATS, /* of a panel, for a vector of channels */
    POOLED_SIDE = TILE_SIDE / 2 + 1, /* the windows that a line of a tile touches */
    CHANNELS_AHEAD = 2 * LINE_FLOATS,
};

ALWAYS_INLINE float point_power(size_t pair, size_t exponent) {
    float power = 1;
    UNROLLED
    for (size_t i = 0; i < exponent; i++)
        power *= WINOGRAD_POINTS[pair];
    return power;
}

/* The coefficients of ∏ (y − p²) over all pairs but `omitted`, the lowest power first. */
ALWAYS_INLINE void pair_polynomial(size_t omitted, float coefficients[POINT_PAIRS + 1]) {
    UNROLLED
    for (size_t i = 0; i <= POINT_PAIRS; i++)
        coefficients[i] = i == 0 ? 1 : 0;
    UNROLLED
    for (size_t pair = 0; pair < POINT_PAIRS; pair++) {
        if (pair == omitted)
            continue;
        UNROLLED
        for (size_t i = POINT_PAIRS; i > 0; i--)
            coefficients[i] = coefficients[i - 1] - point_power(pair, 2) * coefficients[i];
        coefficients[0] *= -point_power(pair, 2);
    }
}

/* Σ coefficients[i] · line[2i], for a polynomial whose leading coefficient is 1. */
ALWAYS_INLINE floats weigh_alternate(const floats *line, const float *coefficients, size_t degree) {
    floats sum = line[2 * degree];
    UNROLLED
    for (size_t i = 0; i < degree; i++)
        sum += coefficients[i] * line[2 * i];
    return sum;
}

/* points = Bᵀ · line. The row of Bᵀ for a point holds the coefficients of the polynomial that
 * vanishes at all the other finite points. `points` advances by `stride` floats. */
ALWAYS_INLINE void input_line(const floats line[PATCH_SIDE], float *points, size_t stride) {
    float coefficients[POINT_PAIRS + 1];
    UNROLLED
    for (size_t pair = 0; pair < POINT_PAIRS; pair++) {
        pair_polynomial(pair, coefficients);
        const floats even = weigh_alternate(line, coefficients, POINT_PAIRS - 1);
        const floats odd = weigh_alternate(line + 1, coefficients, POINT_PAIRS - 1);
        store(points + 2 * pair * stride, odd + WINOGRAD_POINTS[pair] * even);
        store(points + (2 * pair + 1) * stride, odd - WINOGRAD_POINTS[pair] * even);
    }
    pair_polynomial(POINT_PAIRS, coefficients);
    store(points + (PATCH_SIDE - 1) * stride, weigh_alternate(line, coefficients, POINT_PAIRS));
}

/* line = Aᵀ · points, where column p of Aᵀ holds the powers of p. */
ALWAYS_INLINE void output_line(const float *points, size_t stride, floats line[TILE_SIDE]) {
    floats parts[2][POINT_PAIRS]; /* for even powers, and for odd ones */
    UNROLLED
    for (size_t pair = 0; pair < POINT_PAIRS; pair++) {
        const floats plus = load(points + 2 * pair * stride);
        const floats minus = load(points + (2 * pair + 1) * stride);
        parts[0][pair] = plus + minus;
        parts[1][pair] = plus - minus;
    }
    UNROLLED
    for (size_t power = 0; power < TILE_SIDE; power++) {
        line[power] = point_power(0, power) * parts[power % 2][0];
        UNROLLED
        for (size_t pair = 1; pair < POINT_PAIRS; pair++)
            line[power] += point_power(pair, power) * parts[power % 2][pair];
    }
    line[TILE_SIDE - 1] += load(points + (PATCH_SIDE - 1) * stride);
}

/* The points are transposed into the microkernel's panels while they are still in the L1 cache. */
static void winograd_input(const float *const *pixels, size_t tiles, size_t channels, float *panels,
                           size_t stride, const float *later) {
    prefetcher ahead = prefetch_over(later, tiles * TILE_PIXELS * LANES, PATCH_POINTS);
    for (size_t channel = 0; channel < channels; channel += LANES) {
        floats across[PATCH_SIDE][MAX_TILE_ROWS * PATCH_SIDE + 1]; /* (x transformed, tile · y) */
        for (size_t row = 0; row < tiles * PATCH_SIDE; row++) {
            floats line[PATCH_SIDE];
            UNROLLED
            for (size_t x = 0; x < PATCH_SIDE; x++)
                line[x] = load(pixels[row * PATCH_SIDE + x] + channel);
            input_line(line, (float *)&across[0][row], COUNT_OF(across[0]) * LANES);
        }
        for (size_t x = 0; x < PATCH_SIDE; x++) {
            floats points[PATCH_SIDE][MAX_TILE_ROWS]; /* (y transformed, tile) */
            for (size_t tile = 0; tile < tiles; tile++)
                input_line(across[x] + tile * PATCH_SIDE, (float *)&points[0][tile],
                           COUNT_OF(points[0]) * LANES);
            float *out = panels + x * stride + channel * tiles;
            const float *next =
                x + 1 < PATCH_SIDE ? out + stride : panels + (channel + LANES) * tiles;
            for (size_t y = 0; y < PATCH_SIDE; y++) {
                prefetch_lines(INTO_L1, next + y * PATCH_SIDE * stride, PART_LINES, LINE_FLOATS);
                prefetch_step(&ahead);
                transpose_rows((const float *)points[y], LANES, tiles, LANES,
                               out + y * PATCH_SIDE * stride);
            }
        }
    }
}

/* G's row for −p is its row for p with the even taps negated, so the two share their products. */
static void winograd_filters(const float *taps, size_t count, const float *factors,
                             float *filters) {
    const float kept[] = {factors[0], factors[1], factors[2]}; /* which the stores cannot alias */
    for (size_t i = 0; i < count; i += LANES) {
        floats terms[COUNT_OF(kept)];
        UNROLLED
        for (size_t tap = 0; tap < COUNT_OF(kept); tap++) {
            terms[tap] = kept[tap] * load(taps + tap * count + i);
            IN_REGISTER(terms[tap]);
        }
        store(filters + i, terms[0] + terms[1] + terms[2]);
        store(filters + count + i, terms[1] - terms[0] - terms[2]);
    }
}

/* Tiles have an odd side, so a 2×2 window can span two of them. Its top left pixel always comes
 * first and sets the pooled value; the others raise it. */
ALWAYS_INLINE void pool_line(const floats line[TILE_SIDE], float *out, size_t channels,
                             bool odd_left, bool odd_row) {
    UNROLLED
    for (size_t window = 0; window < POOLED_SIDE; window++, out += channels) {
        const bool continued = odd_left && window == 0;
        const size_t first = continued ? 0 : 2 * window - odd_left;
        const size_t last = continued || first + 1 == TILE_SIDE ? first : first + 1;
        const floats largest = maximum(line[first], line[last]);
        store(out, odd_row || continued ? maximum(largest, load(out)) : largest);
    }
}

ALWAYS_INLINE void finish_line(floats line[TILE_SIDE], floats bias, const tile_target *target,
                               size_t y, size_t channel, size_t channels) {
    const size_t start = (y * target->side + target->left) * channels + channel;
    const floats floor = (floats){0} + (target->linear ? -__builtin_inff() : 0);
    UNROLLED
    for (size_t x = 0; x < TILE_SIDE; x++)
        line[x] += bias;
    if (target->addend) {
        UNROLLED
        for (size_t x = 0; x < TILE_SIDE; x++)
            line[x] += load(target->addend + start + x * channels);
    }
    UNROLLED
    for (size_t x = 0; x < TILE_SIDE; x++)
        line[x] = maximum(line[x], floor);
}

ALWAYS_INLINE void place_line(const floats line[TILE_SIDE], const tile_target *target, size_t y,
                              size_t channel, size_t channels) {
    if (!target->pooled) {
        float *out = target->image + (y * target->side + target->left) * channels + channel;
        const size_t to_next_tile = channel + CHANNELS_AHEAD < channels ? 0 : TILE_SIDE - 1;
        prefetch_lines(INTO_L1, out + CHANNELS_AHEAD + to_next_tile * channels, TILE_SIDE,
                       channels);
        UNROLLED
        for (size_t x = 0; x < TILE_SIDE; x++)
            store(out + x * channels, line[x]);
        return;
    }
    const size_t pixel = y / 2 * (target->side / 2) + target->left / 2;
    float *out = target->image + pixel * channels + channel;
    const float *next_tile = out + POOLED_SIDE * channels;
    prefetch_lines(INTO_L1, next_tile, POOLED_SIDE, channels);
    if (target->left % 2) /* two calls, so that each has constant indices */
        pool_line(line, out, channels, true, y % 2);
    else
        pool_line(line, out, channels, false, y % 2);
}

static void winograd_output(const float *points, size_t stride, const float *bias, size_t channels,
                            const tile_target *target) {
    const tile_target place = *target; /* a copy, which the stores cannot alias */
    for (size_t channel = 0; channel < channels; channel += LANES) {
        floats down[PATCH_SIDE][TILE_SIDE]; /* (x transformed, y) */
        for (size_t x = 0; x < PATCH_SIDE; x++) {
            const float *column = points + x * stride + channel;
            prefetch_lines(INTO_L1, column + CHANNELS_AHEAD, PATCH_SIDE, PATCH_SIDE * stride);
            output_line(column, PATCH_SIDE * stride, down[x]);
        }
        const floats offset = load(bias + channel);
        for (size_t y = 0; y < TILE_SIDE; y++) {
            floats line[TILE_SIDE];
            output_line((const float *)&down[0][y], (size_t)TILE_SIDE * LANES, line);
            finish_line(line, offset, &place, place.top + y, channel, channels);
            place_line(line, &place, place.top + y, channel, channels);
        }
    }
}

#endif
