/* Subjects are drawn within the square from −1 to 1, and patterns beyond it.
 *
 * C leaves the order of a call's arguments open, so each random draw is a statement of its own. */
#include "models/gain/study/drawings.h"

#include <cairo.h>
#include <math.h>

enum { PICTURE_SIDE = 256 };
static const double TURN = 2 * M_PI;

typedef struct {
    cairo_t *cairo;
    random_stream *stream;
} pen;

static double draw(pen tool, double low, double high) {
    return random_between(tool.stream, low, high);
}

/* Sets a colour up to `spread` away from the given one in each channel. */
static void ink(pen tool, double red, double green, double blue, double spread) {
    red += draw(tool, -spread, spread);
    green += draw(tool, -spread, spread);
    blue += draw(tool, -spread, spread);
    cairo_set_source_rgb(tool.cairo, red, green, blue);
}

static void grey(pen tool, double level) {
    ink(tool, level, level, level, 0.07);
}

static void any_colour(pen tool) {
    ink(tool, 0.5, 0.5, 0.5, 0.5);
}

static void disc(pen tool, double x, double y, double radius) {
    cairo_arc(tool.cairo, x, y, radius, 0, TURN);
    cairo_fill(tool.cairo);
}

static void box(pen tool, double x, double y, double width, double height) {
    cairo_rectangle(tool.cairo, x, y, width, height);
    cairo_fill(tool.cairo);
}

static void line(pen tool, double x0, double y0, double x1, double y1, double width) {
    cairo_set_line_width(tool.cairo, width);
    cairo_move_to(tool.cairo, x0, y0);
    cairo_line_to(tool.cairo, x1, y1);
    cairo_stroke(tool.cairo);
}

static void ray(pen tool, double angle, double from, double to, double width) {
    line(tool, from * cos(angle), from * sin(angle), to * cos(angle), to * sin(angle), width);
}

static void polygon(pen tool, double x, double y, double radius, int sides, double phase) {
    for (int corner = 0; corner < sides; corner++) {
        const double angle = phase + TURN * corner / sides;
        cairo_line_to(tool.cairo, x + radius * cos(angle), y + radius * sin(angle));
    }
    cairo_close_path(tool.cairo);
}

/* A ball lit from the upper left. */
static void shade(pen tool, double radius) {
    cairo_pattern_t *light =
        cairo_pattern_create_radial(-0.3 * radius, -0.4 * radius, 0, 0, 0, radius);
    cairo_pattern_add_color_stop_rgba(light, 0, 1, 1, 1, 0.45);
    cairo_pattern_add_color_stop_rgba(light, 0.5, 0.5, 0.5, 0.5, 0);
    cairo_pattern_add_color_stop_rgba(light, 1, 0, 0, 0, 0.4);
    cairo_set_source(tool.cairo, light);
    cairo_pattern_destroy(light);
    disc(tool, 0, 0, radius);
}

static void analog_clock(pen tool) {
    any_colour(tool);
    disc(tool, 0, 0, 1);
    grey(tool, 0.93);
    disc(tool, 0, 0, draw(tool, 0.85, 0.95));
    grey(tool, 0.08);
    for (int minute = 0; minute < 60; minute++)
        ray(tool, TURN * minute / 60, minute % 5 ? 0.76 : 0.64, 0.8, minute % 5 ? 0.012 : 0.045);
    ray(tool, draw(tool, 0, TURN), -0.1, 0.45, 0.06);
    ray(tool, draw(tool, 0, TURN), -0.1, 0.7, 0.04);
    ink(tool, 0.8, 0.1, 0.1, 0.1);
    ray(tool, draw(tool, 0, TURN), -0.2, 0.74, 0.012);
    disc(tool, 0, 0, 0.04);
}

static void maze(pen tool) {
    const int cells = (int)draw(tool, 7, 14);
    const double step = 2.4 / cells, wall = step * draw(tool, 0.2, 0.5);
    ink(tool, 0.8, 0.78, 0.65, 0.12);
    box(tool, -1.2, -1.2, 2.4, 2.4);
    ink(tool, 0.12, 0.3, 0.12, 0.12);
    cairo_set_line_cap(tool.cairo, CAIRO_LINE_CAP_SQUARE);
    for (int row = 0; row <= cells; row++)
        for (int column = 0; column <= cells; column++) {
            const double x = -1.2 + column * step, y = -1.2 + row * step;
            const bool across = draw(tool, 0, 1) < 0.5;
            if (column < cells && (across || row % cells == 0))
                line(tool, x, y, x + step, y, wall);
            if (row < cells && (!across || column % cells == 0))
                line(tool, x, y, x, y + step, wall);
        }
}

