#include "io/cache/cache.h"

#include "engine/core/numbers.h"
#include "io/fs/checksum.h"
#include "io/image/image.h"
#include "io/store/folder.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

heed_status cache_encode(const float *features, size_t count, buffer *stored, heed_error *error) {
    const size_t words = count / WORD_BITS;
    TRY(buffer_reserve(stored, words * sizeof(uint64_t) + count * sizeof(float), error));
    uint64_t *masks = buffer_end(stored);
    float *values = (float *)(masks + words);
    size_t kept = sparse_pack(features, words, masks, values);
    if (kept % 2)
        values[kept++] = 0; /* keeps the next example's masks aligned */
    stored->size += words * sizeof *masks + kept * sizeof *values;
    return HEED_OK;
}

sparse_vector cache_decode(const void *stored, size_t words) {
    const uint64_t *masks = stored;
    return (sparse_vector){masks, (const float *)(masks + words)};
}

static heed_status read_description(arena *owner, feature_cache *cache, heed_error *error) {
    const file_path record = path_join(cache->path, CACHE_RECORD);
    if (!path_exists(cache->path))
        return FAIL_ERRNO(error, cache->path, "open");
    if (!path_exists(record.text))
        return FAIL(error, HEED_BAD_INPUT, "%s: not a feature cache; 'heed extract' makes one",
                    cache->path);
    json_t *recipe;
    TRY(record_read(owner, record.text, &recipe, &cache->description, error));
    if (!cache->description)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: the cache is unfinished; run its 'heed extract' again to resume",
                    cache->path);
    int format, sizes[3], counts[3];
    TRY(json_doc_unpack(cache->description, record.text, error, "{s:i}", "format", &format));
    if (format != CACHE_FORMAT)
        return FAIL(error, HEED_BAD_INPUT, "%s: cache format %d needs a newer heed", cache->path,
                    format);
    TRY(json_doc_unpack(cache->description, record.text, error,
                        "{s:s, s:s, s:s, s:s, s:[iii], s:i, s:i, s:i, s:F}", "model",
                        &cache->origin.model, "weights", &cache->origin.weights, "resize",
                        &cache->origin.resize, "checksum", &cache->checksum, "shape", &sizes[0],
                        &sizes[1], &sizes[2], "images", &counts[0], "classes", &counts[1],
                        "skipped", &counts[2], "density", &cache->summary.density));
    TRY(json_doc_unpack(cache->description, record.text, error, "{s?s}", "place",
                        &cache->origin.place));
    const json_t *decoder = json_object_get(recipe, "decoder");
    cache->decoder = decoder ? (unsigned)json_integer_value(decoder) : DECODER_FIRST;
    cache->shape = SHAPE((size_t)sizes[0], (size_t)sizes[1], (size_t)sizes[2]);
    cache->words = shape_count(cache->shape) / WORD_BITS;
    cache->summary.images = (size_t)counts[0];
    cache->summary.classes = (size_t)counts[1];
    cache->summary.skipped = (size_t)counts[2];
    return HEED_OK;
}

/* Counts the classes, and returns whether the entries tile features.bin in the order of labels. */
static bool index_classes(feature_cache *cache) {
    uint64_t offset = 0;
    uint32_t label = 0;
    for (size_t example = 0; example < cache->summary.images; example++) {
        const cache_entry *entry = &cache->entries[example];
        if (entry->offset != offset || entry->label < label || entry->label >= HEED_CLASS_COUNT ||
            entry->size % sizeof(uint64_t) != 0 || entry->size / sizeof(uint64_t) < cache->words ||
            entry->name >= cache->names.size)
            return false;
        offset += entry->size;
        label = entry->label;
        cache->class_start[label + 1]++;
    }
    for (size_t next = 1; next <= HEED_CLASS_COUNT; next++)
        cache->class_start[next] += cache->class_start[next - 1];
    return offset == cache->features.size;
}

