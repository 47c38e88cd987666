/* A study's pictures and charts. */
#include "io/chart.h"
#include "io/sheet.h"
#include "models/dbm/data.h"
#include "models/dbm/store.h"
#include "models/dbm/study/study.h"

#include <string.h>

static file_path figure_path(const dbm_study *study, const char *name) {
    return path_format("%s/figures/%s", study->options->out, name);
}

static size_t count_sets(const dbm_design *design) {
    size_t count = 0;
    while (design->sets[count])
        count++;
    return count;
}

static heed_status draw_sets(const dbm_study *study, heed_error *error) {
    enum { EXAMPLES = 9 };
    SCOPED_ARENA(scratch);
    contact_sheet sheet = {count_sets(study->design),
                           min_size(EXAMPLES, study->options->test_count)};
    for (size_t row = 0; row < sheet.rows; row++) {
        heed_dbm_data options = dbm_study_data(study, study->design->sets[row], HEED_DBM_TEST, 0);
        dbm_data data;
        options.count = sheet.columns;
        TRY(dbm_data_open(&scratch, &options, study->runtime, &data, error));
        sheet.tile_height = data.height;
        sheet.tile_width = data.width;
        if (row == 0)
            TRY(sheet_allocate(&scratch, &sheet, error));
        sheet.row_titles[row] = data.name;
        for (size_t i = 0; i < data.count * dbm_pixels(&data); i++)
            sheet_tile(&sheet, row, 0)[i] = data.images[i];
    }
    return sheet_save(&sheet, figure_path(study, "data.png").text, error);
}

/* The first test images, whatever becomes of them. */
static heed_status draw_settling(const dbm_study *study, heed_error *error) {
    enum { EXAMPLES = 6 };
    const dbm_condition_id id =
        dbm_study_runs(study, MULTI_SUPPRESSED) ? MULTI_SUPPRESSED : CLUTTER_SUPPRESSED;
    const file_path model = dbm_study_path(study, 0, DBM_VARIANT_NAMES[DBM_RRF], "safetensors");
    heed_dbm_trial trial = {
        model.text,
        dbm_study_data(study, study->design->conditions[id].data, HEED_DBM_TEST, 0),
        study->tunings[id].chosen,
        .cycles = {0, study->scores[id].at[DBM_SETTLED].cycles},
        .cycle_count = 2,
        .seed = study->options->seed};
    trial.data.count = min_size(EXAMPLES, trial.data.count);
    TRY(heed_dbm_show(&trial, figure_path(study, "projections.png").text, study->runtime, error));
    return heed_dbm_animate(&trial, figure_path(study, "settling.gif").text, study->runtime, error);
}

/* A model and mechanism look the same in every chart. */
static void write_style(FILE *script, const dbm_condition *condition, bool keyed) {
    static const struct {
        const char *colour, *name;
        int mark;
    } LOOKS[DBM_VARIANTS][DBM_SPOTLIGHT + 1] = {
        [DBM_PLAIN] = {{CHART_BLUE, "plain", 5}},
        [DBM_PLAIN_2] = {{CHART_GREY, "plain, two layers", 4}},
        [DBM_RRF] = {{CHART_ORANGE, "RRF", 7},
                     {CHART_GREEN, "RRF + suppression", 9},
                     {CHART_PURPLE, "RRF + spotlight", 13}},
    };
    const size_t model = condition->variant, way = condition->mechanism;
    fprintf(script, " linecolor %s linewidth 1.5 pointtype %d pointsize 0.6 title '%s', ",
            LOOKS[model][way].colour, LOOKS[model][way].mark, keyed ? LOOKS[model][way].name : "");
}

static void write_point(FILE *script, double x, heed_dbm_estimate y) {
    fprintf(script, "%g %.9g %.9g %.9g\n", x, y.mean, y.low, y.high);
}

static void write_chance(FILE *script, const dbm_study *study) {
    fprintf(script, "%g with lines dashtype 2 linecolor %s title ''\n", study->design->chance,
            CHART_GREY);
}

static bool is_in_panel(const dbm_study *study, dbm_condition_id id, const char *set) {
    return dbm_study_runs(study, id) && strcmp(study->design->conditions[id].data, set) == 0;
}

static void write_error_panel(FILE *script, const dbm_study *study, const char *set,
                              dbm_measure measure) {
    fputs("plot ", script);
    for (dbm_condition_id id = 0; id < DBM_MAIN_CONDITIONS; id++)
        if (is_in_panel(study, id, set)) {
            fputs("'-' with yerrorlines", script);
            write_style(script, &study->design->conditions[id], measure != DBM_CLASS_ERROR);
        }
    if (measure == DBM_CLASS_ERROR)
        write_chance(script, study);
    else
        fputs("NaN title ''\n", script);
    for (dbm_condition_id id = 0; id < DBM_MAIN_CONDITIONS; id++)
        if (is_in_panel(study, id, set)) {
            for (size_t i = 0; i < DBM_CHECKPOINTS; i++)
                write_point(script, (double)i, dbm_estimate_of(&study->scores[id].at[i], measure));
            fputs("e\n", script);
        }
}

