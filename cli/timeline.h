/* --trace: the spans of a command in Chrome's trace format, and a summary on stderr. */
#ifndef HEED_CLI_TIMELINE_H
#define HEED_CLI_TIMELINE_H

#include <heed/runtime.h>

/* Makes the runtime report its spans to the file. */
heed_status timeline_start(const char *path, heed_runtime *runtime, heed_error *error);

/* Completes the file, and prints each stage's share. Does nothing if no timeline was started. */
heed_status timeline_finish(heed_error *error);

#endif
