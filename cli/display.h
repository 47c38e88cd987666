/* Progress and notices on stderr: one updating line on a terminal, occasional lines in a log. */
#ifndef HEED_CLI_DISPLAY_H
#define HEED_CLI_DISPLAY_H

#include <heed/runtime.h>

typedef struct {
    char text[32];
} duration_text;

/* Such as "12 s", "5 min" or "3.2 h". */
duration_text format_duration(double seconds);

void display_progress(const heed_progress *progress, void *unused);

/* Prints "heed: MESSAGE" on a line of its own. */
void display_notice(const char *message, void *unused);

#endif
