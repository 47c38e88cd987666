/* An HTTP server on the loopback, which follows a script. */
#ifndef HEED_TESTS_SUPPORT_SERVER_H
#define HEED_TESTS_SUPPORT_SERVER_H

#include "tests/support/support.h"

enum { MOST_EXCHANGES = 8 };

typedef struct {
    const char *responses[MOST_EXCHANGES + 1]; /* each from its status code on; ends with NULL */
    char requests[MOST_EXCHANGES][2048];
    _Atomic size_t answered;
    const char *url; /* without a final slash */
    int listener;
} mock_server;

/* Gives each response to one connection, in turn, and hangs up. Turns proxies off for the test. */
#define SERVE(...) server_start(&(mock_server){{__VA_ARGS__}})

mock_server *server_start(const mock_server *script);

#endif