static void honeycomb(pen tool) {
    const double radius = draw(tool, 0.12, 0.24), depth = draw(tool, 0.4, 0.8);
    ink(tool, 0.95, 0.8, 0.35, 0.08);
    disc(tool, 0, 0, 1.5);
    for (int row = -9; row <= 9; row++)
        for (int column = -8; column <= 8; column++) {
            const double x = (column + 0.5 * (row & 1)) * radius * sqrt(3), y = row * radius * 1.5;
            if (hypot(x, y) > 1.5 - radius)
                continue;
            ink(tool, depth, 0.6 * depth, 0.06, 0.06);
            polygon(tool, x, y, 0.86 * radius, 6, TURN / 12);
            cairo_fill(tool.cairo);
        }
}

static void crossword(pen tool) {
    const int cells = (int)draw(tool, 8, 16);
    const double step = 2.0 / cells;
    grey(tool, 0.07);
    box(tool, -1.02, -1.02, 2.03, 2.03);
    grey(tool, 0.93);
    for (int row = 0; row < cells; row++)
        for (int column = 0; column < cells; column++)
            if (draw(tool, 0, 1) > 0.2)
                box(tool, -1 + column * step, -1 + row * step, 0.92 * step, 0.92 * step);
}

static void traffic_light(pen tool) {
    static const double LAMPS[3][3] = {{1, 0.1, 0.05}, {1, 0.75, 0}, {0, 0.95, 0.45}};
    const int lit = (int)draw(tool, 0, 4); /* 3 lights them all */
    grey(tool, 0.3);
    box(tool, -0.06, 0, 0.12, 3);
    grey(tool, 0.1);
    box(tool, -0.36, -1, 0.72, 1.9);
    for (int lamp = 0; lamp < 3; lamp++) {
        const double glow = lit == lamp || lit == 3 ? 1 : 0.3, y = -0.65 + 0.6 * lamp;
        grey(tool, 0.25);
        disc(tool, 0, y - 0.03, 0.28);
        ink(tool, glow * LAMPS[lamp][0], glow * LAMPS[lamp][1], glow * LAMPS[lamp][2], 0.05);
        disc(tool, 0, y, 0.23);
    }
}

static void envelope(pen tool) {
    const double half = draw(tool, 0.55, 0.75), tip = draw(tool, 0.05, 0.3);
    ink(tool, 0.9, 0.87, 0.78, 0.09);
    box(tool, -1, -half, 2, 2 * half);
    grey(tool, 0.5);
    for (int side = -1; side <= 1; side += 2) {
        line(tool, side, -half, 0, tip, 0.025);
        line(tool, side, half, 0.25 * side, tip - 0.25 * (tip + half), 0.015);
    }
}

static void soccer_ball(pen tool) {
    const double phase = draw(tool, 0, TURN);
    cairo_arc(tool.cairo, 0, 0, 0.9, 0, TURN);
    cairo_clip(tool.cairo);
    grey(tool, 0.95);
    cairo_paint(tool.cairo);
    grey(tool, 0.1);
    polygon(tool, 0, 0, 0.3, 5, phase);
    cairo_fill(tool.cairo);
    for (int corner = 0; corner < 5; corner++) {
        const double angle = phase + TURN * corner / 5, next = angle + TURN / 5;
        ray(tool, angle, 0.3, 0.6, 0.018);
        line(tool, 0.86 * cos(angle), 0.86 * sin(angle), 0.86 * cos(next), 0.86 * sin(next), 0.018);
        polygon(tool, 0.84 * cos(angle), 0.84 * sin(angle), 0.28, 5, angle + TURN / 2);
        cairo_fill(tool.cairo);
    }
    shade(tool, 0.9);
}

static void chainlink_fence(pen tool) {
    const double gap = draw(tool, 0.35, 0.7), wire = draw(tool, 0.025, 0.05);
    for (int layer = 0; layer < 2; layer++) {
        grey(tool, layer ? 0.8 : 0.25);
        for (int strand = -18; strand <= 18; strand++)
            for (int slant = -1; slant <= 1; slant += 2)
                line(tool, strand * gap - 3 * slant, -3, strand * gap + 3 * slant, 3,
                     layer ? wire / 2 : wire);
    }
}

static void pinwheel(pen tool) {
    const int blades = (int)draw(tool, 4, 9);
    grey(tool, 0.85);
    box(tool, -0.025, 0, 0.05, 3);
    for (int blade = 0; blade < blades; blade++) {
        cairo_rotate(tool.cairo, TURN / blades);
        for (int side = -1; side <= 1; side += 2) {
            any_colour(tool);
            cairo_move_to(tool.cairo, 0, 0);
            cairo_line_to(tool.cairo, 1, 0);
            cairo_curve_to(tool.cairo, 0.6, 0.15 + 0.3 * side, 0.3, 0.15 + 0.3 * side, 0, 0);
            cairo_fill(tool.cairo);
        }
    }
    disc(tool, 0, 0, 0.07);
}

