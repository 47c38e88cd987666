#include "io/journal.h"

#include "engine/numbers.h"
#include "io/checksum.h"

#include <fcntl.h>
#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_PIECE_BYTES = 64 << 20, SECONDS_BETWEEN_SYNCS = 20 };

static int compare_keys(const void *a, const void *b) {
    return COMPARE(((const journal_piece *)a)->key, ((const journal_piece *)b)->key);
}

heed_status journal_read(const journal *store, const journal_piece *piece, buffer *content,
                         heed_error *error) {
    content->size = 0;
    TRY(buffer_reserve(content, piece->size, error));
    const ssize_t got = pread(store->descriptor, content->data, piece->size, (off_t)piece->offset);
    if (got < 0)
        return FAIL_ERRNO(error, store->path.text, "read");
    content->size = (size_t)got;
    if (checksum(content->data, content->size, piece->key) != piece->checksum)
        return FAIL(error, HEED_BAD_INPUT, "%s: damaged; run the command again to repair it",
                    store->path.text);
    return HEED_OK;
}

/* On the disk, each piece's content follows its journal_piece. */
static heed_status scan(journal *store, heed_error *error) {
    SCOPED_BUFFER(content);
    journal_piece piece;
    while (pread(store->descriptor, &piece, sizeof piece, (off_t)store->size) == sizeof piece &&
           piece.offset == store->size + sizeof piece && piece.size <= MAX_PIECE_BYTES) {
        const heed_status status = journal_read(store, &piece, &content, error);
        if (status == HEED_BAD_INPUT)
            break;
        TRY(status);
        TRY(buffer_append(store->earlier, &piece, sizeof piece, error));
        store->size = piece.offset + piece.size;
    }
    return HEED_OK;
}

heed_status journal_open(arena *owner, const char *path, journal *store, heed_error *error) {
    *store = (journal){.path = path_format("%s", path), .synced = omp_get_wtime()};
    TRY(buffer_create(owner, &store->earlier, error));
    TRY(buffer_reserve(store->earlier, 0, error));
    TRY(file_open(owner, path, O_RDWR | O_CREAT | O_APPEND, &store->descriptor, error));
    TRY(scan(store, error));
    qsort(store->earlier->data, store->earlier->size / sizeof(journal_piece), sizeof(journal_piece),
          compare_keys);
    if (ftruncate(store->descriptor, (off_t)store->size) != 0)
        return FAIL_ERRNO(error, path, "write");
    return HEED_OK;
}

const journal_piece *journal_recall(const journal *store, uint64_t key) {
    return bsearch(&(journal_piece){.key = key}, store->earlier->data,
                   store->earlier->size / sizeof(journal_piece), sizeof(journal_piece),
                   compare_keys);
}

heed_status journal_append(journal *store, uint64_t key, byte_span content, journal_piece *piece,
                           heed_error *error) {
    *piece = (journal_piece){key, checksum(content.data, content.size, key), content.size,
                             store->size + sizeof *piece};
    TRY(descriptor_write(store->descriptor, piece, sizeof *piece, store->path.text, error));
    TRY(descriptor_write(store->descriptor, content.data, content.size, store->path.text, error));
    store->size = piece->offset + piece->size;

    if (omp_get_wtime() - store->synced < SECONDS_BETWEEN_SYNCS)
        return HEED_OK;
    store->synced = omp_get_wtime();
    return fdatasync(store->descriptor) == 0 ? HEED_OK
                                             : FAIL_ERRNO(error, store->path.text, "write");
}
