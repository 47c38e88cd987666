/* Pictures of a model at work: its projections over the cycles, on images or left free. */
#include "engine/core/random.h"
#include "models/dbm/infer/blocks.h"
#include "models/dbm/infer/trial.h"
#include "models/dbm/pictures/montage.h"

#include <string.h>

enum { USUAL_EXAMPLES = 6, MOST_FRAMES = 10000 };

/* One block of chains, and a montage with a row for each. */
typedef struct {
    const heed_runtime *runtime;
    dbm_machine *machine;
    dbm_chains chains;
    dbm_readout readout;
    montage grid;
} scene;

static heed_status create_chains(arena *owner, scene *view, dbm_dynamics dynamics,
                                 heed_error *error) {
    const size_t count = view->grid.rows;
    view->chains = dbm_chains_create(owner, &view->machine->network, &dynamics, count);
    view->readout = dbm_readout_create(owner, &view->machine->decoder, count);
    return arena_check(owner, error);
}

static void draw_projection(const scene *view, size_t level, size_t column) {
    const dense_rows images = dbm_project(&view->readout, &view->chains, level);
    for (size_t row = 0; row < images.count; row++)
        memcpy(montage_tile(&view->grid, row, column), images.data + row * images.stride,
               dbm_units(&view->machine->model, 0) * sizeof(float));
}

/* Presents the trial's images, which fill the first column. Each of `groups` follows with a column
 * for each hidden layer. */
static heed_status open_trial(arena *owner, const heed_dbm_trial *trial, size_t groups, scene *view,
                              heed_error *error) {
    dbm_data data;
    TRY(dbm_trial_open(owner, trial, view->runtime, &view->machine, &data, error));
    const dbm_model *model = &view->machine->model;
    const size_t count =
        trial->data.count == HEED_DBM_AUTO ? min_size(data.count, USUAL_EXAMPLES) : data.count;
    TRY(dbm_montage_create(owner, model, count, 1 + groups * model->depth, &view->grid, error));
    TRY(create_chains(owner, view, dbm_dynamics_of(trial), error));
    view->grid.group = model->depth;
    view->grid.column_titles[0] = "image";
    for (size_t row = 0; row < count; row++)
        for (size_t pixel = 0; pixel < dbm_pixels(&data); pixel++)
            montage_tile(&view->grid, row, 0)[pixel] = dbm_image(&data, row)[pixel];
    dbm_present(&view->chains, &data);
    return HEED_OK;
}

static heed_status draw_layers(arena *titles, scene *view, size_t cycle, size_t group,
                               heed_error *error) {
    const char *moment = cycle ? arena_printf(titles, "cycle %zu", cycle) : "sweep";
    TRY(arena_check(titles, error));
    TRY(dbm_advance(view->runtime, &view->chains, cycle, error));
    for (size_t level = 1; level <= view->grid.group; level++) {
        const size_t column = group * view->grid.group + level;
        draw_projection(view, level, column);
        view->grid.column_titles[column] =
            arena_printf(titles, "%s\nlayer %zu", level == 1 ? moment : "", level);
    }
    return arena_check(titles, error);
}

heed_status heed_dbm_show(const heed_dbm_trial *trial, const char *out, const heed_runtime *runtime,
                          heed_error *error) {
    SCOPED_ARENA(scratch);
    scene view = {runtime};
    TRY(open_trial(&scratch, trial, trial->cycle_count, &view, error));
    for (size_t i = 0; i < trial->cycle_count; i++)
        TRY(draw_layers(&scratch, &view, trial->cycles[i], i, error));
    return montage_save(&view.grid, out, error);
}

heed_status heed_dbm_animate(const heed_dbm_trial *trial, const char *out,
                             const heed_runtime *runtime, heed_error *error) {
    static const double PAUSE = 1.5, STEP = 0.12; /* seconds */
    SCOPED_ARENA(scratch);
    scene view = {runtime};
    animation *film;
    TRY(open_trial(&scratch, trial, 1, &view, error));
    const size_t last = dbm_last_cycle(trial);
    if (last > MOST_FRAMES)
        return FAIL(error, HEED_BAD_ARGUMENT, "an animation has at most %d cycles", MOST_FRAMES);
    TRY(animation_open(&scratch, out, &film, error));
    for (size_t cycle = 0; cycle <= last; cycle++) {
        SCOPED_ARENA(titles);
        TRY(draw_layers(&titles, &view, cycle, 0, error));
        TRY(animation_add(film, &view.grid, cycle == 0 || cycle == last ? PAUSE : STEP, error));
    }
    return animation_commit(film, error);
}

/* A model trained by CD takes a few thousand cycles to find its way from noise to an object. */
heed_dbm_sampling heed_dbm_sampling_defaults(const char *model) {
    return (heed_dbm_sampling){model, .chains = 8, .samples = 10, .gap = 5000};
}

/* Half of each layer's units come on. */
static void start_from_noise(dbm_chains *chains) {
    const dbm_model *model = chains->network->model;
    for (size_t level = 0; level <= model->depth; level++) {
        const bit_matrix *states = &chains->states[level];
        for (size_t row = 0; row < states->rows; row++) {
            random_stream stream =
                random_open(chains->dynamics.seed, "dbm noise", row * DBM_LEVELS + level);
            for (size_t unit = 0; unit < dbm_units(model, level); unit++)
                bits_word(states, unit / WORD_BITS)[row] |= (uint64_t)(random_bits(&stream) & 1)
                                                            << unit % WORD_BITS;
        }
    }
}

heed_status heed_dbm_sample(const heed_dbm_sampling *sampling, const char *out,
                            const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    scene view = {runtime};
    if (sampling->gap < 1 || sampling->gap > UINT32_MAX)
        return FAIL(error, HEED_BAD_ARGUMENT, "the gap must be from 1 to %u cycles", UINT32_MAX);
    TRY(dbm_machine_open(&scratch, sampling->model, 0, runtime, &view.machine, error));
    TRY(dbm_montage_create(&scratch, &view.machine->model, sampling->chains, sampling->samples,
                           &view.grid, error));
    TRY(create_chains(&scratch, &view, (dbm_dynamics){.seed = sampling->seed}, error));
    const size_t floor = sampling->joint ? 0 : view.machine->model.depth - 1;
    start_from_noise(&view.chains);
    dbm_chains_release(&view.chains, floor);
    for (size_t column = 0; column < sampling->samples; column++) {
        TRY(dbm_advance(runtime, &view.chains, (column + 1) * sampling->gap, error));
        draw_projection(&view, floor + 1, column);
        view.grid.column_titles[column] = arena_printf(&scratch, "cycle\n%zu", view.chains.cycle);
    }
    TRY(arena_check(&scratch, error));
    return montage_save(&view.grid, out, error);
}
