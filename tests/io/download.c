#include "io/net/download.h"
#include "tests/support/support.h"

#include <netinet/in.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* Of "abc", from FIPS 180 and RFC 1321. */
static const char SHA256[] = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
static const char MD5[] = "900150983cd24fb0d6963f7d28e17f72";

static heed_status get(const char *content, const char *digest, const char *name) {
    const char *url = text_of("file://%s", scratch_file("source", content));
    return download(url, digest, scratch(name), &(heed_runtime){0}, &test_error);
}

Test(download, is_kept_only_if_its_digest_matches) {
    ASSERT_OK(get("abc", SHA256, "a"));
    ASSERT_OK(get("abc", MD5, "b"));
    ASSERT_FAILS(get("abd", SHA256, "c"), HEED_BAD_INPUT, "checksum");
    cr_assert_str_eq(shell_ok("cat a b; ls"), "abcabca\nb\nsource\n");
}

Test(download, resumes_after_what_it_has) {
    scratch_file("a.part", "ab");
    ASSERT_OK(get("??c", SHA256, "a"));
    cr_assert_str_eq(read_text(scratch("a")), "abc");
}

/* Hangs up after "ab", and then gives "c" to a request for just that. */
static void *serve_in_two_parts(void *listener) {
    for (size_t part = 0; part < 2; part++) {
        char request[1024] = "";
        const int client = accept(*(int *)listener, NULL, NULL);
        if (read(client, request, sizeof request - 1) > 0)
            dprintf(client, strstr(request, "Range: bytes=2-")
                                ? "HTTP/1.1 206 Part\r\nContent-Range: bytes "
                                  "2-2/3\r\nContent-Length: 1\r\n\r\nc"
                                : "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nab");
        close(client);
    }
    return NULL;
}

Test(download, resumes_after_a_broken_connection) {
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    pthread_t server;
    cr_assert(bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
              listen(listener, 1) == 0 &&
              getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) ==
                  0 &&
              pthread_create(&server, NULL, serve_in_two_parts, &listener) == 0);
    setenv("no_proxy", "127.0.0.1", 1);
    const char *url = text_of("http://127.0.0.1:%d/a", ntohs(address.sin_port)),
               *path = scratch("a");
    ASSERT_FAILS(download(url, SHA256, path, &(heed_runtime){0}, &test_error), HEED_SYSTEM,
                 "cannot download");
    cr_assert(!path_exists(path));
    ASSERT_OK(download(url, SHA256, path, &(heed_runtime){0}, &test_error));
    cr_assert_str_eq(read_text(path), "abc");
    pthread_join(server, NULL);
}

Test(download, a_bit_that_flips_later_is_detected) {
    const heed_runtime runtime = {0};
    const char *path = scratch_file("a", "abc");
    ASSERT_OK(download_verify(path, SHA256, &runtime, &test_error));
    ASSERT_CONTAINS(read_text(scratch("a.checksum")), SHA256);
    scratch_file("a", "abb");
    ASSERT_FAILS(download_verify(path, SHA256, &runtime, &test_error), HEED_BAD_INPUT,
                 "a: damaged");
    scratch_file("a", "abc");
    scratch_file("a.checksum", "a damaged note is no reason to refuse the file");
    ASSERT_OK(download_verify(path, SHA256, &runtime, &test_error));
}
