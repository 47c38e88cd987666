#include "io/plot/chart.h"

#include "engine/core/numbers.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static const char STYLE[] = "set encoding utf8\n"
                            "set border 3 linecolor '#444444'\n"
                            "set tics nomirror out scale 0.6 textcolor '#222222'\n"
                            "unset key\n";

static void release_chart(void *state) {
    chart *figure = state;
    if (figure->script)
        fclose(figure->script);
    free(figure->text);
}

heed_status chart_create(arena *owner, double width, double height, chart **figure,
                         heed_error *error) {
    chart *fresh = *figure = ARENA_NEW(owner, chart, 1);
    TRY(arena_adopt(owner, fresh, release_chart, error));
    *fresh = (chart){.width = width, .height = height};
    fresh->script = open_memstream(&fresh->text, &fresh->size);
    if (!fresh->script)
        return FAIL_MEMORY(error);
    fputs(STYLE, fresh->script);
    return HEED_OK;
}

/* What gnuplot would act on, and what stands for it. */
static const struct {
    const char *text, *written;
} ESCAPES[] = {
    /* Within single quotes gnuplot expands nothing, but two quotes in a row confuse its scan for
     * macros. So a quote goes in as an octal escape, in a double-quoted string of its own. */
    {"'", "'.\"\\047\".'"},
    /* The SVG driver passes these on as XML. An invisible word joiner breaks them up. */
    {"&#", "&\u2060#"},
    {"]>", "]\u2060>"},
    /* XML cannot hold these two non-characters. */
    {"\uFFFE", "\uFFFD"},
    {"\uFFFF", "\uFFFD"},
};

/* Writes what stands for the start of the text, and returns how many bytes that took. */
static size_t write_escaped(FILE *script, const char *text) {
    for (size_t i = 0; i < COUNT_OF(ESCAPES); i++)
        if (strncmp(text, ESCAPES[i].text, strlen(ESCAPES[i].text)) == 0) {
            fputs(ESCAPES[i].written, script);
            return strlen(ESCAPES[i].text);
        }
    fputc(iscntrl((unsigned char)*text) ? ' ' : *text, script);
    return 1;
}

static void write_string(FILE *script, const char *text, bool format) {
    fputc('\'', script);
    for (; *text; text += write_escaped(script, text))
        if (format && *text == '%')
            fputc('%', script);
    fputc('\'', script);
}

void chart_write_text(chart *figure, const char *text) {
    write_string(figure->script, text, false);
}

void chart_write_tic(chart *figure, const char *text) {
    write_string(figure->script, text, true);
}

enum { STREAMS = 3 };

static void close_streams(void *descriptors) {
    for (size_t i = 0; i < STREAMS; i++)
        close(((int *)descriptors)[i]);
}

static heed_status read_back(int descriptor, buffer *bytes, heed_error *error) {
    const size_t size = (size_t)lseek(descriptor, 0, SEEK_END);
    TRY(buffer_reserve(bytes, size, error));
    if (pread(descriptor, buffer_end(bytes), size, 0) != (ssize_t)size)
        return FAIL_ERRNO(error, "gnuplot", "read its output");
    bytes->size += size;
    return HEED_OK;
}

/* Its standard streams are files in memory, which cannot fill up and block as pipes do. */
static heed_status run_gnuplot(const int streams[STREAMS], heed_error *error) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < STREAMS; i++)
        posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    pid_t child;
    char *const arguments[] = {"gnuplot", "--default-settings", NULL};
    const int refusal = posix_spawnp(&child, "gnuplot", &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (refusal == ENOENT)
        return FAIL(error, HEED_SYSTEM,
                    "gnuplot draws the figures, and is not on the PATH; install it, or load its "
                    "module");
    errno = refusal;
    int outcome;
    if (refusal != 0 || TEMP_FAILURE_RETRY(waitpid(child, &outcome, 0)) < 0)
        return FAIL_ERRNO(error, "gnuplot", "run it to draw the figures");
    if (outcome == 0)
        return HEED_OK;
    SCOPED_BUFFER(complaint);
    TRY(read_back(streams[STDERR_FILENO], &complaint, error));
    return FAIL(error, HEED_SYSTEM, "gnuplot failed: %.*s", (int)complaint.size,
                (const char *)complaint.data);
}

