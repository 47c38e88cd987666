/* A set's learning curve. */
#include "engine/core/numbers.h"
#include "io/formats/table.h"
#include "models/gain/gain_file.h"
#include "models/gain/report/figures.h"

enum { MOST_POINTS = 100, MOST_MARKED_POINTS = 12 };

typedef struct {
    interval epochs, losses;
    bool has_holdout;
} curve_extent;

/* Writes the block $curve. A long curve is thinned evenly, and keeps both its ends. */
static heed_status write_curve(FILE *script, const table *sheet, curve_extent *extent,
                               heed_error *error) {
    const size_t stride = divide_up(sheet->row_count, MOST_POINTS);
    *extent = (curve_extent){{0, 1}, {INFINITY, -INFINITY}};
    fputs("$curve << END\n", script);
    for (size_t i = 0; i < sheet->row_count; i++) {
        if (i % stride != 0 && i + 1 < sheet->row_count)
            continue;
        double epoch, training, holdout;
        TRY(table_number(sheet, &sheet->rows[i], "epoch", &epoch, error));
        TRY(table_number(sheet, &sheet->rows[i], "training_loss", &training, error));
        TRY(table_number(sheet, &sheet->rows[i], "holdout_loss", &holdout, error));
        fprintf(script, "%g %g %g\n", epoch, training, holdout);
        chart_widen(&extent->epochs, epoch);
        chart_widen(&extent->losses, training);
        chart_widen(&extent->losses, holdout);
        extent->has_holdout |= !isnan(holdout);
    }
    fputs("END\n", script);
    return HEED_OK;
}

heed_status draw_curve(const char *run, const char *set, buffer *svg, heed_error *error) {
    const file_path path = path_join(run, paths_of_set(set).curve.text);
    if (!path_exists(path.text))
        return HEED_OK;
    SCOPED_ARENA(scratch);
    table sheet;
    chart *figure;
    curve_extent extent;
    TRY(table_read(&scratch, path.text,
                   (const char *[]){"epoch", "training_loss", "holdout_loss", NULL}, &sheet,
                   error));
    TRY(chart_create(&scratch, 3, 1.8, &figure, error));
    FILE *script = figure->script;
    TRY(write_curve(script, &sheet, &extent, error));
    chart_set_range(script, "y", extent.losses, 0.05);
    fprintf(script,
            "set style data %s; set pointsize 0.4; set xlabel 'Epoch' offset 0,0.7\n"
            "set ylabel 'Loss' offset 1,0; set key above right maxrows 1 samplen 1.5\n"
            "set xrange [0:%g]; set xtics %g offset 0,0.3; set ytics %g\n"
            "plot $curve using 1:2 linetype 7 linewidth 2 linecolor " CHART_GREY
            " title 'training'",
            sheet.row_count <= MOST_MARKED_POINTS ? "linespoints" : "lines", extent.epochs.high,
            fmax(1, chart_tic_step(extent.epochs)), chart_tic_step(extent.losses));
    if (extent.has_holdout)
        fputs(", '' using 1:3 linetype 7 linewidth 2 linecolor " CHART_BLUE " title 'hold-out'",
              script);
    fputc('\n', script);
    return chart_draw(figure, CHART_SVG, svg, error);
}
