/* Raising and passing on failures. */
#ifndef HEED_ENGINE_CORE_ERROR_H
#define HEED_ENGINE_CORE_ERROR_H

#include <heed/status.h>

#define PRINTF_LIKE(format_index)                                                                  \
    __attribute__((format(printf, (format_index), (format_index) + 1)))

/* Sets the message. Its arguments may quote the old one, to add context. */
PRINTF_LIKE(2) void error_write(heed_error *error, const char *format, ...);

/* Sets the message to "PATH: cannot ACTION: " and errno's text. */
void error_write_errno(heed_error *error, const char *path, const char *action);

/* These are macros so that static analysis sees which status comes back. */
#define FAIL(error, status, ...) (error_write((error), __VA_ARGS__), (status))
#define FAIL_ERRNO(error, path, action) (error_write_errno((error), (path), (action)), HEED_SYSTEM)
#define FAIL_MEMORY(error) FAIL((error), HEED_NO_MEMORY, "out of memory")

/* Returns from the caller on failure. Scoped arenas and buffers clean up on the way out. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const heed_status try_status = (call);                                                     \
        if (try_status != HEED_OK)                                                                 \
            return try_status;                                                                     \
    } while (0)

/* The first failure among concurrent tasks. Later tasks see it and skip their work. */
typedef struct {
    _Atomic heed_status status;
    heed_error *error; /* read it only after the tasks have ended */
} shared_failure;

/* Keeps `status` and `error` if this is the first failure. */
void failure_record(shared_failure *failure, heed_status status, const heed_error *error);

#endif