static int write_terminal(int script, const chart *figure, chart_format format) {
    enum { POINTS_PER_INCH = 72, SVG_ZOOM = 2 }; /* the SVG driver rounds its positions */
    if (format == CHART_PDF)
        return dprintf(script, "set terminal pdfcairo noenhanced size %g,%g font 'Helvetica,12'\n",
                       figure->width, figure->height);
    return dprintf(script,
                   "set terminal svg noenhanced dynamic size %g,%g font 'Helvetica,%d' "
                   "background 'white' linewidth 1.2\n",
                   figure->width * POINTS_PER_INCH * SVG_ZOOM,
                   figure->height * POINTS_PER_INCH * SVG_ZOOM, 8 * SVG_ZOOM);
}

/* Cairo stamps the time into a PDF, so that no two would be the same. Spaces keep its offsets. */
static void blank_date(char *pdf, size_t size) {
    static const char KEY[] = "/CreationDate (";
    char *start = memmem(pdf, size, KEY, strlen(KEY));
    const char *end = start ? memchr(start, ')', size - (size_t)(start - pdf)) : NULL;
    if (end)
        memset(start, ' ', (size_t)(end + 1 - start));
}

heed_status chart_draw(chart *figure, chart_format format, buffer *image, heed_error *error) {
    if (fflush(figure->script) != 0 || ferror(figure->script))
        return FAIL_MEMORY(error);
    int streams[STREAMS];
    SCOPED_ARENA(scratch);
    for (size_t i = 0; i < STREAMS; i++)
        streams[i] = memfd_create("gnuplot", MFD_CLOEXEC);
    TRY(arena_adopt(&scratch, streams, close_streams, error));
    const int script = streams[STDIN_FILENO];
    if (write_terminal(script, figure, format) < 0 || dprintf(script, "%s", figure->text) < 0 ||
        lseek(script, 0, SEEK_SET) != 0)
        return FAIL_ERRNO(error, "gnuplot", "write its script");
    TRY(run_gnuplot(streams, error));
    const size_t start = image->size;
    TRY(read_back(streams[STDOUT_FILENO], image, error));
    if (format == CHART_PDF)
        blank_date((char *)image->data + start, image->size - start);
    return HEED_OK;
}

/* Of the two drivers, only the one for PDF is optional in a build of gnuplot. */
heed_status chart_check(heed_error *error) {
    SCOPED_ARENA(scratch);
    SCOPED_BUFFER(image);
    chart *blank;
    TRY(chart_create(&scratch, 1, 1, &blank, error));
    return chart_draw(blank, CHART_PDF, &image, error);
}

heed_status chart_save(chart *figure, const char *stem, heed_error *error) {
    static const char *const EXTENSIONS[] = {[CHART_SVG] = "svg", [CHART_PDF] = "pdf"};
    for (chart_format format = CHART_SVG; format <= CHART_PDF; format++) {
        SCOPED_BUFFER(image);
        TRY(chart_draw(figure, format, &image, error));
        TRY(file_write(path_format("%s.%s", stem, EXTENSIONS[format]).text, image.data, image.size,
                       error));
    }
    return HEED_OK;
}

void chart_widen(interval *range, double value) {
    *range = (interval){fmin(range->low, value), fmax(range->high, value)};
}

void chart_set_range(FILE *script, const char *axis, interval range, double margin) {
    const double pad = fmax(margin * (range.high - range.low), 0.005);
    fprintf(script, "set %srange [%g:%g]\n", axis, range.low - pad, range.high + pad);
}

double chart_tic_step(interval range) {
    const double least = fmax(range.high - range.low, 0.01) / 4.4;
    const double unit = pow(10, floor(log10(least)));
    return unit * (least <= unit ? 1 : least <= 2 * unit ? 2 : least <= 5 * unit ? 5 : 10);
}
