/* The inputs of an extraction: which there are, and whether they are the same as before. */
#ifndef HEED_IO_FS_INPUTS_H
#define HEED_IO_FS_INPUTS_H

#include "io/formats/json.h"

typedef struct {
    const char *const *paths; /* with ranges written out */
    size_t count;
    size_t bytes;        /* 0 if one is a pipe */
    bool piped;          /* one is a pipe, which only one process can read, once */
    json_t *description; /* for a recipe */
} input_list;

/* Appends each path that `given` stands for (io/fs/range.h) to a buffer of const char *, and fails
 * at the first that is missing. "-" is standard input. */
heed_status inputs_expand(arena *owner, const char *given, buffer *paths, heed_error *error);

/* Fails if an input is missing. It looks into no folder. */
heed_status inputs_check(const char *const *given, size_t count, heed_error *error);

/* The folder `output` does not count as a part of an input that holds it. */
heed_status inputs_resolve(arena *owner, const char *const *given, size_t count, const char *output,
                           input_list *inputs, heed_error *error);

#endif
