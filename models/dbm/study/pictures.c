/* A study's pictures: its data, and attention settling. */
#include "io/plot/montage.h"
#include "models/dbm/study/study.h"

static heed_status draw_sets(const dbm_study *study, heed_error *error) {
    enum { EXAMPLES = 9 };
    SCOPED_ARENA(scratch);
    montage grid = {study->design->set_count, min_size(EXAMPLES, study->options->test_count)};
    for (size_t row = 0; row < grid.rows; row++) {
        heed_dbm_data options = dbm_study_data(study, study->design->sets[row], HEED_DBM_TEST, 0);
        dbm_data data;
        options.count = grid.columns;
        TRY(dbm_data_open(&scratch, &options, study->runtime, &data, error));
        grid.tile_height = data.height;
        grid.tile_width = data.width;
        if (row == 0)
            TRY(montage_allocate(&scratch, &grid, error));
        grid.row_titles[row] = data.name;
        for (size_t i = 0; i < data.count * dbm_pixels(&data); i++)
            montage_tile(&grid, row, 0)[i] = data.images[i];
    }
    return montage_save(&grid, dbm_study_figure(study, "data.png").text, error);
}

/* The first test images, whatever becomes of them. */
static heed_status draw_settling(const dbm_study *study, heed_error *error) {
    enum { EXAMPLES = 6 };
    const dbm_condition_id id =
        dbm_study_runs(study, MULTI_SUPPRESSED) ? MULTI_SUPPRESSED : CLUTTER_SUPPRESSED;
    const file_path model = dbm_study_model(study, DBM_RRF, 0);
    heed_dbm_trial trial = {
        model.text,
        dbm_study_data(study, study->design->conditions[id].data, HEED_DBM_TEST, 0),
        study->tunings[id].chosen,
        .cycles = {0, study->scores[id].at[DBM_SETTLED].cycles},
        .cycle_count = 2,
        .seed = study->options->seed,
        .inference = study->options->inference};
    trial.data.count = min_size(EXAMPLES, trial.data.count);
    TRY(heed_dbm_show(&trial, dbm_study_figure(study, "projections.png").text, study->runtime,
                      error));
    return heed_dbm_animate(&trial, dbm_study_figure(study, "settling.gif").text, study->runtime,
                            error);
}

heed_status dbm_study_draw_pictures(const dbm_study *study, heed_error *error) {
    TRY(draw_sets(study, error));
    return draw_settling(study, error);
}
