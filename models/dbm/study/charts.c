/* A study's charts. */
#include "models/dbm/model/store.h"
#include "models/dbm/pictures/plot.h"
#include "models/dbm/study/study.h"

#include <math.h>
#include <string.h>

/* A model and mechanism look the same in every chart. */
static dbm_look look_of(const dbm_condition *condition) {
    static const dbm_look LOOKS[DBM_VARIANTS][DBM_SPOTLIGHT + 1] = {
        [DBM_PLAIN] = {{CHART_BLUE, "plain", 5}},
        [DBM_PLAIN_2] = {{CHART_GREY, "plain, two layers", 4}},
        [DBM_RRF] = {{CHART_ORANGE, "RRF", 7},
                     {CHART_GREEN, "RRF + suppression", 9},
                     {CHART_PURPLE, "RRF + spotlight", 13}},
    };
    return LOOKS[condition->variant][condition->mechanism];
}

static void write_error_panel(FILE *script, const dbm_study *study, const char *set,
                              dbm_measure measure) {
    dbm_curve curves[DBM_MAIN_CONDITIONS], *curve = curves;
    for (dbm_condition_id id = 0; id < DBM_MAIN_CONDITIONS; id++) {
        const dbm_condition *condition = &study->design->conditions[id];
        if (!dbm_study_runs(study, id) || strcmp(condition->data, set) != 0)
            continue;
        *curve = (dbm_curve){look_of(condition), DBM_CHECKPOINTS};
        for (size_t i = 0; i < DBM_CHECKPOINTS; i++) {
            curve->x[i] = (double)i;
            curve->y[i] = dbm_estimate_of(&study->scores[id].at[i], measure);
        }
        curve++;
    }
    dbm_plot(script, curves, (size_t)(curve - curves),
             measure == DBM_CLASS_ERROR ? study->design->chance : NAN);
}

/* The paper's Figure 2: a column for each set, and a row for each error. */
static heed_status draw_errors(const dbm_study *study, heed_error *error) {
    SCOPED_ARENA(scratch);
    chart *figure;
    const size_t sets = study->design->set_count;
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
    return chart_save(figure, dbm_study_figure(study, "errors").text, error);
}

static void write_clutter_panel(FILE *script, const dbm_study *study, dbm_checkpoint checkpoint) {
    /* Suppression acts only in the cycles. */
    const size_t count = DBM_CLUTTER_CURVES - (checkpoint == DBM_SWEEP);
    dbm_curve curves[DBM_CLUTTER_CURVES];
    double patches[DBM_CLUTTER_LEVELS];
    for (size_t level = 0; level < DBM_CLUTTER_LEVELS; level++)
        patches[level] = (double)dbm_clutter_level(study->design->sets[0], level);
    for (size_t i = 0; i < count; i++) {
        curves[i] = dbm_curve_across(study->clutter[i], patches, DBM_CLUTTER_LEVELS, checkpoint,
                                     DBM_CLASS_ERROR);
        curves[i].look = look_of(&study->design->conditions[CLUTTER_PLAIN + i]);
    }
    dbm_plot(script, curves, count, study->design->chance);
}

static heed_status draw_clutter(const dbm_study *study, heed_error *error) {
    SCOPED_ARENA(scratch);
    chart *figure;
    const size_t step = dbm_clutter_level(study->design->sets[0], 1);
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
    return chart_save(figure, dbm_study_figure(study, "clutter").text, error);
}

static heed_status write_learning_panel(FILE *script, const dbm_study *study, dbm_variant variant,
                                        heed_error *error) {
    SCOPED_ARENA(scratch);
    dbm_model model;
    dbm_history history;
    TRY(dbm_load(&scratch, dbm_study_model(study, variant, 0).text, &model, &history, error));
    const size_t epochs = dbm_study_training(study, variant, 0).recipe.epochs;
    fprintf(
        script,
        "set title '%s'\nset xrange [0:%zu]\nplot for [layer = 1:%zu] '-' with lines linewidth 1.5 "
        "linecolor " CHART_BLUE " dashtype layer title 'layer '.layer\n",
        DBM_VARIANT_NAMES[variant], epochs, model.depth);
    for (size_t i = 0; i < model.depth * epochs; i++)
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
    return chart_save(figure, dbm_study_figure(study, "learning").text, error);
}

heed_status dbm_study_draw_charts(const dbm_study *study, heed_error *error) {
    TRY(draw_errors(study, error));
    TRY(draw_learning(study, error));
    return study->options->main_only ? HEED_OK : draw_clutter(study, error);
}
