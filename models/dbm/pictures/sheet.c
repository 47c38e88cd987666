#include "models/dbm/pictures/sheet.h"

enum { MOST_ROWS = 256, MOST_COLUMNS = 256 };

heed_status dbm_sheet_create(arena *owner, const dbm_model *model, size_t rows, size_t columns,
                             contact_sheet *sheet, heed_error *error) {
    if (rows < 1 || rows > MOST_ROWS || columns < 1 || columns > MOST_COLUMNS ||
        rows * columns > HEED_DBM_MAX_TILES)
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "a picture holds 1 to %d images, and %d a side; this one would have %zu×%zu",
                    HEED_DBM_MAX_TILES, MOST_ROWS, rows, columns);
    *sheet = (contact_sheet){rows, columns, model->layers[0].height, model->layers[0].width};
    return sheet_allocate(owner, sheet, error);
}
