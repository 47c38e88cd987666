#include "cli/display.h"

#include <omp.h>
#include <stdio.h>
#include <unistd.h>

static const double SECONDS_BETWEEN_LOG_LINES = 15;

static const char *line_eraser(void) {
    return isatty(STDERR_FILENO) ? "\r\033[K" : "";
}

duration_text format_duration(double seconds) {
    duration_text duration;
    if (seconds < 120)
        snprintf(duration.text, sizeof duration.text, "%.*f s", seconds < 10, seconds);
    else if (seconds < 7200)
        snprintf(duration.text, sizeof duration.text, "%.0f min", seconds / 60);
    else
        snprintf(duration.text, sizeof duration.text, "%.1f h", seconds / 3600);
    return duration;
}

/* A log gets a stage's first line after two seconds, when the rate means something. */
static bool log_line_is_due(const heed_progress *progress) {
    static double last_line;
    const double now = omp_get_wtime(), since = now - last_line;
    if (progress->seconds < 2 || (since < progress->seconds && since < SECONDS_BETWEEN_LOG_LINES))
        return false;
    last_line = now;
    return true;
}

void display_progress(const heed_progress *progress, void *unused) {
    (void)unused;
    const bool terminal = isatty(STDERR_FILENO);
    if (!terminal && !progress->finished && !log_line_is_due(progress))
        return;
    const double rate = progress->seconds > 0 ? (double)progress->done / progress->seconds : 0;
    fprintf(stderr, "%s%s: %zu %s, %.*f/s", line_eraser(), progress->stage, progress->done,
            progress->unit, rate < 100, rate);
    if (progress->finished)
        fprintf(stderr, ", done in %s", format_duration(progress->seconds).text);
    else if (progress->share > 0)
        fprintf(stderr, ", %.0f%%, %s%s left", 100 * progress->share,
                progress->may_end_early ? "at most " : "",
                format_duration(progress->seconds * (1 / progress->share - 1)).text);
    if (progress->finished || !terminal)
        fputc('\n', stderr);
}

void display_notice(const char *message, void *unused) {
    (void)unused;
    fprintf(stderr, "%sheed: %s\n", line_eraser(), message);
}
