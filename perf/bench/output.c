/* The harness's rows as a table, as a comparison of two runs, and as a roofline chart. */
#include "perf/bench/bench.h"

#include "io/plot/chart.h"

#include <math.h>
#include <string.h>

static double number(const json_t *row, const char *key) {
    const json_t *value = json_object_get(row, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static const char *text(const json_t *row, const char *key) {
    const char *value = json_string_value(json_object_get(row, key));
    return value ? value : "";
}

static void print_name(const json_t *row) {
    printf("%-8s %-60s", text(row, "group"), text(row, "name"));
}

static void print_seconds(double seconds) {
    const int scale = seconds >= 1 ? 0 : seconds >= 1e-3 ? 1 : 2;
    printf(" %7.2f %-2s", seconds * pow(1000, scale), (const char *[]){"s", "ms", "us"}[scale]);
}

static void print_share(double share) {
    if (isnan(share))
        printf(" %8s", "");
    else
        printf(" %7.0f%%", 100 * share);
}

void print_heading(void) {
    printf("%-69s %10s %8s %23s %8s %5s\n", "", "median", "spread", "a second", "roofline", "IPC");
}

void print_row(json_t *row) {
    print_name(row);
    print_seconds(number(row, "seconds"));
    print_share(number(row, "spread"));
    printf(" %14.1f %-8s", number(row, "rate"), text(row, "unit"));
    print_share(number(row, "roofline"));
    if (!isnan(number(row, "instructions_per_cycle")))
        printf(" %5.2f", number(row, "instructions_per_cycle"));
    putchar('\n');
    fflush(stdout);
}

static void compare_rows(const json_t *before, const json_t *after) {
    const double speed = number(before, "seconds") / number(after, "seconds");
    const double noise = fmax(0.03, number(before, "spread") + number(after, "spread"));
    print_name(after);
    print_seconds(number(before, "seconds"));
    print_seconds(number(after, "seconds"));
    printf(" %6.2fx %s\n", speed, fabs(speed - 1) <= noise ? "" : speed > 1 ? "faster" : "slower");
}

heed_status compare_files(const char *before, const char *after, heed_error *error) {
    SCOPED_ARENA(scratch);
    const char *paths[] = {before, after};
    json_t *rows[2], *file, *old_row, *new_row;
    for (size_t i = 0; i < 2; i++) {
        TRY(json_doc_read(&scratch, paths[i], &file, error));
        TRY(json_doc_unpack(file, paths[i], error, "{s:o}", "rows", &rows[i]));
    }
    printf("%-69s %10s %10s %7s\n", "", "before", "after", "speed");
    size_t old_index, new_index;
    json_array_foreach (rows[1], new_index, new_row)
        json_array_foreach (rows[0], old_index, old_row)
            if (strcmp(text(old_row, "group"), text(new_row, "group")) == 0 &&
                strcmp(text(old_row, "name"), text(new_row, "name")) == 0)
                compare_rows(old_row, new_row);
    return HEED_OK;
}

static void write_layers(FILE *script, const json_t *rows, const char *prefix) {
    fprintf(script, "$%s << END\nNaN NaN\n", prefix);
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row)
        if (strcmp(text(row, "group"), "layer") == 0 &&
            strncmp(text(row, "name"), prefix, strlen(prefix)) == 0)
            fprintf(script, "%g %g\n", number(row, "flops") / number(row, "bytes"),
                    number(row, "flops") / number(row, "seconds") / 1e9);
    fputs("END\n", script);
}

heed_status draw_roofline(const bench *suite, const char *stem, heed_error *error) {
    SCOPED_ARENA(scratch);
    chart *figure;
    TRY(chart_create(&scratch, 5.6, 3.2, &figure, error));
    write_layers(figure->script, suite->rows, "block");
    write_layers(figure->script, suite->rows, "fc");
    const roofline *limit = &suite->limits[HEED_ISA_BEST];
    fprintf(figure->script,
            "peak = %g; bandwidth = %g\n"
            "set logscale x 2; set xrange [1:256]; set yrange [0:1.1 * peak]; set samples 1000\n"
            "set xlabel 'FLOP for each byte of weights and activations'\n"
            "set ylabel 'GFLOP/s on one core'; set key bottom right samplen 2\n"
            "plot x * bandwidth < peak ? x * bandwidth : peak linewidth 2 linecolor " CHART_GREY
            " title 'measured limit', "
            "$block pointtype 7 pointsize 0.6 linecolor " CHART_BLUE " title 'convolutions', "
            "$fc pointtype 9 pointsize 0.7 linecolor " CHART_ORANGE " title 'fc6 to fc8, sparse'\n",
            limit->flops / 1e9, limit->bytes[FROM_MEMORY] / 1e9);
    return chart_save(figure, stem, error);
}
