/* The images that an extraction has met, and the index that they make. */
#ifndef HEED_IO_CACHE_LISTING_H
#define HEED_IO_CACHE_LISTING_H

#include "io/cache/earlier.h"
#include "io/cache/journal.h"

enum { SKIPPED = -1 };

typedef enum { IN_JOURNAL, IN_STANDING_CACHE, IN_SUPERSEDED_CACHE } feature_source;

/* A listing is a run of these. They hold no pointers, so the ranks' can be joined end to end. */
typedef struct {
    journal_piece piece; /* its offset means something only in the journal */
    feature_source source;
    int32_t label;  /* or SKIPPED */
    uint32_t bytes; /* from here to the next */
    char name[];    /* a skipped image's cause follows it */
} listed_image;

/* `image` gives the piece, the source and the label. */
heed_status listing_append(buffer *listing, const listed_image *image, const char *name,
                           const char *cause, heed_error *error);

/* Sets the labels that the listed examples have. */
void listing_labels(const buffer *listing, bool present[HEED_CLASS_COUNT]);

typedef struct {
    const listed_image **at;
    size_t count;
} image_order;

/* A cache, but for its features. */
typedef struct {
    image_order examples, skipped;
    size_t repeats; /* images that came again, and are kept once */
    size_t classes;
    buffer *index;
    uint64_t index_checksum, images_checksum;
} cache_outline;

/* The outline points into the listing, and does not depend on its order. */
heed_status listing_outline(arena *owner, const buffer *listing, cache_outline *outline,
                            heed_error *error);

/* Tells how the outline differs from the standing cache. */
heed_status outline_report_changes(const cache_outline *outline, const earlier_caches *earlier,
                                   const heed_runtime *runtime, heed_error *error);

#endif
