#include "models/dbm/pictures/montage.h"

enum { MOST_ROWS = 256, MOST_COLUMNS = 256 };

heed_status dbm_montage_create(arena *owner, const dbm_model *model, size_t rows, size_t columns,
                               montage *grid, heed_error *error) {
    if (rows < 1 || rows > MOST_ROWS || columns < 1 || columns > MOST_COLUMNS ||
        rows * columns > HEED_DBM_MAX_TILES)
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "a picture holds 1 to %d images, and %d a side; this one would have %zu×%zu",
                    HEED_DBM_MAX_TILES, MOST_ROWS, rows, columns);
    *grid = (montage){rows, columns, model->layers[0].height, model->layers[0].width};
    return montage_allocate(owner, grid, error);
}
