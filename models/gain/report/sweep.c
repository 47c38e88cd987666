#include "models/gain/report/sweep.h"

#include "engine/core/numbers.h"
#include "io/plot/chart.h"
#include "io/plot/html.h"
#include "models/gain/report/page.h"
#include "models/gain/stages.h"

/* The figure has a panel for each of these, above one axis of cells. A place and a shape make a
 * group along that axis, within which lines join the intensities. */
static const struct {
    heed_measure measure;
    const char *label;
} PANELS[] = {{HEED_ACCURACY_IN, "Accuracy in set"},
              {HEED_ACCURACY_OUT, "Accuracy out of set"},
              {HEED_D_PRIME, "Sensitivity d′"},
              {HEED_CRITERION, "Criterion"}};

static const char *const COLOURS[HEED_NETWORK_COUNT] = {"'#999999'", CHART_BLUE, CHART_GREEN,
                                                        CHART_ORANGE};
static const char *const MARKERS[HEED_NETWORK_COUNT] = {"dashtype 2 pointtype 0", "pointtype 7",
                                                        "pointtype 5", "pointtype 9"};

/* Networks stand a little apart, so that their bars do not cover each other. */
static double position_of(size_t cell, heed_network network) {
    return (double)cell + 0.07 * ((double)network - HEED_ALL_CLASSES);
}

static bool starts_group(summary_list cells, size_t i) {
    return i == 0 || i == cells.count ||
           !cells_agree(&cells.at[i].name, &cells.at[i - 1].name, HEED_INTENSITY);
}

/* Writes the block $nNETWORK, with x, the mean and its interval. Returns whether it has a point. */
static bool write_series(FILE *script, summary_list cells, heed_network network,
                         heed_measure measure, interval *range) {
    bool any = false;
    fprintf(script, "$n%u << END\n", network);
    for (size_t i = 0; i < cells.count; i++) {
        const estimated_mean found = cells.at[i].measures[network][measure];
        fputs(i > 0 && starts_group(cells, i) ? "\n" : "", script);
        if (isnan(found.mean))
            continue;
        const interval bounds = {fmin(found.bounds.low, found.mean),
                                 fmax(found.bounds.high, found.mean)};
        if (network == HEED_BASE)
            fprintf(script, "%g %.9g\n%g %.9g\n", (double)i - 0.5, found.mean, (double)i + 0.5,
                    found.mean);
        else
            fprintf(script, "%g %.9g %.9g %.9g\n", position_of(i, network), found.mean, bounds.low,
                    bounds.high);
        chart_widen(range, bounds.low);
        chart_widen(range, bounds.high);
        any = true;
    }
    fputs("END\n", script);
    return any;
}

/* Puts its sign beside each mean that is only a bound. */
static void mark_bounds(FILE *script, summary_list cells, heed_network network,
                        heed_measure measure) {
    static const char *const OFFSETS[HEED_NETWORK_COUNT] = {"-3,0.5", "-1.1,0.55", "0.8,0.6",
                                                            "1.3,0.3"};
    for (size_t i = 0; i < cells.count; i++) {
        const bound_kind bound = cells.at[i].bounds[network][measure];
        if (bound != NO_BOUND)
            fprintf(script, "set label '%s' at %g,%.9g center offset %s textcolor %s front\n",
                    BOUND_SIGNS[bound], position_of(i, network),
                    cells.at[i].measures[network][measure].mean, OFFSETS[network],
                    COLOURS[network]);
    }
}

static void draw_panel(FILE *script, summary_list cells, size_t panel) {
    interval range = {INFINITY, -INFINITY};
    bool shown[HEED_NETWORK_COUNT];
    for (heed_network network = 0; network < HEED_NETWORK_COUNT; network++) {
        shown[network] = write_series(script, cells, network, PANELS[panel].measure, &range);
        mark_bounds(script, cells, network, PANELS[panel].measure);
    }
    if (range.low > range.high)
        range = (interval){0, 1};
    chart_set_range(script, "y", range, 0.1);
    fprintf(script, "set ytics %g\nset ylabel '%s'\nplot NaN notitle", chart_tic_step(range),
            PANELS[panel].label);
    for (heed_network network = 0; network < HEED_NETWORK_COUNT; network++) {
        if (shown[network] && network != HEED_BASE)
            fprintf(script, ", $n%u using 1:2:3:4 with yerrorbars linecolor %s pointsize 0 notitle",
                    network, COLOURS[network]);
        if (shown[network])
            fprintf(script,
                    ", $n%u using 1:2 with linespoints linecolor %s %s pointsize 0.5 linewidth 1.3 "
                    "title '%s'",
                    network, COLOURS[network], MARKERS[network], NETWORK_LABELS[network]);
    }
    fputs("\nunset key\nunset label\n", script);
}

