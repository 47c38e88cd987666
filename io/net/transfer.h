/* Appending a URL's content to a file, through libcurl. */
#ifndef HEED_IO_NET_TRANSFER_H
#define HEED_IO_NET_TRANSFER_H

#include <heed/runtime.h>

typedef struct {
    const char *url;
    const char *token; /* a bearer token for the URL's own scheme, host and port; may be NULL */
    int descriptor;    /* of a file that holds the content's beginning, or nothing */
    const char *path;  /* of that file, for messages */
} transfer_request;

/* Appends the rest of the content, unless the server cannot continue from there. A busy or failing
 * server is asked again a few times. Trusts SSL_CERT_FILE and SSL_CERT_DIR, where they are set. */
heed_status transfer_rest(const transfer_request *request, const heed_runtime *runtime,
                          heed_error *error);

#endif
