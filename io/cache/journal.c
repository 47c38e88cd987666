#include "io/cache/journal.h"

#include "engine/core/numbers.h"
#include "engine/mpi/ranks.h"
#include "io/fs/checksum.h"

#include <fcntl.h>
#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_PIECE_BYTES = 64 << 20, SECONDS_BETWEEN_SYNCS = 20, POSITION_BITS = 48 };

static size_t file_of(uint64_t offset) {
    return offset >> POSITION_BITS;
}

static off_t position_of(uint64_t offset) {
    return (off_t)(offset % (UINT64_C(1) << POSITION_BITS));
}

static file_path path_of(const journal *store, size_t file) {
    return file == 0 ? store->path : path_format("%s.%zu", store->path.text, file);
}

static heed_status open_file(arena *owner, journal *store, size_t file, heed_error *error) {
    return file_open(owner, path_of(store, file).text, O_RDWR | O_CREAT, &store->descriptors[file],
                     error);
}

/* Reading */

static int compare_keys(const void *a, const void *b) {
    return COMPARE(((const journal_piece *)a)->key, ((const journal_piece *)b)->key);
}

const journal_piece *journal_recall(const journal *store, uint64_t key) {
    return bsearch(&(journal_piece){.key = key}, store->earlier, store->earlier_count,
                   sizeof(journal_piece), compare_keys);
}

heed_status journal_read(const journal *store, const journal_piece *piece, buffer *content,
                         heed_error *error) {
    const size_t file = file_of(piece->offset);
    content->size = 0;
    TRY(buffer_reserve(content, piece->size, error));
    const ssize_t got =
        pread(store->descriptors[file], content->data, piece->size, position_of(piece->offset));
    if (got < 0)
        return FAIL_ERRNO(error, path_of(store, file).text, "read");
    content->size = (size_t)got;
    if (content->size != piece->size ||
        checksum(content->data, content->size, piece->key) != piece->checksum)
        return FAIL(error, HEED_BAD_INPUT, "%s: damaged; run the command again to repair it",
                    path_of(store, file).text);
    return HEED_OK;
}

/* Opening */

/* Lists a file's whole pieces and cuts off the rest. Each one's content follows its journal_piece.
 */
static heed_status recover_file(const journal *store, size_t file, buffer *pieces, uint64_t *end,
                                heed_error *error) {
    SCOPED_BUFFER(content);
    const int descriptor = store->descriptors[file];
    journal_piece piece;
    *end = (uint64_t)file << POSITION_BITS;
    while (pread(descriptor, &piece, sizeof piece, position_of(*end)) == sizeof piece &&
           piece.offset == *end + sizeof piece && piece.size <= MAX_PIECE_BYTES) {
        const heed_status status = journal_read(store, &piece, &content, error);
        if (status == HEED_BAD_INPUT)
            break;
        TRY(status);
        TRY(buffer_append(pieces, &piece, sizeof piece, error));
        *end = piece.offset + piece.size;
    }
    if (ftruncate(descriptor, position_of(*end)) != 0)
        return FAIL_ERRNO(error, path_of(store, file).text, "write");
    return HEED_OK;
}

static heed_status recover(arena *owner, journal *store, uint64_t *ends, heed_error *error) {
    buffer *pieces;
    TRY(buffer_create(owner, &pieces, error));
    TRY(buffer_reserve(pieces, 0, error));
    TRY(journal_reopen(owner, store, error));
    for (size_t file = 0; file < store->files; file++)
        TRY(recover_file(store, file, pieces, &ends[file], error));
    store->earlier = pieces->data;
    store->earlier_count = pieces->size / sizeof(journal_piece);
    qsort(pieces->data, store->earlier_count, sizeof(journal_piece), compare_keys);
    return HEED_OK;
}

heed_status journal_open_shared(arena *owner, const char *path, const heed_runtime *runtime,
                                journal *store, heed_error *error) {
    *store = (journal){path_format("%s", path), rank_count(runtime), .synced = omp_get_wtime()};
    while (rank_leads(runtime) && path_exists(path_of(store, store->files).text))
        store->files++;
    uint64_t *ends = ARENA_NEW(owner, uint64_t, store->files);
    store->descriptors = ARENA_NEW(owner, int, store->files);
    TRY(arena_check(owner, error));
    if (rank_leads(runtime))
        TRY(recover(owner, store, ends, error));

    ranks_pass(runtime, ends, rank_count(runtime) * sizeof *ends);
    RANKS_PASS(runtime, store->earlier_count);
    TRY(ranks_pass_array(owner, runtime, &store->earlier,
                         store->earlier_count * sizeof(journal_piece), error));
    store->end = ends[rank_of(runtime)];
    return rank_leads(runtime) ? HEED_OK : open_file(owner, store, rank_of(runtime), error);
}

heed_status journal_open(arena *owner, const char *path, journal *store, heed_error *error) {
    return journal_open_shared(owner, path, &(heed_runtime){0}, store, error);
}

heed_status journal_reopen(arena *owner, journal *store, heed_error *error) {
    for (size_t file = 0; file < store->files; file++)
        TRY(open_file(owner, store, file, error));
    return HEED_OK;
}

/* Writing */

heed_status journal_sync(journal *store, heed_error *error) {
    const size_t file = file_of(store->end);
    if (fdatasync(store->descriptors[file]) != 0)
        return FAIL_ERRNO(error, path_of(store, file).text, "write");
    return HEED_OK;
}

/* A crash may leave a hole where one thread's piece was to be. That loses only the pieces that
 * others wrote meanwhile. */
heed_status journal_append(journal *store, uint64_t key, byte_span content, journal_piece *piece,
                           heed_error *error) {
    const uint64_t start = atomic_fetch_add(&store->end, sizeof *piece + content.size);
    *piece = (journal_piece){key, checksum(content.data, content.size, key), content.size,
                             start + sizeof *piece};
    const int descriptor = store->descriptors[file_of(start)];
    const file_path path = path_of(store, file_of(start));
    TRY(descriptor_write_at(descriptor, piece, sizeof *piece, position_of(start), path.text,
                            error));
    TRY(descriptor_write_at(descriptor, content.data, content.size, position_of(piece->offset),
                            path.text, error));

    const double now = omp_get_wtime();
    double synced = store->synced;
    const bool due = now - synced >= SECONDS_BETWEEN_SYNCS &&
                     atomic_compare_exchange_strong(&store->synced, &synced, now);
    return due ? journal_sync(store, error) : HEED_OK;
}
