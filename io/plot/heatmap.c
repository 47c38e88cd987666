#include "io/plot/heatmap.h"

#include "io/plot/html.h"

#include <math.h>
#include <spng.h>
#include <stdlib.h>

enum { STEPS = 16 }; /* of colour, on each side of the centre */

/* From ColorBrewer's RdBu. */
static const uint8_t BLUE[] = {33, 102, 172}, WHITE[] = {247, 247, 247}, RED[] = {178, 24, 43};

static struct spng_plte make_palette(void) {
    struct spng_plte palette = {.n_entries = 2 * STEPS + 1};
    for (int step = -STEPS; step <= STEPS; step++) {
        const uint8_t *end = step < 0 ? BLUE : RED;
        uint8_t rgb[3];
        for (size_t i = 0; i < sizeof rgb; i++)
            rgb[i] = (uint8_t)(WHITE[i] + (end[i] - WHITE[i]) * abs(step) / STEPS);
        palette.entries[STEPS + step] = (struct spng_plte_entry){rgb[0], rgb[1], rgb[2]};
    }
    return palette;
}

static void release_encoder(void *encoder) {
    spng_ctx_free(encoder);
}

static heed_status encode(arena *owner, heatmap map, const uint8_t *levels, byte_span *png,
                          heed_error *error) {
    spng_ctx *encoder = spng_ctx_new(SPNG_CTX_ENCODER);
    TRY(arena_adopt(owner, encoder, release_encoder, error));
    struct spng_ihdr header = {(uint32_t)map.columns, (uint32_t)map.rows, .bit_depth = 8,
                               .color_type = SPNG_COLOR_TYPE_INDEXED};
    struct spng_plte palette = make_palette();
    if (spng_set_option(encoder, SPNG_ENCODE_TO_BUFFER, 1) || spng_set_ihdr(encoder, &header) ||
        spng_set_plte(encoder, &palette) ||
        spng_encode_image(encoder, levels, map.rows * map.columns, SPNG_FMT_PNG,
                          SPNG_ENCODE_FINALIZE))
        return FAIL_MEMORY(error);
    void *bytes = spng_get_png_buffer(encoder, &png->size, &(int){0});
    png->data = bytes;
    return arena_adopt(owner, bytes, free, error);
}

static void write_scale(FILE *page, double centre, double reach) {
    const int digits = (int)fmax(0, 1 - floor(log10(reach)));
    fputs("<div class=\"scale\" style=\"border-image-source:linear-gradient(90deg", page);
    for (const uint8_t *const *rgb = (const uint8_t *[]){BLUE, WHITE, RED, NULL}; *rgb; rgb++)
        fprintf(page, ",#%02x%02x%02x", (*rgb)[0], (*rgb)[1], (*rgb)[2]);
    fprintf(page, ")\"><span>%.*f</span><span>%g</span><span>%.*f</span></div>", digits,
            centre - reach, centre, digits, centre + reach);
}

heed_status heatmap_write(FILE *page, heatmap map, heed_error *error) {
    SCOPED_ARENA(scratch);
    const size_t count = map.rows * map.columns;
    uint8_t *levels = ARENA_NEW(&scratch, uint8_t, count);
    TRY(arena_check(&scratch, error));
    double reach = 1e-4;
    for (size_t i = 0; i < count; i++)
        reach = fmax(reach, fabs(map.cells[i] - map.centre));
    for (size_t i = 0; i < count; i++)
        levels[i] = (uint8_t)lround(STEPS * (1 + (map.cells[i] - map.centre) / reach));
    byte_span png;
    TRY(encode(&scratch, map, levels, &png, error));
    fputs("<figure class=\"map\">", page);
    html_element(page, "figcaption", map.title);
    html_image(page, "image/png", png, map.title);
    write_scale(page, map.centre, reach);
    fputs("</figure>\n", page);
    return HEED_OK;
}
