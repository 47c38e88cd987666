/* Contact sheets of small grey images, drawn by cairo: as PNG, or as the frames of a GIF. */
#ifndef HEED_IO_PLOT_MONTAGE_H
#define HEED_IO_PLOT_MONTAGE_H

#include "io/fs/file.h"

/* Titles may be NULL, and a column's may have two lines. */
typedef struct {
    size_t rows, columns, tile_height, tile_width;
    size_t group; /* a wider gap follows the first column, then each group of this many; or 0 */
    float *tiles; /* (rows, columns, tile_height, tile_width), from 0 for black to 1 for white */
    const char **row_titles, **column_titles;
} montage;

/* Gives black tiles and empty lists of titles to a montage whose sizes are set. */
heed_status montage_allocate(arena *owner, montage *grid, heed_error *error);

static inline float *montage_tile(const montage *grid, size_t row, size_t column) {
    return grid->tiles + (row * grid->columns + column) * grid->tile_height * grid->tile_width;
}

/* The path must end in .png, so that a slip cannot overwrite other work. */
heed_status montage_save(const montage *grid, const char *path, heed_error *error);

typedef struct animation animation;

/* Starts a GIF that loops. The path must end in .gif. */
heed_status animation_open(arena *owner, const char *path, animation **opened, heed_error *error);

/* Every frame must have the same layout. */
heed_status animation_add(animation *film, const montage *frame, double seconds, heed_error *error);

heed_status animation_commit(animation *film, heed_error *error);

#endif
