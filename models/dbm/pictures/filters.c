/* Pictures of receptive fields. */
#include "models/dbm/model/machine.h"
#include "models/dbm/pictures/montage.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* below (units below) = above (units) × the layer's weights, scaled so that the largest is ±1. */
static void weigh_downward(const dbm_model *model, size_t level, const float *above, float *below) {
    const size_t count = dbm_units(model, level - 1);
    const float *weights = model->layers[level].weights;
    memset(below, 0, count * sizeof *below);
    for (size_t unit = 0; unit < dbm_units(model, level); unit++) {
        const dbm_field field = dbm_field_of(model, level, unit);
        for (size_t row = 0; row < field.rows; row++, weights += field.length)
            for (size_t i = 0; above[unit] != 0 && i < field.length; i++)
                below[field.first + row * field.stride + i] += above[unit] * weights[i];
    }
    float largest = FLT_MIN;
    for (size_t i = 0; i < count; i++)
        largest = fmaxf(largest, fabsf(below[i]));
    for (size_t i = 0; i < count; i++)
        below[i] /= largest;
}

/* Zero is mid grey. `work` is (2, DBM_MAX_UNITS). */
static void draw_filter(const dbm_model *model, size_t level, size_t unit, float *work,
                        float *tile) {
    float *at[] = {work, work + DBM_MAX_UNITS}; /* by the level's parity */
    memset(at[level % 2], 0, dbm_units(model, level) * sizeof *work);
    at[level % 2][unit] = 1;
    for (; level > 0; level--)
        weigh_downward(model, level, at[level % 2], at[1 - level % 2]);
    for (size_t pixel = 0; pixel < dbm_units(model, 0); pixel++)
        tile[pixel] = (1 + at[0][pixel]) / 2;
}

heed_status heed_dbm_filters(const char *model, size_t layer, size_t count, const char *out,
                             const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    dbm_machine *machine;
    montage grid;
    TRY(dbm_machine_open(&scratch, model, 0, runtime, &machine, error));
    if (layer < 1 || layer > machine->model.depth)
        return FAIL(error, HEED_BAD_ARGUMENT, "%s has the hidden layers 1 to %zu", model,
                    machine->model.depth);
    const size_t units = dbm_units(&machine->model, layer), shown = min_size(count, units);
    const size_t columns = max_size((size_t)ceil(sqrt((double)shown)), 1);
    float *work = ARENA_NEW(&scratch, float, 2 * DBM_MAX_UNITS);
    TRY(dbm_montage_create(&scratch, &machine->model, divide_up(shown, columns), columns, &grid,
                           error));
    for (size_t i = 0; i < shown; i++)
        draw_filter(&machine->model, layer, i * units / shown, work,
                    montage_tile(&grid, i / columns, i % columns));
    return montage_save(&grid, out, error);
}
