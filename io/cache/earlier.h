/* The finished caches that a folder holds, as a source of features for the next one: the cache that
 * stands there, and those that it has superseded. An image is found by its file's checksum. */
#ifndef HEED_IO_CACHE_EARLIER_H
#define HEED_IO_CACHE_EARLIER_H

#include "io/cache/cache.h"

/* Where a cache is completed before it replaces another. */
#define CACHE_NEXT "next"

typedef struct {
    uint64_t key;
    uint32_t cache, example;
} earlier_image;

typedef struct {
    const feature_cache *caches;   /* the standing one first, and then from the newest */
    const feature_cache *standing; /* or NULL */
    const earlier_image *images;   /* by key, and then in the order of the caches */
    size_t image_count;
    bool unchecked; /* the features will not be copied, and so are not read */
} earlier_caches;

/* Takes the caches of this origin, and passes over any that does not open. */
heed_status earlier_open(arena *owner, const char *folder, feature_origin origin,
                         earlier_caches *earlier, heed_error *error);

/* The images that have this key are *first and the count − 1 after it. Returns that count. */
size_t earlier_find(const earlier_caches *earlier, uint64_t key, const earlier_image **first);

/* Finds sound features that were computed from the pixels that `file` gives today; or NULL. May
 * decode it into `storage`. Any number of threads may call this at once. */
heed_status earlier_recall(const earlier_caches *earlier, byte_span file, uint64_t key,
                           buffer *storage, const earlier_image **found, heed_error *error);

/* The stored features that have this key and this checksum. */
heed_status earlier_read(const earlier_caches *earlier, uint64_t key, uint64_t sum,
                         byte_span *stored, heed_error *error);

static inline const cache_entry *earlier_entry(const earlier_caches *earlier,
                                               const earlier_image *image) {
    return &earlier->caches[image->cache].entries[image->example];
}

#endif
