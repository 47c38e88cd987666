/* Named settings, given as text: on the command line, or in an INI file through inih. */
#ifndef HEED_IO_FORMATS_SETTINGS_H
#define HEED_IO_FORMATS_SETTINGS_H

#include "engine/core/buffer.h"

#include <stdint.h>

/* Exactly one of the targets is set. A list of settings ends with one that has no name. */
typedef struct {
    const char *name;
    const char *value_name, *help; /* for --help */
    bool required;

    bool *flag;
    const char **text;
    size_t *count;
    uint64_t *seed;
    double *real;
    unsigned *choice; /* an enum: the index within `choices`, which ends with NULL */
    const char *const *choices;
    buffer *texts; /* of const char *: a setting that may be given many times */
} setting;

/* Stores the value. Text is kept by pointer. A failure is HEED_BAD_ARGUMENT. */
heed_status setting_assign(const setting *target, const char *value, heed_error *error);

/* Reads an INI file, whose section headings only organise it. Text is kept in the arena. */
heed_status settings_read(arena *owner, const char *path, const setting *settings,
                          heed_error *error);

#endif
