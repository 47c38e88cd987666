#include "io/net/download.h"

#include "engine/core/progress.h"
#include "io/fs/checksum.h"
#include "io/fs/file.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <nettle/base16.h>
#include <nettle/md5.h>
#include <nettle/nettle-meta.h>
#include <nettle/sha2.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { MEGABYTE = 1000 * 1000, STALL_SECONDS = 120 };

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

typedef struct {
    int draft;
    progress_meter meter;
    curl_off_t counted; /* bytes */
    heed_status status;
    const char *path;
    heed_error *error;
} transfer;

static size_t on_data(char *data, size_t size, size_t count, void *state) {
    transfer *job = state;
    const off_t end = lseek(job->draft, 0, SEEK_END);
    job->status = descriptor_write_at(job->draft, data, size * count, end, job->path, job->error);
    return job->status == HEED_OK ? size * count : 0;
}

static int on_progress(void *state, curl_off_t total, curl_off_t done, curl_off_t upload_total,
                       curl_off_t uploaded) {
    (void)upload_total, (void)uploaded;
    transfer *job = state;
    if (done > job->counted) {
        job->meter.work_total = (double)total;
        progress_add(&job->meter, (size_t)(done / MEGABYTE - job->counted / MEGABYTE),
                     (double)(done - job->counted));
        job->counted = done;
    }
    if (job->status == HEED_OK)
        job->status = cancel_check(job->meter.runtime, job->error);
    return job->status != HEED_OK;
}

/* Appends the rest of the URL's content to the draft. */
static heed_status transfer_rest(const char *url, transfer *job, heed_error *error) {
    SCOPED_ARENA(scratch);
    CURL *curl = curl_easy_init();
    TRY(arena_adopt(&scratch, curl, curl_easy_cleanup, error));
    char cause[CURL_ERROR_SIZE] = "";
    const curl_off_t kept = lseek(job->draft, 0, SEEK_END);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "heed/" HEED_VERSION);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, kept);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, job);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, job);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    const CURLcode outcome = curl_easy_perform(curl);
    TRY(job->status);
    /* A draft that cannot be continued goes on to the digest check, which keeps or removes it. */
    if (outcome == CURLE_OK || outcome == CURLE_RANGE_ERROR || outcome == CURLE_BAD_DOWNLOAD_RESUME)
        return HEED_OK;
    return FAIL(error, HEED_SYSTEM, "%s: cannot download: %s", url, cause);
}

heed_status download(const char *url, const char *digest, const char *path,
                     const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    const file_path draft = path_format("%s.part", path);
    transfer job = {
        .meter = progress_start(runtime, "download", "MB", 0), .path = path, .error = error};
    TRY(make_folders(path_parent(path).text, error));
    TRY(file_open(&scratch, draft.text, O_WRONLY | O_CREAT, &job.draft, error));
    if (flock(job.draft, LOCK_EX) != 0)
        return FAIL_ERRNO(error, draft.text, "lock");
    if (path_exists(path))
        return HEED_OK;

    notify(runtime, "downloading %s", url);
    TRY(transfer_rest(url, &job, error));
    progress_finish(&job.meter);
    bool matches;
    TRY(digest_matches(draft.text, digest, &matches, error));
    if (!matches) {
        unlink(draft.text);
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: the download does not match its checksum, and was removed; try again",
                    url);
    }
    if (fsync(job.draft) != 0 || rename(draft.text, path) != 0)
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
