/* One checked, resumable download. */
#ifndef HEED_IO_NET_DOWNLOAD_H
#define HEED_IO_NET_DOWNLOAD_H

#include <heed/runtime.h>

typedef struct {
    const char *url;
    const char *digest;        /* SHA-256 or MD5 in hexadecimal, told apart by length */
    const char *token;         /* as in transfer_request */
    const char *const *copies; /* (copy_count): local files that may have the same content */
    size_t copy_count;
} download_source;

/* The file appears at `path` only once it matches its digest. Concurrent downloads to one path wait
 * for each other. */
heed_status download(const download_source *source, const char *path, const heed_runtime *runtime,
                     heed_error *error);

/* Fails if a file that was downloaded earlier is no longer whole. The digest takes a second to
 * check, so a quick checksum of the sound file is kept beside it, in PATH.checksum. */
heed_status download_verify(const char *path, const char *digest, const heed_runtime *runtime,
                            heed_error *error);

#endif
