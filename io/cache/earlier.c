#include "io/cache/earlier.h"

#include "engine/core/numbers.h"
#include "io/image/image.h"
#include "io/store/folder.h"

#include <stdlib.h>

/* Opening */

static heed_status add_cache(arena *owner, const char *path, feature_origin origin, buffer *caches,
                             heed_error *error) {
    feature_cache cache;
    if (!path_exists(path_join(path, CACHE_RECORD).text))
        return HEED_OK;
    const heed_status status = cache_open(owner, path, &cache, error);
    if (status == HEED_NO_MEMORY)
        return status;
    const bool usable = status == HEED_OK && cache.decoder <= DECODER_VERSION &&
                        cache_check_origin(&cache, origin, path, error) == HEED_OK;
    return usable ? buffer_append(caches, &cache, sizeof cache, error) : HEED_OK;
}

static heed_status add_superseded(arena *owner, const char *folder, feature_origin origin,
                                  buffer *caches, heed_error *error) {
    SCOPED_ARENA(scratch);
    name_list earlier;
    TRY(list_superseded(&scratch, folder, &earlier, error));
    for (size_t i = 0; i < earlier.count; i++)
        TRY(add_cache(owner, earlier.names[i], origin, caches, error));
    return HEED_OK;
}

static int compare_images(const void *first, const void *second) {
    const earlier_image *a = first, *b = second;
    if (a->key != b->key)
        return COMPARE(a->key, b->key);
    return a->cache != b->cache ? COMPARE(a->cache, b->cache) : COMPARE(a->example, b->example);
}

heed_status earlier_open(arena *owner, const char *folder, feature_origin origin,
                         earlier_caches *earlier, heed_error *error) {
    buffer *caches;
    TRY(buffer_create(owner, &caches, error));
    TRY(add_cache(owner, folder, origin, caches, error));
    const bool stands = caches->size > 0;
    TRY(add_cache(owner, path_join(folder, CACHE_NEXT).text, origin, caches, error));
    TRY(add_superseded(owner, folder, origin, caches, error));
    *earlier = (earlier_caches){caches->data, stands ? caches->data : NULL};

    const size_t count = caches->size / sizeof(feature_cache);
    for (size_t cache = 0; cache < count; cache++)
        earlier->image_count += earlier->caches[cache].summary.images;
    earlier_image *images = ARENA_NEW(owner, earlier_image, earlier->image_count), *next = images;
    TRY(arena_check(owner, error));
    for (uint32_t cache = 0; cache < count; cache++)
        for (uint32_t example = 0; example < earlier->caches[cache].summary.images; example++)
            *next++ =
                (earlier_image){earlier->caches[cache].entries[example].image, cache, example};
    qsort(images, earlier->image_count, sizeof *images, compare_images);
    earlier->images = images;
    return HEED_OK;
}

/* Finding */

/* How many images have a key below this one, or if `inclusive`, up to it. */
static size_t count_below(const earlier_caches *earlier, uint64_t key, bool inclusive) {
    size_t low = 0;
    for (size_t high = earlier->image_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const uint64_t there = earlier->images[middle].key;
        if (there < key || (inclusive && there == key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t earlier_find(const earlier_caches *earlier, uint64_t key, const earlier_image **first) {
    const size_t start = count_below(earlier, key, false);
    *first = earlier->images + start;
    return count_below(earlier, key, true) - start;
}

static bool is_sound(const earlier_caches *earlier, const earlier_image *image) {
    heed_error ignored;
    return earlier->unchecked || cache_verify(&earlier->caches[image->cache], image->example,
                                              image->example + 1, &ignored) == HEED_OK;
}

heed_status earlier_recall(const earlier_caches *earlier, byte_span file, uint64_t key,
                           buffer *storage, const earlier_image **found, heed_error *error) {
    const earlier_image *image;
    decoder_version since = 0; /* not yet known */
    *found = NULL;
    for (size_t left = earlier_find(earlier, key, &image); left > 0 && !*found; left--, image++) {
        const unsigned decoder = earlier->caches[image->cache].decoder;
        if (decoder < DECODER_VERSION && !since) {
            const heed_status status = image_stable_since(file, storage, &since, error);
            if (status != HEED_OK) /* a file that is refused today has no features */
                return status == HEED_BAD_INPUT ? HEED_OK : status;
        }
        if (decoder >= since && is_sound(earlier, image))
            *found = image;
    }
    return HEED_OK;
}

heed_status earlier_read(const earlier_caches *earlier, uint64_t key, uint64_t sum,
                         byte_span *stored, heed_error *error) {
    const earlier_image *image;
    for (size_t left = earlier_find(earlier, key, &image); left > 0; left--, image++) {
        const cache_entry *entry = earlier_entry(earlier, image);
        *stored =
            (byte_span){earlier->caches[image->cache].features.data + entry->offset, entry->size};
        if (entry->checksum == sum && is_sound(earlier, image))
            return HEED_OK;
    }
    return FAIL(error, HEED_BAD_INPUT,
                "an earlier cache changed while its features were in use; run the command again");
}
