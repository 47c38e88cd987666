#include "io/plot/montage.h"

#include "engine/core/numbers.h"

#include <cairo.h>
#include <gif_lib.h>
#include <math.h>
#include <string.h>

/* In pixels. */
enum { TILE_SIZE = 80, GAP = 4, GROUP_GAP = 14, MARGIN = 10, FONT_SIZE = 13, LINE_HEIGHT = 17 };
enum { ROW_TITLE_WIDTH = 120, GREYS = 256 };

#ifdef __SANITIZE_ADDRESS__
/* Fontconfig, which cairo calls to draw text, leaks a few hundred bytes of its settings. */
const char *__lsan_default_suppressions(void) {
    return "leak:libfontconfig";
}

const char *__lsan_default_options(void) {
    return "print_suppressions=0";
}
#endif

heed_status montage_allocate(arena *owner, montage *grid, heed_error *error) {
    grid->tiles = arena_allocate(owner, grid->rows * grid->columns,
                                 grid->tile_height * grid->tile_width * sizeof(float));
    grid->row_titles = ARENA_NEW(owner, const char *, grid->rows);
    grid->column_titles = ARENA_NEW(owner, const char *, grid->columns);
    return arena_check(owner, error);
}

static size_t zoom_of(const montage *grid) {
    return divide_up(TILE_SIZE, max_size(grid->tile_height, grid->tile_width));
}

static size_t left_of(const montage *grid, size_t column) {
    const size_t groups = grid->group ? divide_up(column, grid->group) : 0;
    return MARGIN + (grid->row_titles[0] ? ROW_TITLE_WIDTH : 0) + groups * GROUP_GAP +
           column * (zoom_of(grid) * grid->tile_width + GAP);
}

static size_t top_of(const montage *grid, size_t row) {
    return MARGIN + (grid->column_titles[0] ? 2 * LINE_HEIGHT : 0) +
           row * (zoom_of(grid) * grid->tile_height + GAP);
}

static void draw_tile(cairo_t *pen, const montage *grid, size_t row, size_t column) {
    const float *value = montage_tile(grid, row, column);
    const size_t zoom = zoom_of(grid), left = left_of(grid, column), top = top_of(grid, row);
    for (size_t y = 0; y < grid->tile_height; y++)
        for (size_t x = 0; x < grid->tile_width; x++, value++) {
            cairo_set_source_rgb(pen, *value, *value, *value);
            cairo_rectangle(pen, (double)(left + x * zoom), (double)(top + y * zoom), (double)zoom,
                            (double)zoom);
            cairo_fill(pen);
        }
}

/* The last line stands on `baseline`. */
static void draw_title(cairo_t *pen, const char *title, size_t left, size_t baseline) {
    if (!title)
        return;
    const char *second = strchr(title, '\n');
    if (second) {
        cairo_move_to(pen, (double)left, (double)(baseline - LINE_HEIGHT));
        cairo_show_text(pen, path_format("%.*s", (int)(second - title), title).text);
    }
    cairo_move_to(pen, (double)left, (double)baseline);
    cairo_show_text(pen, second ? second + 1 : title);
}

static void draw_montage(cairo_t *pen, const montage *grid) {
    cairo_set_source_rgb(pen, 1, 1, 1);
    cairo_paint(pen);
    cairo_set_source_rgb(pen, 0.1, 0.1, 0.1);
    cairo_select_font_face(pen, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(pen, FONT_SIZE);
    for (size_t row = 0; row < grid->rows; row++)
        draw_title(pen, grid->row_titles[row], MARGIN,
                   (top_of(grid, row) + top_of(grid, row + 1)) / 2);
    for (size_t column = 0; column < grid->columns; column++)
        draw_title(pen, grid->column_titles[column], left_of(grid, column),
                   top_of(grid, 0) - GAP - 1);
    for (size_t tile = 0; tile < grid->rows * grid->columns; tile++)
        draw_tile(pen, grid, tile / grid->columns, tile % grid->columns);
}

static void release_surface(void *surface) {
    cairo_surface_destroy(surface);
}

static heed_status check_cairo(cairo_status_t status, const char *path, heed_error *error) {
    if (status == CAIRO_STATUS_SUCCESS)
        return HEED_OK;
    return FAIL(error, HEED_SYSTEM, "%s: cannot draw it: %s", path, cairo_status_to_string(status));
}

static heed_status render(arena *owner, const montage *grid, const char *path,
                          cairo_surface_t **surface, heed_error *error) {
    const size_t right = left_of(grid, grid->columns - 1) + zoom_of(grid) * grid->tile_width;
    *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)right + MARGIN,
                                          (int)top_of(grid, grid->rows) - GAP + MARGIN);
    TRY(arena_adopt(owner, *surface, release_surface, error));
    cairo_t *pen = cairo_create(*surface);
    draw_montage(pen, grid);
    const cairo_status_t status = cairo_status(pen);
    cairo_destroy(pen);
    cairo_surface_flush(*surface);
    return check_cairo(status, path, error);
}

