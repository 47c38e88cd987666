#include "models/dbm/data/scenes.h"

#include "engine/core/random.h"

#include <string.h>

enum { SHAPE_HEIGHT = 7, SHAPE_WIDTH = 12, USUAL_SIDE = 20, LARGEST_SIDE = 255 };
enum { CLUTTER_SIDE = 3 };

/* The outlines are those of Klaus Greff's Binding, which credits David Reichert. */
// clang-format off
static const char *const OUTLINES[][SHAPE_HEIGHT] = {
    {"#######",
     "#######",
     "##...##",
     "##...##",
     "##...##",
     "#######",
     "#######"},
    {".....##.....",
     "....####....",
     "...######...",
     "..###..###..",
     ".###....###.",
     "############",
     "############"},
};
// clang-format on

enum { SQUARE, TRIANGLE, FLIPPED_TRIANGLE, SHAPE_CLASSES };

static random_stream open_image(const heed_dbm_data *options, const char *purpose, size_t image) {
    return random_open(options->seed, purpose, (uint64_t)options->split << 48 | image);
}

/* Draws a shape into both images, and returns its class. */
static uint8_t draw_shape(random_stream *stream, size_t side, uint8_t *object, uint8_t *image) {
    const uint32_t label = random_below(stream, SHAPE_CLASSES);
    const char *const *outline = OUTLINES[label != SQUARE];
    const size_t width = strlen(outline[0]);
    const size_t top = random_below(stream, (uint32_t)(side - SHAPE_HEIGHT + 1));
    const size_t left = random_below(stream, (uint32_t)(side - width + 1));
    for (size_t y = 0; y < SHAPE_HEIGHT; y++)
        for (size_t x = 0; x < width; x++) {
            const size_t pixel = (top + y) * side + left + x;
            object[pixel] = outline[label == FLIPPED_TRIANGLE ? SHAPE_HEIGHT - 1 - y : y][x] == '#';
            image[pixel] |= object[pixel];
        }
    return (uint8_t)label;
}

heed_status dbm_draw_shapes(arena *owner, const heed_dbm_data *options, dbm_data *data,
                            heed_error *error) {
    const size_t side = options->side == HEED_DBM_AUTO ? USUAL_SIDE : options->side;
    if (side < SHAPE_WIDTH || side > LARGEST_SIDE)
        return FAIL(error, HEED_BAD_ARGUMENT, "images of shapes need a side from %d to %d, not %zu",
                    SHAPE_WIDTH, LARGEST_SIDE, side);
    data->height = data->width = side;
    data->classes = SHAPE_CLASSES;
    data->images = data->objects = arena_allocate(owner, data->count, side * side);
    if (data->per_image > 1)
        data->objects = arena_allocate(owner, data->count, data->per_image * side * side);
    data->labels = arena_allocate(owner, data->count, data->per_image);
    TRY(arena_check(owner, error));
    for (size_t image = 0; image < data->count; image++) {
        random_stream stream = open_image(options, "dbm shapes", image);
        for (size_t object = 0; object < data->per_image; object++)
            data->labels[image * data->per_image + object] =
                draw_shape(&stream, side, dbm_object(data, image, object), dbm_image(data, image));
    }
    return HEED_OK;
}

static void draw_patch(random_stream *stream, const dbm_data *data, uint8_t *image) {
    const size_t top = random_below(stream, (uint32_t)(data->height - CLUTTER_SIDE + 1));
    const size_t left = random_below(stream, (uint32_t)(data->width - CLUTTER_SIDE + 1));
    uint32_t bits = random_bits(stream);
    for (size_t y = top; y < top + CLUTTER_SIDE; y++)
        for (size_t x = left; x < left + CLUTTER_SIDE; x++, bits >>= 1)
            image[y * data->width + x] |= bits & 1;
}

heed_status dbm_add_clutter(arena *owner, const heed_dbm_data *options, size_t patches,
                            dbm_data *data, heed_error *error) {
    if (patches > DBM_MOST_PATCHES)
        return FAIL(error, HEED_BAD_ARGUMENT, "clutter must be at most %d patches",
                    DBM_MOST_PATCHES);
    uint8_t *images = arena_allocate(owner, data->count, dbm_pixels(data));
    TRY(arena_check(owner, error));
    data->images = memcpy(images, data->images, data->count * dbm_pixels(data));
    for (size_t image = 0; image < data->count; image++) {
        random_stream stream = open_image(options, "dbm clutter", image);
        for (size_t patch = 0; patch < patches; patch++)
            draw_patch(&stream, data, dbm_image(data, image));
    }
    return HEED_OK;
}
