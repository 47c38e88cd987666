/* The feature cache's format, and reading it. docs/formats.md gives the layout. */
#ifndef HEED_IO_CACHE_CACHE_H
#define HEED_IO_CACHE_CACHE_H

#include "engine/ops/sparse.h"
#include "io/formats/json.h"
#include "io/formats/shape.h"

#include <heed/cache.h>
#include <heed/classes.h>

#define CACHE_RECORD "cache.json"
#define CACHE_INDEX "index.bin"
#define CACHE_FEATURES "features.bin"
#define CACHE_SKIPPED "skipped.csv"

enum { CACHE_FORMAT = 1 };

/* As stored in the index, which is ordered by class and then by name. */
typedef struct {
    uint64_t offset;   /* of the masks in features.bin; the values follow them */
    uint64_t image;    /* the checksum of the image's file */
    uint64_t checksum; /* of the stored features, seeded with `image` */
    uint64_t name;     /* where it starts among the names, which follow the entries */
    uint32_t size;     /* of the stored features, a multiple of 8 */
    uint32_t label;
} cache_entry;

/* What made the features. Results from different origins must not be mixed. */
typedef struct {
    const char *model;   /* a name, or an absolute path */
    const char *weights; /* the checksum of that model's file */
    const char *resize;
    const char *place; /* the stage whose output they are; NULL for the last */
} feature_origin;

typedef struct {
    const char *path;
    json_t *description; /* the record's result */
    feature_origin origin;
    const char *checksum; /* of the index, which covers everything else */
    unsigned decoder;     /* its version when the images were last read */
    heed_cache_summary summary;
    array_shape shape;
    size_t words; /* in each example's masks */
    const cache_entry *entries;
    size_t class_start[HEED_CLASS_COUNT + 1]; /* class c is entries class_start[c … c + 1) */
    byte_span names, features;
} feature_cache;

/* Appends `count` features to `stored`, in the cache's form. */
heed_status cache_encode(const float *features, size_t count, buffer *stored, heed_error *error);

sparse_vector cache_decode(const void *stored, size_t words);

/* Maps the cache for the arena's lifetime. Only the index is read, and checked. */
heed_status cache_open(arena *owner, const char *path, feature_cache *cache, heed_error *error);

/* Checks the features of examples first … end − 1. Do so once before using them. */
heed_status cache_verify(const feature_cache *cache, size_t first, size_t end, heed_error *error);

sparse_vector cache_features(const feature_cache *cache, size_t example);

/* Asks for the examples to be read from the disk, without waiting for them. */
void cache_prefetch(const feature_cache *cache, const uint32_t *examples, size_t count);

/* Checks one example, and fills `dense`, of the cache's shape. */
heed_status cache_unpack(const feature_cache *cache, size_t example, float *dense,
                         heed_error *error);

const char *cache_name(const feature_cache *cache, size_t example);

static inline size_t cache_class_size(const feature_cache *cache, size_t label) {
    return cache->class_start[label + 1] - cache->class_start[label];
}

/* Fails unless the cache has the origin of `other`, a file that the message names. */
heed_status cache_check_origin(const feature_cache *cache, feature_origin origin, const char *other,
                               heed_error *error);

#endif
