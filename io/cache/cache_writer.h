/* Writing a feature cache.
 *
 * Features first go to a journal, under the checksum of their image's file, so that an interrupted
 * extraction computes nothing twice. Finishing copies them out by class and name. That puts a task
 * set's examples side by side on the disk, and makes the cache's bytes independent of threads,
 * interruptions, and the order of the inputs.
 *
 * A finished cache stands untouched until its successor is whole, and lends it the features of the
 * images that have not changed (io/cache/earlier.h). */
#ifndef HEED_IO_CACHE_CACHE_WRITER_H
#define HEED_IO_CACHE_CACHE_WRITER_H

#include "io/cache/listing.h"
#include "io/store/folder.h"

typedef struct {
    const output_folder *folder;
    feature_origin origin;
    array_shape shape;
    journal store;
    earlier_caches earlier;
    buffer *listing; /* of the examples and the skipped images, each with its name */
} cache_writer;

/* Every rank of the folder's runtime opens the writer. */
heed_status cache_writer_open(arena *owner, const output_folder *folder, feature_origin origin,
                              array_shape shape, cache_writer *writer, heed_error *error);

/* For one rank, to learn whether the images would give the standing cache. It has no journal. */
heed_status cache_writer_open_to_compare(arena *owner, const output_folder *folder,
                                         const feature_cache *standing, cache_writer *writer,
                                         heed_error *error);

/* Lists an example whose features are in the journal. */
heed_status cache_writer_add(cache_writer *writer, const char *name, int label,
                             const journal_piece *piece, heed_error *error);

/* Lists one whose features are in an earlier cache. */
heed_status cache_writer_reuse(cache_writer *writer, const char *name, int label,
                               const earlier_image *image, heed_error *error);

heed_status cache_writer_skip(cache_writer *writer, const char *name, const char *cause,
                              heed_error *error);

/* Every rank calls this after its last example. Then the lead's writer has them all. */
heed_status cache_writer_collect(arena *owner, cache_writer *writer, heed_error *error);

/* Writes the cache's files and its record. An example that was added twice is kept once. If the
 * standing cache is the same, it stays and gets the new recipe. If not, it is superseded; but
 * unless that is the folder's policy, this fails with HEED_CONFLICT. A preview writes nothing. */
heed_status cache_writer_finish(cache_writer *writer, const product *cache, heed_error *error);

/* Removes the journals and drafts of a finished cache, which a kill may have left. */
heed_status cache_writer_tidy(const output_folder *folder, json_t *description, heed_error *error);

#endif
