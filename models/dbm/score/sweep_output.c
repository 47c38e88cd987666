#include "models/dbm/score/sweep_output.h"

#include "engine/core/numbers.h"
#include "models/dbm/pictures/plot.h"
#include "models/dbm/score/score_table.h"

#include <math.h>

heed_status dbm_sweep_write_table(const heed_dbm_sweep *sweep, const heed_dbm_scores *scores,
                                  const char *path, heed_error *error) {
    SCOPED_ARENA(scratch);
    output_file *output;
    TRY(output_open(&scratch, path, &output, error));
    fprintf(output->stream, "%s,%s", heed_dbm_axis_names[sweep->axis], DBM_SCORE_COLUMNS);
    for (size_t i = 0; i < sweep->value_count; i++)
        for (size_t checkpoint = 0; checkpoint < scores->count; checkpoint++) {
            fprintf(output->stream, "%.12g,", sweep->values[i]);
            dbm_write_score(output->stream, &scores[i], &scores[i].at[checkpoint]);
        }
    return output_commit(output, error);
}

/* A curve for each checkpoint. */
static void plot_panel(FILE *script, const heed_dbm_sweep *sweep, const heed_dbm_scores *scores,
                       dbm_measure measure) {
    static const char *const COLOURS[] = {CHART_GREY, CHART_BLUE, CHART_ORANGE, CHART_GREEN,
                                          CHART_PURPLE};
    static const int MARKS[] = {5, 7, 9, 13};
    dbm_curve curves[HEED_DBM_MAX_CHECKPOINTS];
    char titles[HEED_DBM_MAX_CHECKPOINTS][32];
    for (size_t i = 0; i < scores->count; i++) {
        snprintf(titles[i], sizeof titles[i], "cycle %zu", scores->at[i].cycles);
        curves[i] = dbm_curve_across(scores, sweep->values, sweep->value_count, i, measure);
        curves[i].look =
            (dbm_look){COLOURS[i % COUNT_OF(COLOURS)], titles[i], MARKS[i % COUNT_OF(MARKS)]};
    }
    dbm_plot(script, curves, scores->count, NAN);
}

heed_status dbm_sweep_draw(const heed_dbm_sweep *sweep, const heed_dbm_scores *scores,
                           const char *stem, heed_error *error) {
    SCOPED_ARENA(scratch);
    const bool labelled = !isnan(scores->at[0].class_error.mean);
    const double first = sweep->values[0], last = sweep->values[sweep->value_count - 1];
    chart *figure;
    const double height = fmax(3, 0.3 * (double)scores->count); /* the key must fit one column */
    TRY(chart_create(&scratch, 7.8, height, &figure, error));
    FILE *script = figure->script;
    fprintf(script,
            "set multiplot layout 1,%d margins 0.1,0.83,0.21,0.94 spacing 0.12\n"
            "set xrange [%.17g:%.17g]\nset yrange [0:0.01 < *]\n",
            1 + labelled, first - (last - first) / 30, last + (last - first) / 30);
    if (sweep->axis == HEED_DBM_OVER_CLUTTER)
        fputs("set xlabel 'Patches of clutter'\n", script);
    else
        fprintf(script, sweep->layer ? "set xlabel 'ζ in layer %zu'\n" : "set xlabel 'ζ'\n",
                sweep->layer);
    if (labelled) {
        fputs("set ylabel 'Classification error'\n", script);
        plot_panel(script, sweep, scores, DBM_CLASS_ERROR);
    }
    fputs("set ylabel 'Squared error per pixel'\n"
          "set key at screen 0.84, screen 0.5 center left Left reverse samplen 2 maxcolumns 1\n",
          script);
    plot_panel(script, sweep, scores, DBM_RECONSTRUCTION_ERROR);
    fputs("unset multiplot\n", script);
    return chart_save(figure, stem, error);
}
