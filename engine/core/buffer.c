#include "engine/core/buffer.h"

#include "engine/core/numbers.h"

#include <stdlib.h>
#include <string.h>

static void release_adopted(void *bytes) {
    buffer_release(bytes);
}

heed_status buffers_create(arena *owner, size_t count, buffer **created, heed_error *error) {
    *created = ARENA_NEW(owner, buffer, count);
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < count; i++)
        TRY(arena_adopt(owner, *created + i, release_adopted, error));
    return HEED_OK;
}

heed_status buffer_create(arena *owner, buffer **created, heed_error *error) {
    return buffers_create(owner, 1, created, error);
}

heed_status buffer_reserve(buffer *bytes, size_t extra, heed_error *error) {
    if (bytes->data && extra <= bytes->capacity - bytes->size)
        return HEED_OK;
    const size_t capacity = max_size(bytes->size + extra, bytes->capacity * 3 / 2 + CACHE_LINE);
    void *grown = realloc(bytes->data, capacity);
    if (!grown)
        return FAIL_MEMORY(error);
    bytes->data = grown;
    bytes->capacity = capacity;
    return HEED_OK;
}

heed_status buffer_append(buffer *bytes, const void *data, size_t size, heed_error *error) {
    TRY(buffer_reserve(bytes, size, error));
    if (size > 0)
        memcpy(buffer_end(bytes), data, size);
    bytes->size += size;
    return HEED_OK;
}

void buffer_release(buffer *bytes) {
    free(bytes->data);
    *bytes = (buffer){0};
}
