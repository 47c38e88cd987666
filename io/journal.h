/* An append-only store of checksummed pieces, found by key. After a crash it reopens with every
 * piece that reached the disk whole. */
#ifndef HEED_IO_JOURNAL_H
#define HEED_IO_JOURNAL_H

#include "io/file.h"

typedef struct {
    uint64_t key;
    uint64_t checksum; /* of the content, seeded with the key */
    uint64_t size, offset;
} journal_piece;

typedef struct {
    file_path path;
    int descriptor;
    uint64_t size;
    buffer *earlier; /* of journal_piece, sorted by key: those that were there at opening */
    double synced;   /* when */
} journal;

/* Opens or creates the file, and cuts off anything after the last whole piece. */
heed_status journal_open(arena *owner, const char *path, journal *store, heed_error *error);

/* A piece from before the journal was opened, or NULL. Safe beside appends. */
const journal_piece *journal_recall(const journal *store, uint64_t key);

heed_status journal_append(journal *store, uint64_t key, byte_span content, journal_piece *piece,
                           heed_error *error);

/* Replaces the buffer's content with the piece's. */
heed_status journal_read(const journal *store, const journal_piece *piece, buffer *content,
                         heed_error *error);

#endif
