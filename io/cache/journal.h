/* An append-only store of checksummed pieces, found by key. After a crash it reopens with the
 * pieces that reached the disk whole.
 *
 * Each rank appends to a file of its own: PATH, PATH.1, PATH.2 and so on. An offset's top bits say
 * which, so any number of ranks can resume from them. */
#ifndef HEED_IO_CACHE_JOURNAL_H
#define HEED_IO_CACHE_JOURNAL_H

#include "io/fs/file.h"

#include <heed/runtime.h>

typedef struct {
    uint64_t key;
    uint64_t checksum; /* of the content, seeded with the key */
    uint64_t size, offset;
} journal_piece;

typedef struct {
    file_path path;
    size_t files;
    int *descriptors;             /* (files); ranks that assist open only their own */
    _Atomic uint64_t end;         /* the offset after this rank's last piece */
    _Atomic double synced;        /* when */
    const journal_piece *earlier; /* sorted by key: those that were there at opening */
    size_t earlier_count;
} journal;

/* Opens or creates the files, and cuts off anything after each one's last whole piece. */
heed_status journal_open(arena *owner, const char *path, journal *store, heed_error *error);

/* The same, on every rank at once. */
heed_status journal_open_shared(arena *owner, const char *path, const heed_runtime *runtime,
                                journal *store, heed_error *error);

/* A piece from before the journal was opened, or NULL. Safe beside appends. */
const journal_piece *journal_recall(const journal *store, uint64_t key);

/* Any number of threads may append at once. */
heed_status journal_append(journal *store, uint64_t key, byte_span content, journal_piece *piece,
                           heed_error *error);

/* Flushes this rank's pieces to the disk. */
heed_status journal_sync(journal *store, heed_error *error);

/* Lets the lead read what other ranks have synced, which NFS promises only after opening anew. */
heed_status journal_reopen(arena *owner, journal *store, heed_error *error);

/* Replaces the buffer's content with the piece's. */
heed_status journal_read(const journal *store, const journal_piece *piece, buffer *content,
                         heed_error *error);

#endif
