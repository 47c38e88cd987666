/* One checked, resumable download, through libcurl. */
#ifndef HEED_IO_NET_DOWNLOAD_H
#define HEED_IO_NET_DOWNLOAD_H

#include <heed/runtime.h>

/* `digest` is SHA-256 or MD5 in hexadecimal, told apart by length. The file appears at `path`
 * only once it matches. Concurrent downloads to one path wait for each other. */
heed_status download(const char *url, const char *digest, const char *path,
                     const heed_runtime *runtime, heed_error *error);

/* Fails if a file that was downloaded earlier is no longer whole. The digest takes a second to
 * check, so a quick checksum of the sound file is kept beside it, in PATH.checksum. */
heed_status download_verify(const char *path, const char *digest, const heed_runtime *runtime,
                            heed_error *error);

#endif
