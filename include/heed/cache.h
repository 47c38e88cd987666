/* Feature caches: images passed once through a network's convolutions, and kept by class.
 *
 * These calls keep none of the caller's pointers, and only heed_cache_open gives anything to free.
 * Any may run at once, from different threads; but two that write to one folder give HEED_CONFLICT.
 */
#ifndef HEED_CACHE_H
#define HEED_CACHE_H

#include <heed/runtime.h>

HEED_BEGIN_C

typedef enum {
    /* The model's own: the short side to 256 (ResNets: 235), and then the central 224×224. */
    HEED_RESIZE_CROP = 0,
    /* The gain paper's: straight to 224×224, by nearest neighbour. */
    HEED_RESIZE_SQUASH,
} heed_resize;

/* "crop", "squash", and then NULL. Static and read-only. */
extern const char *const heed_resize_names[];

/* Zero gives each optional field its default. */
typedef struct {
    const char *const *inputs; /* (input_count): archives, which may hold archives, and folders */
    size_t input_count;
    const char *out;    /* the cache, a folder */
    const char *model;  /* one of HEED_MODEL_NAMES, "vgg16" by default, or a weights file */
    const char *labels; /* a label file, for images whose path holds no WordNet id */
    const char *match;  /* a shell pattern: only members whose path matches it are read */
    heed_resize resize;
    const char *place; /* the stage whose output is kept, such as "pool4"; NULL for the last */
} heed_extract_options;

typedef struct {
    size_t images, classes;
    size_t skipped; /* images that could not be decoded; the cache's skipped.csv names them */
    double density; /* the share of features that are not zero */
} heed_cache_summary;

/* Makes the cache, resuming an unfinished one. A finished one with the same images and settings
 * is left as it is, even if their files were touched or copied; one with others gives
 * HEED_CONFLICT. Skipping more than 1% of the images gives HEED_BAD_INPUT, although the cache of
 * the rest is finished. The caller's `summary` is filled on success only. Under ranks
 * (heed/ranks.h), all of them share the work. */
heed_status heed_extract(const heed_extract_options *options, heed_cache_summary *summary,
                         const heed_runtime *runtime, heed_error *error);

/* Reads the whole cache, and checks every checksum, on the calling thread. Writes nothing. */
heed_status heed_cache_verify(const char *path, heed_error *error);

/* Writes features.npy (N, side, side, channels) float32, labels.npy (N) int64 and names.txt (N
 * lines) into the folder `out`, ordered by class and then by name. A finished export of the same
 * cache is left as it is, and one that was stopped starts again. */
heed_status heed_cache_export(const char *path, const char *out, const heed_runtime *runtime,
                              heed_error *error);

/* An open cache. It is mapped rather than read, and any number of threads may use it at once. */
typedef struct heed_cache heed_cache;

typedef struct {
    const char *name; /* lasts until the cache is closed */
    size_t label;
} heed_example;

/* The caller closes *cache, which is NULL after a failure. */
heed_status heed_cache_open(const char *path, heed_cache **cache, heed_error *error);

/* Accepts NULL. No other thread may still be using the cache. */
void heed_cache_close(heed_cache *cache);

/* Also gives the shape of each example's features: (side, side, channels). */
heed_cache_summary heed_cache_contents(const heed_cache *cache, size_t shape[3]);

/* Gives one example, in the order of an export. Unless `features` is NULL, checks them against
 * their checksum and copies them there. */
heed_status heed_cache_read(const heed_cache *cache, size_t index, heed_example *example,
                            float *features, heed_error *error);

HEED_END_C

#endif