/* Names each group above the first panel, and rules a line between groups in all of them. */
static void mark_groups(chart *figure, summary_list cells) {
    for (size_t first = 0, end = 1; end <= cells.count; end++) {
        if (!starts_group(cells, end))
            continue;
        const heed_cell *name = &cells.at[first].name;
        fputs("set label ", figure->script);
        chart_write_text(figure, name->values[HEED_PLACE]);
        fputs(".\"\\n\".", figure->script);
        chart_write_text(figure, name->values[HEED_SHAPE]);
        fprintf(figure->script, " at first %g, graph 1 center offset 0,1.6\n",
                (double)(first + end - 1) / 2);
        if (first > 0)
            fprintf(
                figure->script,
                "set arrow from first %zu-0.5, graph 0 rto 0, graph 1 nohead linecolor '#DDDDDD'\n",
                first);
        first = end;
    }
}

static void name_intensities(chart *figure, summary_list cells) {
    fputs("set xlabel 'Intensity' offset 0,0.5\nset xtics () offset 0,0.3\n", figure->script);
    for (size_t i = 0; i < cells.count; i++) {
        fputs("set xtics add (", figure->script);
        chart_write_tic(figure, cells.at[i].name.values[HEED_INTENSITY]);
        fprintf(figure->script, " %zu)\n", i);
    }
}

static heed_status draw_sweep(summary_list cells, const char *stem, heed_error *error) {
    SCOPED_ARENA(scratch);
    chart *figure;
    const double width = fmin(fmax(7.2, 0.5 * (double)cells.count), 100);
    TRY(chart_create(&scratch, width, 6.4, &figure, error));
    fprintf(figure->script,
            "set multiplot layout %zu,1 margins %g,0.985,0.075,0.89 spacing 0.025\n"
            "set key at screen 0.55,0.995 center top vertical maxrows 1 reverse Left samplen 2\n"
            "set xrange [-0.5:%zu.5]; set xtics 1; set format x ''; set errorbars 0.5\n"
            "set pointintervalbox 0.01\n",
            COUNT_OF(PANELS), 0.8 / width, cells.count - 1);
    mark_groups(figure, cells);
    for (size_t panel = 0; panel < COUNT_OF(PANELS); panel++) {
        if (panel + 1 == COUNT_OF(PANELS))
            name_intensities(figure, cells);
        draw_panel(figure->script, cells, panel);
    }
    fputs("unset multiplot\n", figure->script);
    return chart_save(figure, stem, error);
}

static heed_status write_page(result_list results, summary_list cells, json_t *provenance,
                              const char *folder, heed_error *error) {
    SCOPED_ARENA(scratch);
    output_file *output;
    TRY(output_open(&scratch, path_join(folder, REPORT_PAGE).text, &output, error));
    FILE *page = output->stream;
    html_begin(page, "Gain attention: a sweep");
    fputs(
        "<p>Each cell trained a gain for the same task sets, at its own place in the network, in "
        "its own shape, and with its own intensity: the set's share of the loss. Every value is a "
        "mean over the sets, and then over the seeds. Each cell's own report is in its folder, "
        "under the run's <code>cells</code>.</p>\n",
        page);
    write_convergence(page, cells,
                      "The table below counts them for each cell, whose own report names them.");
    write_left_out(page, results);
    fputs("<figure>", page);
    TRY(html_image_file(page, "image/svg+xml", path_join(folder, SWEEP_FIGURE ".svg").text,
                        "Accuracy, sensitivity and criterion by place, shape and intensity",
                        error));
    fputs(
        cells.at->seeds > 1
            ? "<figcaption>Bars, and ± in the table, are 95% intervals over the seeds (Student's). "
              "A seed orders the training examples, so they cover that noise alone, and not the "
              "choice of sets or of images."
            : "<figcaption>One seed gives no intervals.",
        page);
    fputs(has_bounds(cells) ? " A sign marks a bound, as the note under the table explains." : "",
          page);
    fputs("</figcaption></figure>\n<h2>The cells</h2>\n", page);
    write_measures(page, cells);
    explain_measures(page, cells);
    write_provenance(page, provenance);
    html_end(page);
    return output_commit(output, error);
}

heed_status report_sweep(result_list results, json_t *provenance, const char *folder,
                         heed_error *error) {
    SCOPED_ARENA(scratch);
    summary_list cells;
    TRY(summarise_cells(&scratch, results, &cells, error));
    TRY(cells_write(cells, path_join(folder, CELLS_FILE).text, error));
    TRY(draw_sweep(cells, path_join(folder, SWEEP_FIGURE).text, error));
    return write_page(results, cells, provenance, folder, error);
}
