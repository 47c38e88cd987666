/* Charts, drawn by gnuplot from a script that holds its own data.
 *
 * The script names no file, and users' text enters it only through chart_write_text and
 * chart_write_tic. */
#ifndef HEED_IO_PLOT_CHART_H
#define HEED_IO_PLOT_CHART_H

#include "engine/core/interval.h"
#include "io/fs/file.h"

/* Okabe and Ito's colours, which stay distinct for colour-blind readers. */
#define CHART_BLUE "'#0072B2'"
#define CHART_ORANGE "'#D55E00'"
#define CHART_GREEN "'#009E73'"
#define CHART_PURPLE "'#CC79A7'"
#define CHART_GREY "'#777777'"

typedef enum { CHART_SVG, CHART_PDF } chart_format;

/* Write gnuplot's commands to `script` without checking: drawing reports any failure. */
typedef struct {
    FILE *script;
    char *text;
    size_t size;
    double width, height; /* inches */
} chart;

/* Fails unless gnuplot runs and can draw both formats. Call it before work that ends in a chart. */
heed_status chart_check(heed_error *error);

/* Starts a script with heed's style: open axes, outward tics, and no markup in text. */
heed_status chart_create(arena *owner, double width, double height, chart **figure,
                         heed_error *error);

/* Writes a string constant that gnuplot shows as it is. */
void chart_write_text(chart *figure, const char *text);

/* The same for a tic's label, which gnuplot takes as a format. */
void chart_write_tic(chart *figure, const char *text);

/* Appends the drawn chart to `image`. Different charts can be drawn at once. */
heed_status chart_draw(chart *figure, chart_format format, buffer *image, heed_error *error);

/* Writes STEM.svg and STEM.pdf. */
heed_status chart_save(chart *figure, const char *stem, heed_error *error);

/* Makes the range hold the value; NaN changes nothing. */
void chart_widen(interval *range, double value);

/* Sets the range of the axis "x" or "y", with a share of it as a margin on each side. */
void chart_set_range(FILE *script, const char *axis, interval range, double margin);

/* A step of 1, 2 or 5 times a power of ten, that gives a narrow panel at most five labels. */
double chart_tic_step(interval range);

#endif
