/* Finds the name that a mistyped one was meant to be. */
#ifndef HEED_ENGINE_CORE_SPELLING_H
#define HEED_ENGINE_CORE_SPELLING_H

#include <stddef.h>

/* Set `typed`, and offer each known name. */
typedef struct {
    const char *typed;
    const char *nearest; /* the first of the nearest; NULL while none is near enough to suggest */
    size_t distance;
} spelling;

void spelling_offer(spelling *search, const char *known);

#endif