static void balloon(pen tool) {
    grey(tool, 0.2);
    for (int side = -1; side <= 1; side += 2)
        line(tool, 0.3 * side, 0.5, 0.08 * side, 0.95, 0.012);
    ink(tool, 0.4, 0.25, 0.1, 0.08);
    box(tool, -0.09, 0.9, 0.18, 0.14);
    for (int stripe = 4; stripe > 0; stripe--) {
        const double width = 0.3 * stripe;
        any_colour(tool);
        cairo_move_to(tool.cairo, -0.12 * width, 0.72);
        cairo_curve_to(tool.cairo, -width, -0.1, -0.65 * width, -1, 0, -1);
        cairo_curve_to(tool.cairo, 0.65 * width, -1, width, -0.1, 0.12 * width, 0.72);
        cairo_fill(tool.cairo);
    }
}

static void picket_fence(pen tool) {
    const double gap = draw(tool, 0.22, 0.36), top = draw(tool, -0.7, -0.2);
    ink(tool, 0.2, 0.4, 0.15, 0.1);
    box(tool, -3, top + 0.3, 6, 4);
    grey(tool, 0.75);
    box(tool, -3, top + 0.4, 6, 0.1);
    box(tool, -3, top + 1.1, 6, 0.1);
    grey(tool, 0.94);
    for (int picket = -14; picket <= 14; picket++) {
        polygon(tool, picket * gap, top, 0.3 * gap, 4, 0);
        box(tool, (picket - 0.3) * gap, top, 0.6 * gap, 1.5);
    }
}

static void spider_web(pen tool) {
    const int spokes = (int)draw(tool, 12, 26);
    const double gap = draw(tool, 0.07, 0.14);
    cairo_set_source_rgba(tool.cairo, 0, 0.05, 0, draw(tool, 0.3, 0.8));
    cairo_paint(tool.cairo);
    grey(tool, 0.9);
    for (int spoke = 0; spoke < spokes; spoke++)
        ray(tool, TURN * spoke / spokes, 0, 3, 0.01);
    for (int ring = 1; ring <= 12; ring++) {
        polygon(tool, 0, 0, gap * (ring + draw(tool, -0.2, 0.2)), spokes, 0);
        cairo_stroke(tool.cairo);
    }
}

static const struct {
    const char *id;
    void (*paint)(pen tool);
} SUBJECTS[DRAWN_CLASSES] = {
    {"n02708093", analog_clock},  {"n03733281", maze},
    {"n03530642", honeycomb},     {"n06785654", crossword},
    {"n06874185", traffic_light}, {"n03291819", envelope},
    {"n04254680", soccer_ball},   {"n03000134", chainlink_fence},
    {"n03944341", pinwheel},      {"n02782093", balloon},
    {"n03930313", picket_fence},  {"n04275548", spider_web},
};

const char *drawn_class_id(size_t subject) {
    return SUBJECTS[subject].id;
}

static void scatter_blots(pen tool, int count, double largest) {
    for (int blot = 0; blot < count; blot++) {
        const double x = draw(tool, -1, 1), y = draw(tool, -1, 1);
        ink(tool, 0.5, 0.55, 0.5, 0.25);
        disc(tool, x, y, draw(tool, 0.2 * largest, largest));
    }
}

static void paint_scene(pen tool, size_t subject) {
    cairo_scale(tool.cairo, PICTURE_SIDE / 2.0, PICTURE_SIDE / 2.0);
    cairo_translate(tool.cairo, 1, 1);
    ink(tool, 0.55, 0.6, 0.65, 0.2);
    cairo_paint(tool.cairo);
    scatter_blots(tool, (int)draw(tool, 0, 8), 0.6);

    cairo_save(tool.cairo);
    const double x = draw(tool, -0.2, 0.2), y = draw(tool, -0.2, 0.2), size = draw(tool, 0.3, 0.7);
    cairo_translate(tool.cairo, x, y);
    cairo_rotate(tool.cairo, draw(tool, -0.25, 0.25));
    cairo_scale(tool.cairo, size, size * draw(tool, 0.9, 1.1));
    SUBJECTS[subject].paint(tool);
    cairo_restore(tool.cairo);
    scatter_blots(tool, (int)draw(tool, 6, 24), 0.16);
}

static cairo_status_t append_png(void *png, const unsigned char *data, unsigned size) {
    heed_error ignored;
    return buffer_append(png, data, size, &ignored) == HEED_OK ? CAIRO_STATUS_SUCCESS
                                                               : CAIRO_STATUS_NO_MEMORY;
}

heed_status draw_picture(size_t subject, random_stream *stream, buffer *png, heed_error *error) {
    cairo_surface_t *surface =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, PICTURE_SIDE, PICTURE_SIDE);
    const pen tool = {cairo_create(surface), stream};
    paint_scene(tool, subject);
    cairo_status_t status = cairo_status(tool.cairo);
    if (status == CAIRO_STATUS_SUCCESS)
        status = cairo_surface_write_to_png_stream(surface, append_png, png);
    cairo_destroy(tool.cairo);
    cairo_surface_destroy(surface);
    if (status != CAIRO_STATUS_SUCCESS)
        return FAIL(error, HEED_SYSTEM, "cannot draw a picture: %s",
                    cairo_status_to_string(status));
    return HEED_OK;
}
