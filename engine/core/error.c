#include "engine/core/error.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

void error_write(heed_error *error, const char *format, ...) {
    heed_error fresh;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);

    /* Messages quote users' text, which must not break the line or steer a terminal. */
    for (char *letter = fresh.message; *letter; letter++)
        if (iscntrl((unsigned char)*letter))
            *letter = ' ';
    *error = fresh;
}

void error_write_errno(heed_error *error, const char *path, const char *action) {
    char text[128];
    error_write(error, "%s: cannot %s: %s", path, action, strerror_r(errno, text, sizeof text));
}

void failure_record(shared_failure *failure, heed_status status, const heed_error *error) {
    heed_status none = HEED_OK;
    if (status != HEED_OK && atomic_compare_exchange_strong(&failure->status, &none, status))
        *failure->error = *error;
}
