#include "io/net/download.h"

#include "engine/core/progress.h"
#include "io/fs/checksum.h"
#include "io/fs/file.h"
#include "io/net/transfer.h"

#include <fcntl.h>
#include <nettle/base16.h>
#include <nettle/md5.h>
#include <nettle/nettle-meta.h>
#include <nettle/sha2.h>
#include <string.h>
#include <unistd.h>

static heed_status digest_matches(const char *path, const char *expected, bool *matches,
                                  heed_error *error) {
    const bool is_md5 = strlen(expected) == BASE16_ENCODE_LENGTH((size_t)MD5_DIGEST_SIZE);
    const struct nettle_hash *hash = is_md5 ? &nettle_md5 : &nettle_sha256;
    SCOPED_ARENA(scratch);
    byte_span file;
    void *state = arena_allocate(&scratch, 1, hash->context_size);
    TRY(file_map(&scratch, path, &file, error));
    TRY(arena_check(&scratch, error));

    uint8_t digest[SHA256_DIGEST_SIZE];
    char text[BASE16_ENCODE_LENGTH(SHA256_DIGEST_SIZE) + 1] = {0};
    hash->init(state);
    hash->update(state, file.size, file.data);
    hash->digest(state, hash->digest_size, digest);
    base16_encode_update(text, hash->digest_size, digest);
    *matches = strcmp(text, expected) == 0;
    return HEED_OK;
}

/* `lock` is an empty arena, which then holds it. */
static heed_status await_lock(arena *lock, const char *path, const heed_runtime *runtime,
                              heed_error *error) {
    enum { NAP = 200000 }; /* microseconds */
    for (bool taken;; usleep(NAP)) {
        arena_release(lock);
        TRY(cancel_check(runtime, error));
        TRY(file_try_lock(lock, path, &taken, error));
        if (taken)
            return HEED_OK;
    }
}

/* NULL if there is none. One that cannot be read is passed over. */
static const char *find_sound_copy(const download_source *source) {
    heed_error ignored;
    for (size_t i = 0; i < source->copy_count; i++) {
        bool matches;
        if (digest_matches(source->copies[i], source->digest, &matches, &ignored) == HEED_OK &&
            matches)
            return source->copies[i];
    }
    return NULL;
}

static heed_status fill_draft(const download_source *source, int draft, const char *path,
                              const heed_runtime *runtime, heed_error *error) {
    const char *copy = find_sound_copy(source);
    if (!copy)
        return transfer_rest(&(transfer_request){source->url, source->token, draft, path}, runtime,
                             error);
    SCOPED_ARENA(scratch);
    byte_span bytes;
    notify(runtime, "copying %s", copy);
    TRY(file_map(&scratch, copy, &bytes, error));
    if (ftruncate(draft, 0) != 0)
        return FAIL_ERRNO(error, path, "write");
    return descriptor_write_at(draft, bytes.data, bytes.size, 0, path, error);
}

heed_status download(const download_source *source, const char *path, const heed_runtime *runtime,
                     heed_error *error) {
    SCOPED_ARENA(scratch);
    const file_path draft = path_format("%s.part", path);
    TRY(make_folders(path_parent(path).text, error));
    TRY(await_lock(&scratch, draft.text, runtime, error));
    if (path_exists(path)) {
        unlink(draft.text);
        return HEED_OK;
    }

    int descriptor;
    bool matches;
    TRY(file_open(&scratch, draft.text, O_WRONLY | O_CREAT, &descriptor, error));
    TRY(fill_draft(source, descriptor, path, runtime, error));
    TRY(digest_matches(draft.text, source->digest, &matches, error));
    if (!matches) {
        unlink(draft.text);
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: the download does not match its checksum, and was removed; try again",
                    path);
    }
    if (fsync(descriptor) != 0 || rename(draft.text, path) != 0)
        return FAIL_ERRNO(error, path, "write");
    return HEED_OK;
}

heed_status download_verify(const char *path, const char *digest, const heed_runtime *runtime,
                            heed_error *error) {
    SCOPED_BUFFER(kept);
    checksum_text sum;
    heed_error ignored; /* without the note, as in a read-only folder, the check is only slower */
    TRY(checksum_file_in_parts(path, runtime, &sum, error));
    const file_path note = path_format("%s.checksum", path);
    const file_path text = path_format("%s %s\n", digest, sum.text);
    if (file_read(note.text, PATH_MAX, &kept, &ignored) == HEED_OK &&
        strcmp(kept.data, text.text) == 0)
        return HEED_OK;

    bool matches;
    TRY(digest_matches(path, digest, &matches, error));
    if (!matches)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: damaged: its checksum is wrong; remove it, and it is downloaded again",
                    path);
    (void)file_write(note.text, text.text, strlen(text.text), &ignored);
    return HEED_OK;
}