static heed_status open_picture(arena *owner, const char *path, const char *suffix,
                                output_file **output, heed_error *error) {
    if (!path || !path_has_suffix(path, (const char *[]){suffix, NULL}))
        return FAIL(error, HEED_BAD_ARGUMENT, "the picture's name must end in %s", suffix);
    return output_open(owner, path, output, error);
}

static cairo_status_t write_png(void *stream, const unsigned char *bytes, unsigned size) {
    fwrite(bytes, 1, size, stream);
    return CAIRO_STATUS_SUCCESS; /* output_commit reports a failure, with its cause */
}

heed_status montage_save(const montage *grid, const char *path, heed_error *error) {
    SCOPED_ARENA(scratch);
    output_file *output;
    cairo_surface_t *surface;
    TRY(open_picture(&scratch, path, ".png", &output, error));
    TRY(render(&scratch, grid, path, &surface, error));
    TRY(check_cairo(cairo_surface_write_to_png_stream(surface, write_png, output->stream), path,
                    error));
    return output_commit(output, error);
}

struct animation {
    output_file *output;
    GifFileType *gif;
    bool started;
};

static int write_gif(GifFileType *gif, const GifByteType *bytes, int size) {
    fwrite(bytes, 1, (size_t)size, gif->UserData);
    return size;
}

static void close_gif(void *state) {
    animation *film = state;
    if (film->gif)
        EGifCloseFile(film->gif, NULL);
    film->gif = NULL;
}

heed_status animation_open(arena *owner, const char *path, animation **opened, heed_error *error) {
    output_file *output;
    TRY(open_picture(owner, path, ".gif", &output, error));
    animation *film = *opened = ARENA_NEW(owner, animation, 1);
    TRY(arena_adopt(owner, film, close_gif, error));
    *film = (animation){output, EGifOpen(output->stream, write_gif, NULL)};
    return film->gif ? HEED_OK : FAIL_MEMORY(error);
}

static bool start_gif(GifFileType *gif, int width, int height) {
    static const char LOOP_NAME[] = "NETSCAPE2.0", LOOP_FOREVER[] = {1, 0, 0};
    GifColorType greys[GREYS];
    for (size_t i = 0; i < GREYS; i++)
        greys[i] = (GifColorType){(uint8_t)i, (uint8_t)i, (uint8_t)i};
    EGifSetGifVersion(gif, true);
    return EGifPutScreenDesc(gif, width, height, CHAR_BIT, 0,
                             &(ColorMapObject){GREYS, CHAR_BIT, .Colors = greys}) &&
           EGifPutExtensionLeader(gif, APPLICATION_EXT_FUNC_CODE) &&
           EGifPutExtensionBlock(gif, sizeof LOOP_NAME - 1, LOOP_NAME) &&
           EGifPutExtensionBlock(gif, sizeof LOOP_FOREVER, LOOP_FOREVER) &&
           EGifPutExtensionTrailer(gif);
}

static bool put_frame(GifFileType *gif, uint8_t *greys, double seconds) {
    const GraphicsControlBlock timing = {.DelayTime = (int)lround(100 * seconds),
                                         .TransparentColor = NO_TRANSPARENT_COLOR};
    GifByteType control[4];
    EGifGCBToExtension(&timing, control);
    return EGifPutExtension(gif, GRAPHICS_EXT_FUNC_CODE, sizeof control, control) &&
           EGifPutImageDesc(gif, 0, 0, gif->SWidth, gif->SHeight, false, NULL) &&
           EGifPutLine(gif, greys, gif->SWidth * gif->SHeight);
}

heed_status animation_add(animation *film, const montage *frame, double seconds,
                          heed_error *error) {
    SCOPED_ARENA(scratch);
    const char *path = film->output->path.text;
    cairo_surface_t *surface;
    TRY(render(&scratch, frame, path, &surface, error));
    const int width = cairo_image_surface_get_width(surface);
    const int height = cairo_image_surface_get_height(surface);
    uint8_t *pixels = cairo_image_surface_get_data(surface);
    for (size_t i = 0; i < (size_t)width * (size_t)height; i++) /* keeps the green of each */
        pixels[i] = pixels[i * sizeof(uint32_t) + 1];
    if (!(film->started || start_gif(film->gif, width, height)) ||
        !put_frame(film->gif, pixels, seconds))
        return FAIL(error, HEED_SYSTEM, "%s: %s", path, GifErrorString(film->gif->Error));
    film->started = true;
    return HEED_OK;
}

heed_status animation_commit(animation *film, heed_error *error) {
    close_gif(film);
    return output_commit(film->output, error);
}
