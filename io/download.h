/* One checked, resumable download, through libcurl. */
#ifndef HEED_IO_DOWNLOAD_H
#define HEED_IO_DOWNLOAD_H

#include <heed/runtime.h>

/* `digest` is SHA-256 or MD5 in hexadecimal, told apart by length. The file appears at `path`
 * only once it matches. Concurrent downloads to one path wait for each other. */
heed_status download(const char *url, const char *digest, const char *path,
                     const heed_runtime *runtime, heed_error *error);

#endif
