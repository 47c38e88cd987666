/* A growable run of bytes. Setting `size` to 0 keeps the memory, so reuse allocates nothing. */
#ifndef HEED_ENGINE_CORE_BUFFER_H
#define HEED_ENGINE_CORE_BUFFER_H

#include "engine/core/arena.h"

typedef struct {
    void *data;
    size_t size, capacity;
} buffer;

/* Declares a buffer that is released when it goes out of scope. */
#define SCOPED_BUFFER(name) __attribute__((cleanup(buffer_release))) buffer name = {0}

/* An empty buffer that is released with the arena. */
heed_status buffer_create(arena *owner, buffer **created, heed_error *error);

/* An array of them. */
heed_status buffers_create(arena *owner, size_t count, buffer **created, heed_error *error);

/* Makes room for `extra` bytes at buffer_end, without changing the size. May move the data. */
heed_status buffer_reserve(buffer *bytes, size_t extra, heed_error *error);

heed_status buffer_append(buffer *bytes, const void *data, size_t size, heed_error *error);

void buffer_release(buffer *bytes);

static inline void *buffer_end(const buffer *bytes) {
    return (char *)bytes->data + bytes->size;
}

#endif