heed_status cache_open(arena *owner, const char *path, feature_cache *cache, heed_error *error) {
    if (!path)
        return FAIL(error, HEED_BAD_ARGUMENT, "no feature cache was given");
    *cache = (feature_cache){.path = arena_printf(owner, "%s", path)};
    TRY(arena_check(owner, error));
    TRY(read_description(owner, cache, error));

    byte_span index;
    const file_path index_path = path_join(path, CACHE_INDEX);
    const file_path features_path = path_join(path, CACHE_FEATURES);
    TRY(file_map(owner, index_path.text, &index, error));
    TRY(file_map(owner, features_path.text, &cache->features, error));
    if (strcmp(checksum_format(checksum(index.data, index.size, 0)).text, cache->checksum) != 0 ||
        cache->summary.images == 0 || cache->summary.images > index.size / sizeof(cache_entry) ||
        index.data[index.size - 1])
        return FAIL(error, HEED_BAD_INPUT, "%s: damaged: its checksum is wrong", index_path.text);

    const size_t entry_bytes = cache->summary.images * sizeof(cache_entry);
    cache->entries = (const cache_entry *)index.data;
    cache->names = (byte_span){index.data + entry_bytes, index.size - entry_bytes};
    if (!index_classes(cache))
        return FAIL(error, HEED_BAD_INPUT, "%s: damaged or truncated: it does not fit its index",
                    features_path.text);
    return HEED_OK;
}

sparse_vector cache_features(const feature_cache *cache, size_t example) {
    return cache_decode(cache->features.data + cache->entries[example].offset, cache->words);
}

void cache_prefetch(const feature_cache *cache, const uint32_t *examples, size_t count) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (size_t i = 0; i < count; i++) {
        const cache_entry *entry = &cache->entries[examples[i]];
        const size_t before = entry->offset % page;
        madvise((void *)(cache->features.data + entry->offset - before), before + entry->size,
                MADV_WILLNEED);
    }
}

const char *cache_name(const feature_cache *cache, size_t example) {
    return (const char *)cache->names.data + cache->entries[example].name;
}

heed_status cache_verify(const feature_cache *cache, size_t first, size_t end, heed_error *error) {
    for (size_t example = first; example < end; example++) {
        const cache_entry *entry = &cache->entries[example];
        const uint64_t *masks = cache_features(cache, example).masks;
        const size_t room = (entry->size - cache->words * sizeof *masks) / sizeof(float);
        if (checksum(masks, entry->size, entry->image) != entry->checksum)
            return FAIL(error, HEED_BAD_INPUT, "%s: damaged: the checksum of %s is wrong",
                        path_join(cache->path, CACHE_FEATURES).text, cache_name(cache, example));
        if (round_up(sparse_count(masks, cache->words), 2) != room) /* no checksum covers a shape */
            return FAIL(error, HEED_BAD_INPUT, "%s: damaged: the shape %s does not fit %s",
                        path_join(cache->path, CACHE_RECORD).text, shape_format(cache->shape).text,
                        cache_name(cache, example));
    }
    return HEED_OK;
}

heed_status cache_unpack(const feature_cache *cache, size_t example, float *dense,
                         heed_error *error) {
    TRY(cache_verify(cache, example, example + 1, error));
    sparse_unpack(cache_features(cache, example), cache->words, dense);
    return HEED_OK;
}

heed_status heed_cache_verify(const char *path, heed_error *error) {
    SCOPED_ARENA(scratch);
    feature_cache cache;
    TRY(cache_open(&scratch, path, &cache, error));
    return cache_verify(&cache, 0, cache.summary.images, error);
}

static const char *place_of(feature_origin origin) {
    return origin.place ? origin.place : "the last place";
}

heed_status cache_check_origin(const feature_cache *cache, feature_origin origin, const char *other,
                               heed_error *error) {
    if (strcmp(cache->origin.weights, origin.weights) != 0)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: made with another model than %s: %s (checksum %s), not %s (%s)",
                    cache->path, other, cache->origin.model, cache->origin.weights, origin.model,
                    origin.weights);
    if (strcmp(cache->origin.resize, origin.resize) != 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: made with --resize %s, but %s with %s", cache->path,
                    cache->origin.resize, other, origin.resize);
    if (strcmp(place_of(cache->origin), place_of(origin)) != 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: made at %s, but %s at %s; give both one --place",
                    cache->path, place_of(cache->origin), other, place_of(origin));
    return HEED_OK;
}
