#include "io/net/transfer.h"

#include "engine/core/progress.h"
#include "io/fs/file.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MEGABYTE = 1000 * 1000, STALL_SECONDS = 120 };
enum { MOST_RETRIES = 5, LONGEST_PAUSE_SECONDS = 300 }; /* the span of Hugging Face's rate limits */
enum { HTTP_UNAUTHORIZED = 401, HTTP_TOO_MANY_REQUESTS = 429, HTTP_SERVER_ERRORS = 5 };

typedef struct {
    const transfer_request *request;
    progress_meter meter;
    curl_off_t counted; /* bytes */
    heed_status status;
    heed_error *error;
    char cause[CURL_ERROR_SIZE];
} transfer;

static size_t on_data(char *data, size_t size, size_t count, void *state) {
    transfer *job = state;
    const int file = job->request->descriptor;
    job->status = descriptor_write_at(file, data, size * count, lseek(file, 0, SEEK_END),
                                      job->request->path, job->error);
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

static void set_from_environment(CURL *curl, CURLoption option, const char *variable) {
    const char *value = getenv(variable);
    if (value && *value)
        curl_easy_setopt(curl, option, value);
}

static void configure(CURL *curl, transfer *job) {
    const transfer_request *request = job->request;
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "heed/" HEED_VERSION);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 20L);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE,
                     (curl_off_t)lseek(request->descriptor, 0, SEEK_END));
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, job->cause);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, job);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, job);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    set_from_environment(curl, CURLOPT_CAINFO, "SSL_CERT_FILE"); /* libcurl reads neither itself */
    set_from_environment(curl, CURLOPT_CAPATH, "SSL_CERT_DIR");
    if (request->token) { /* libcurl withholds it after a redirect to another origin */
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, request->token);
    }
}

/* A mirror's address may hold a user's name and password. */
static file_path without_credentials(const char *url) {
    const char *scheme_end = strstr(url, "://"), *authority = scheme_end ? scheme_end + 3 : url;
    const char *at = memrchr(authority, '@', strcspn(authority, "/"));
    return path_format("%.*s%s", (int)(authority - url), url, at ? at + 1 : authority);
}

static heed_status pause_for(curl_off_t seconds, const heed_runtime *runtime, heed_error *error) {
    enum { NAPS_A_SECOND = 10, NAP = 1000000 / NAPS_A_SECOND };
    for (curl_off_t nap = 0; nap < seconds * NAPS_A_SECOND; nap++) {
        TRY(cancel_check(runtime, error));
        usleep(NAP);
    }
    return HEED_OK;
}

/* The seconds before another try: what the server asks for, or else 1, 2, 4 and so on. 0 for none.
 */
static curl_off_t retry_delay(CURL *curl, long response, int retries) {
    curl_off_t asked = 0;
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &asked);
    const bool passing = response == HTTP_TOO_MANY_REQUESTS || response / 100 == HTTP_SERVER_ERRORS;
    if (!passing || retries == MOST_RETRIES || asked > LONGEST_PAUSE_SECONDS)
        return 0;
    return asked > 0 ? asked : 1 << retries;
}

heed_status transfer_rest(const transfer_request *request, const heed_runtime *runtime,
                          heed_error *error) {
    SCOPED_ARENA(scratch);
    const file_path url = without_credentials(request->url);
    transfer job = {request, progress_start(runtime, "download", "MB", 0), .error = error};
    CURL *curl = curl_easy_init();
    TRY(arena_adopt(&scratch, curl, curl_easy_cleanup, error));
    configure(curl, &job);
    notify(runtime, "downloading %s", url.text);
    for (int retries = 0;; retries++) {
        const CURLcode outcome = curl_easy_perform(curl);
        TRY(job.status);
        if (outcome == CURLE_OK || outcome == CURLE_RANGE_ERROR ||
            outcome == CURLE_BAD_DOWNLOAD_RESUME)
            break;
        long response = 0;
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response);
        const curl_off_t delay = retry_delay(curl, response, retries);
        if (delay == 0)
            return FAIL(error, HEED_SYSTEM, "%s: cannot download: %s%s", url.text,
                        job.cause[0] ? job.cause : curl_easy_strerror(outcome),
                        response == HTTP_UNAUTHORIZED && request->token ? "; is the token right?"
                                                                        : "");
        notify(runtime, "the server answered %ld; trying again in %d s", response, (int)delay);
        TRY(pause_for(delay, runtime, error));
    }
    progress_finish(&job.meter);
    return HEED_OK;
}
