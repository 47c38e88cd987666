#include "tests/support/server.h"

#include <netinet/in.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static void *serve(void *state) {
    mock_server *server = state;
    for (size_t turn = 0; server->responses[turn]; turn++) {
        const int client = accept(server->listener, NULL, NULL);
        const ssize_t got = read(client, server->requests[turn], sizeof *server->requests - 1);
        server->answered++;
        if (got > 0)
            dprintf(client, "HTTP/1.0 %s", server->responses[turn]);
        close(client);
    }
    close(server->listener);
    return NULL;
}

mock_server *server_start(const mock_server *script) {
    mock_server *server = memcpy(NEW(mock_server, 1), script, sizeof *script);
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *generic = (struct sockaddr *)&address;
    pthread_t thread;
    server->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert(bind(server->listener, generic, sizeof address) == 0 &&
              listen(server->listener, MOST_EXCHANGES) == 0 &&
              getsockname(server->listener, generic, &(socklen_t){sizeof address}) == 0);
    server->url = text_of("http://127.0.0.1:%d", ntohs(address.sin_port));
    setenv("no_proxy", "*", 1);
    cr_assert(pthread_create(&thread, NULL, serve, server) == 0 && pthread_detach(thread) == 0);
    return server;
}
