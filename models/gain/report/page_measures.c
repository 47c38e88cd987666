#include "models/gain/report/page.h"

#include "io/html.h"

const char *const NETWORK_LABELS[] = {"Base", "Attended", "Gain for all classes", "Offset on the logits"};

const char MEASURES_NOTE[] =
    "A hit is a top answer in the set for an image from the set, and a false alarm is one for any "
    "other image. d′ is how well the answers tell the two apart. The criterion is their bias, and is "
    "lower when they favour the set.";

static void write_network(FILE *page, const cell_summary *cell, heed_network network) {
    fprintf(page, "<td class=\"text\">%s</td>", NETWORK_LABELS[network]);
    for (heed_measure measure = 0; measure < HEED_MEASURE_COUNT; measure++) {
        const estimated_mean found = cell->measures[network][measure];
        const int digits = measure < HEED_D_PRIME ? 3 : 2;
        if (found.bounds.high > found.mean)
            fprintf(page, "<td>%.*f <small>±%.*f</small></td>", digits, found.mean, digits,
                    found.bounds.high - found.mean);
        else
            write_number_cell(page, digits, found.mean);
    }
    fputs("</tr>\n", page);
}

static void write_cell(FILE *page, const cell_summary *cell, heed_axis axes, bool with_base) {
    bool named = false;
    for (heed_network network = with_base ? HEED_BASE : HEED_ATTENDED; network < HEED_NETWORK_COUNT; network++) {
        if (isnan(cell->measures[network][HEED_ACCURACY_IN].mean))
            continue;
        fputs("<tr>", page);
        for (heed_axis axis = 0; axis < axes; axis++) {
            const bool shown = network == HEED_BASE ? axis == HEED_PLACE : !named;
            html_element(page, "th", shown ? cell->name.values[axis] : "");
        }
        named = network != HEED_BASE;
        write_network(page, cell, network);
    }
}

void write_measures(FILE *page, const cell_summary *cells, size_t count) {
    const heed_axis axes = cells->name.values[HEED_PLACE][0] ? HEED_SEED : 0;
    fprintf(page,
            "<table><thead><tr><th colspan=\"%u\"></th><th colspan=\"2\">Top-1</th>"
            "<th colspan=\"2\">Top-5</th><th colspan=\"4\">Signal detection</th></tr>\n<tr>",
            axes + 1);
    for (heed_axis axis = 0; axis < axes; axis++)
        fprintf(page, "<th class=\"text\">%s</th>", AXIS_NAMES[axis]);
    fputs("<th class=\"text\">network</th><th>in set</th><th>out of set</th><th>in set</th>"
          "<th>out of set</th><th>hits</th><th>false alarms</th><th>d′</th><th>criterion</th></tr>"
          "</thead>\n<tbody>\n",
          page);
    for (size_t i = 0; i < count; i++)
        write_cell(page, &cells[i], axes, i == 0 || !cells_agree(&cells[i].name, &cells[i - 1].name, HEED_SHAPE));
    fputs("</tbody></table>\n", page);
}