/* The paper's Figure 2: a column for each set, and a row for each error. */
static heed_status draw_errors(const dbm_study *study, heed_error *error) {
    SCOPED_ARENA(scratch);
    chart *figure;
    const size_t sets = count_sets(study->design);
    TRY(chart_create(&scratch, 7.8, 5.8, &figure, error));
    FILE *script = figure->script;
    fprintf(script,
            "set multiplot layout 2,%zu margins 0.1,0.98,0.28,0.94 spacing 0.073,0.09\n"
            "set xrange [-0.3:2.3]\nset xtics ('sweep' 0, '10' 1, '50' 2)\n"
            "set yrange [0:%g]\nset ylabel 'Classification error'\n",
            sets, study->design->chance + 0.1);
    for (size_t i = 0; i < sets; i++) {
        fprintf(script, "set title '%s'\n", study->design->sets[i]);
        write_error_panel(script, study, study->design->sets[i], DBM_CLASS_ERROR);
        fputs("unset ylabel\n", script);
    }
    fputs("unset title\nset yrange [0:*]\nset ylabel 'Squared error per pixel'\n"
          "set xlabel 'Cycles'\n",
          script);
    for (size_t i = 0; i < sets; i++) {
        fputs("set key at graph 0, screen 0.17 top left Left reverse samplen 2\n", script);
        write_error_panel(script, study, study->design->sets[i], DBM_RECONSTRUCTION_ERROR);
        fputs("unset ylabel\n", script);
    }
    fputs("unset multiplot\n", script);
    return chart_save(figure, figure_path(study, "errors").text, error);
}

static void write_clutter_panel(FILE *script, const dbm_study *study, dbm_checkpoint checkpoint) {
    /* Suppression acts only in the cycles. */
    const size_t curves = DBM_CLUTTER_CURVES - (checkpoint == DBM_SWEEP);
    fputs("plot ", script);
    for (size_t curve = 0; curve < curves; curve++) {
        fputs("'-' with yerrorlines", script);
        write_style(script, &study->design->conditions[CLUTTER_PLAIN + curve], true);
    }
    write_chance(script, study);
    for (size_t curve = 0; curve < curves; curve++) {
        for (size_t level = 0; level < DBM_CLUTTER_LEVELS; level++)
            write_point(script, (double)(level * study->design->clutter_step),
                        study->clutter[curve][level].at[checkpoint].class_error);
        fputs("e\n", script);
    }
}

static heed_status draw_clutter(const dbm_study *study, heed_error *error) {
    SCOPED_ARENA(scratch);
    chart *figure;
    const size_t step = study->design->clutter_step;
    TRY(chart_create(&scratch, 7.8, 3, &figure, error));
    fprintf(
        figure->script,
        "set multiplot layout 1,2 margins 0.09,0.76,0.21,0.88 spacing 0.07\n"
        "set xrange [-1:%zu]\nset xtics %zu\nset yrange [0:%g]\nset xlabel 'Patches of clutter'\n"
        "set ylabel 'Classification error'\nset title 'After the sweep'\n",
        step * (DBM_CLUTTER_LEVELS - 1) + 1, step, study->design->chance + 0.1);
    write_clutter_panel(figure->script, study, DBM_SWEEP);
    fputs("unset ylabel\nset title 'After 50 cycles'\n"
          "set key at screen 0.77, graph 0.5 center left Left reverse samplen 2\n",
          figure->script);
    write_clutter_panel(figure->script, study, DBM_SETTLED);
    fputs("unset multiplot\n", figure->script);
    return chart_save(figure, figure_path(study, "clutter").text, error);
}

static heed_status write_learning_panel(FILE *script, const dbm_study *study, dbm_variant variant,
                                        heed_error *error) {
    SCOPED_ARENA(scratch);
    dbm_model model;
    dbm_history history;
    const char *name = DBM_VARIANT_NAMES[variant];
    TRY(dbm_load(&scratch, dbm_study_path(study, 0, name, "safetensors").text, &model, &history,
                 error));
    const size_t epochs = history.epochs / model.depth;
    fprintf(
        script,
        "set title '%s'\nset xrange [0:%zu]\nplot for [layer = 1:%zu] '-' with lines linewidth 1.5 "
        "linecolor " CHART_BLUE " dashtype layer title 'layer '.layer\n",
        name, epochs, model.depth);
    for (size_t i = 0; i < history.epochs; i++)
        fprintf(script, "%zu %g\n%s", i % epochs + 1, history.curve[i].mismatch,
                (i + 1) % epochs ? "" : "e\n");
    return HEED_OK;
}

static heed_status draw_learning(const dbm_study *study, heed_error *error) {
    SCOPED_ARENA(scratch);
    chart *figure;
    TRY(chart_create(&scratch, 7.8, 2.6, &figure, error));
    fputs("set multiplot layout 1,2 margins 0.1,0.85,0.24,0.87 spacing 0.08\nset yrange [0:*]\n"
          "set xlabel 'Epoch'\nset ylabel 'Mismatch'\n",
          figure->script);
    TRY(write_learning_panel(figure->script, study, DBM_PLAIN, error));
    fputs("unset ylabel\nset key at screen 0.86, graph 0.5 center left Left reverse samplen 3\n",
          figure->script);
    TRY(write_learning_panel(figure->script, study, DBM_RRF, error));
    fputs("unset multiplot\n", figure->script);
    return chart_save(figure, figure_path(study, "learning").text, error);
}

heed_status dbm_study_draw(const dbm_study *study, heed_error *error) {
    TRY(draw_sets(study, error));
    TRY(draw_settling(study, error));
    TRY(draw_errors(study, error));
    TRY(draw_learning(study, error));
    return study->options->main_only ? HEED_OK : draw_clutter(study, error);
}
