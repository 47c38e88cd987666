/* The inputs of an extraction: which there are, and whether they are the same as before. */
#ifndef HEED_IO_INPUTS_H
#define HEED_IO_INPUTS_H

#include "io/document.h"

typedef struct {
    const char *const *paths;
    size_t count, bytes;
    json_t *description; /* for a recipe */
} input_list;

/* Fails if an input is missing. It looks into no folder. */
heed_status inputs_check(const char *const *given, size_t count, heed_error *error);

heed_status inputs_resolve(arena *owner, const char *const *given, size_t count, input_list *inputs,
                           heed_error *error);

#endif
