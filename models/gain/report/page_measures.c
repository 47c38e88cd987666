#include "models/gain/report/page.h"

#include "io/plot/html.h"

const char *const NETWORK_LABELS[] = {"Base", "Attended", "Gain for all classes", "Offset"};

static void write_network(FILE *page, const cell_summary *cell, heed_network network) {
    const convergence gains = cell->gains[network];
    if (isnan(cell->measures[network][HEED_ACCURACY_IN].mean))
        return;
    fprintf(page, "<tr><td class=\"text\">%s", NETWORK_LABELS[network]);
    if (gains.unconverged > 0 && gains.known == 1)
        fputs(" <mark>not converged</mark>", page);
    else if (gains.unconverged > 0)
        fprintf(page, " <mark>%zu of %zu not converged</mark>", gains.unconverged, gains.known);
    fputs("</td>", page);
    for (heed_measure measure = 0; measure < HEED_MEASURE_COUNT; measure++) {
        const estimated_mean found = cell->measures[network][measure];
        const int digits = measure < HEED_D_PRIME ? 3 : 2;
        fprintf(page, "<td>%s", BOUND_SIGNS[cell->bounds[network][measure]]);
        write_number(page, digits, found.mean);
        if (found.bounds.high > found.mean)
            fprintf(page, "<br><small>±%.*f</small>", digits, found.bounds.high - found.mean);
        fputs("</td>", page);
    }
    fputs("</tr>\n", page);
}

static void write_cell_name(FILE *page, const heed_cell *name) {
    fprintf(page, "<tr><th colspan=\"%d\">", 1 + HEED_MEASURE_COUNT);
    for (heed_axis axis = 0; axis < HEED_SEED; axis++) {
        fprintf(page, "%s%s ", axis ? ", " : "", AXIS_NAMES[axis]);
        html_text(page, name->values[axis]);
    }
    fputs("</th></tr>\n", page);
}

void write_measures(FILE *page, summary_list cells) {
    fputs("<table><thead><tr><th></th><th colspan=\"2\">Top-1</th><th colspan=\"2\">Top-5</th>"
          "<th colspan=\"4\">Signal detection</th></tr>\n"
          "<tr><th class=\"text\">Network</th><th>in set</th><th>out of set</th><th>in set</th>"
          "<th>out of set</th><th>hits</th><th>false alarms</th><th>d′</th><th>criterion</th></tr>"
          "</thead>\n<tbody>\n",
          page);
    for (const cell_summary *cell = cells.at; cell < cells.at + cells.count; cell++) {
        if (cell->name.values[HEED_PLACE][0])
            write_cell_name(page, &cell->name);
        for (heed_network network = 0; network < HEED_NETWORK_COUNT; network++)
            write_network(page, cell, network);
    }
    fputs("</tbody></table>\n", page);
}

void explain_measures(FILE *page, summary_list cells) {
    fputs(
        "<p class=\"note\">Means over the sets. A hit is a top answer in the set for an image from "
        "the set, and a false alarm is one for any other image. d′ is how well the answers tell "
        "the two apart. The criterion is their bias, and is lower when they favour the set.",
        page);
    if (has_bounds(cells))
        fputs(" A rate of 0 or 1 would make both infinite, so it is moved by half an image. The "
              "value, and any mean that has it, is then only a bound: ≥ marks a lower bound, ≤ an "
              "upper one, and ~ a mix of the two, which bounds nothing. The difference of two "
              "bounds need not have the sign of the true one.",
              page);
    fputs("</p>\n", page);
}
