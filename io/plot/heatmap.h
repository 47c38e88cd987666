/* Heat maps within a page: a PNG with a pixel for each cell, which the browser enlarges. */
#ifndef HEED_IO_PLOT_HEATMAP_H
#define HEED_IO_PLOT_HEATMAP_H

#include "io/fs/file.h"

typedef struct {
    const char *title;
    const float *cells; /* (rows, columns) */
    size_t rows, columns;
    double centre; /* is white; cells below it are blue, and those above it red */
} heatmap;

/* Writes a figure with the title, the map and its scale. */
heed_status heatmap_write(FILE *page, heatmap map, heed_error *error);

#endif
