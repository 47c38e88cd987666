/* A feature cache for programs that read it themselves. */
#include "io/cache/cache.h"

#include <stdlib.h>

struct heed_cache {
    arena memory;
    feature_cache stored;
};

heed_status heed_cache_open(const char *path, heed_cache **cache, heed_error *error) {
    *cache = NULL;
    heed_cache *opened = calloc(1, sizeof *opened);
    if (!opened)
        return FAIL_MEMORY(error);
    const heed_status status = cache_open(&opened->memory, path, &opened->stored, error);
    if (status == HEED_OK)
        *cache = opened;
    else
        heed_cache_close(opened);
    return status;
}

void heed_cache_close(heed_cache *cache) {
    if (cache)
        arena_release(&cache->memory);
    free(cache);
}

heed_cache_summary heed_cache_contents(const heed_cache *cache, size_t shape[3]) {
    memcpy(shape, cache->stored.shape.sizes, 3 * sizeof *shape);
    return cache->stored.summary;
}

heed_status heed_cache_read(const heed_cache *cache, size_t index, heed_example *example,
                            float *features, heed_error *error) {
    const feature_cache *stored = &cache->stored;
    if (index >= stored->summary.images)
        return FAIL(error, HEED_BAD_ARGUMENT, "%s: has no example %zu; its last is %zu",
                    stored->path, index, stored->summary.images - 1);
    *example = (heed_example){cache_name(stored, index), stored->entries[index].label};
    return features ? cache_unpack(stored, index, features, error) : HEED_OK;
}
