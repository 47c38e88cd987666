#include "io/cache/listing.h"

#include "engine/core/numbers.h"
#include "engine/core/progress.h"
#include "io/fs/checksum.h"

#include <stdlib.h>
#include <string.h>

heed_status listing_append(buffer *listing, const listed_image *image, const char *name,
                           const char *cause, heed_error *error) {
    const size_t bytes =
        round_up(sizeof(listed_image) + strlen(name) + strlen(cause) + 2, _Alignof(listed_image));
    TRY(buffer_reserve(listing, bytes, error));
    listed_image *added = memset(buffer_end(listing), 0, bytes);
    *added = (listed_image){image->piece, image->source, image->label, (uint32_t)bytes};
    memcpy(stpcpy(added->name, name) + 1, cause, strlen(cause) + 1);
    listing->size += bytes;
    return HEED_OK;
}

static const listed_image *image_at(const buffer *listing, size_t start) {
    return (const listed_image *)((const char *)listing->data + start);
}

void listing_labels(const buffer *listing, bool present[HEED_CLASS_COUNT]) {
    for (size_t start = 0; start < listing->size; start += image_at(listing, start)->bytes)
        if (image_at(listing, start)->label != SKIPPED)
            present[image_at(listing, start)->label] = true;
}

/* The outline */

/* Folders do not count, so that every layout of the same files gives the same order. */
static int compare_identity(const listed_image *a, const listed_image *b) {
    if (a->label != b->label)
        return COMPARE(a->label, b->label);
    const int order = a->label == SKIPPED ? strcmp(a->name, b->name)
                                          : strcmp(path_base(a->name), path_base(b->name));
    return order ? order : COMPARE(a->piece.key, b->piece.key);
}

static int compare_images(const void *first, const void *second) {
    const listed_image *a = *(const listed_image *const *)first,
                       *b = *(const listed_image *const *)second;
    const int order = compare_identity(a, b);
    return order ? order : strcmp(a->name, b->name);
}

static heed_status sort_images(arena *owner, const buffer *listing, cache_outline *outline,
                               heed_error *error) {
    const listed_image **all = ARENA_NEW(owner, const listed_image *, listing->size / sizeof **all);
    TRY(arena_check(owner, error));
    size_t count = 0, kept = 0, skips = 0;
    for (size_t start = 0; start < listing->size; start += all[count++]->bytes)
        all[count] = image_at(listing, start);
    qsort(all, count, sizeof(const listed_image *), compare_images);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || compare_identity(all[kept - 1], all[i]) != 0) {
            skips += all[i]->label == SKIPPED;
            all[kept++] = all[i];
        }
    *outline = (cache_outline){{all + skips, kept - skips}, {all, skips}, count - kept};
    return HEED_OK;
}

heed_status listing_outline(arena *owner, const buffer *listing, cache_outline *outline,
                            heed_error *error) {
    TRY(sort_images(owner, listing, outline, error));
    TRY(buffer_create(owner, &outline->index, error));
    const image_order examples = outline->examples;
    buffer *index = outline->index;
    uint64_t offset = 0, name = 0;
    for (size_t i = 0; i < examples.count; i++) {
        const listed_image *example = examples.at[i];
        const journal_piece *piece = &example->piece;
        const cache_entry entry = {offset,
                                   piece->key,
                                   piece->checksum,
                                   name,
                                   (uint32_t)piece->size,
                                   (uint32_t)example->label};
        TRY(buffer_append(index, &entry, sizeof entry, error));
        offset += entry.size;
        name += strlen(example->name) + 1;
        outline->classes += i == 0 || example->label != examples.at[i - 1]->label;
        outline->images_checksum =
            checksum(&entry.image, sizeof entry.image, outline->images_checksum + entry.label);
    }
    for (size_t i = 0; i < examples.count; i++)
        TRY(buffer_append(index, examples.at[i]->name, strlen(examples.at[i]->name) + 1, error));
    outline->index_checksum = checksum(index->data, index->size, 0);
    return HEED_OK;
}

/* Changes */

/* From the least to the most. */
typedef enum { KEPT, RENAMED, RELABELLED, RECOMPUTED, ADDED, GONE, CHANGE_COUNT } image_change;

/* Sets `met` for the standing cache's examples that have this one's file. */
static image_change change_of(const earlier_caches *earlier, const listed_image *example,
                              bool *met) {
    const earlier_image *old;
    image_change least = ADDED;
    size_t left = earlier_find(earlier, example->piece.key, &old);
    for (; left > 0 && old->cache == 0; left--, old++) {
        const cache_entry *entry = earlier_entry(earlier, old);
        const bool same_name =
            strcmp(cache_name(earlier->standing, old->example), example->name) == 0;
        const image_change change = example->source != IN_STANDING_CACHE  ? RECOMPUTED
                                    : (int)entry->label != example->label ? RELABELLED
                                    : same_name                           ? KEPT
                                                                          : RENAMED;
        least = change < least ? change : least;
        met[old->example] = true;
    }
    return least;
}

heed_status outline_report_changes(const cache_outline *outline, const earlier_caches *earlier,
                                   const heed_runtime *runtime, heed_error *error) {
    static const char *const WORDS[CHANGE_COUNT] = {
        "as they were", "renamed", "in another class", "decoded differently or repaired",
        "new",          "gone"};
    SCOPED_ARENA(scratch);
    const feature_cache *standing = earlier->standing;
    bool *met = ARENA_NEW(&scratch, bool, standing->summary.images);
    TRY(arena_check(&scratch, error));
    size_t counts[CHANGE_COUNT] = {0};
    for (size_t i = 0; i < outline->examples.count; i++)
        counts[change_of(earlier, outline->examples.at[i], met)]++;
    for (size_t example = 0; example < standing->summary.images; example++)
        counts[GONE] += !met[example];
    file_path text = path_format("%zu images %s", counts[KEPT], WORDS[KEPT]);
    for (image_change change = RENAMED; change < CHANGE_COUNT; change++)
        if (counts[change] > 0)
            text = path_format("%s, %zu %s", text.text, counts[change], WORDS[change]);
    notify(runtime, "%s: %s", standing->path, text.text);
    return HEED_OK;
}
