/* An arena owns memory and handles, and releases them together, newest first.
 *
 * Exhaustion is sticky: make a group of allocations, then call arena_check once before using any
 * of them. An arena belongs to one thread at a time. */
#ifndef HEED_ENGINE_CORE_ARENA_H
#define HEED_ENGINE_CORE_ARENA_H

#include "engine/core/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    struct arena_item *newest;
    bool exhausted;
} arena;

/* Declares an arena that is released when it goes out of scope. */
#define SCOPED_ARENA(name) __attribute__((cleanup(arena_release))) arena name = {0}

#define ARENA_NEW(owner, type, count) ((type *)arena_allocate((owner), (count), sizeof(type)))

/* Zeroed memory, aligned to a cache line. */
void *arena_allocate(arena *owner, size_t count, size_t size);

PRINTF_LIKE(2) char *arena_printf(arena *owner, const char *format, ...);

heed_status arena_check(const arena *owner, heed_error *error);

/* Hands `resource` to the arena. NULL counts as a failed allocation, so a constructor's result
 * can be passed unchecked. On failure the resource has been released. */
heed_status arena_adopt(arena *owner, void *resource, void (*release)(void *), heed_error *error);

void arena_release(arena *owner);

#endif
