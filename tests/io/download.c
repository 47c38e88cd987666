/* Downloads, from files and from servers on the loopback. */
#include "io/net/download.h"
#include "tests/support/faults.h"
#include "tests/support/server.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* Of "abc", from FIPS 180 and RFC 1321. */
static const char SHA256[] = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
static const char MD5[] = "900150983cd24fb0d6963f7d28e17f72";

static const char ABC[] = "200 OK\r\nContent-Length: 3\r\n\r\nabc";
static const char NOT_FOUND[] = "404 Not Found\r\n\r\n";
static const char TOKEN[] = "hf_madeUpToken";

static const heed_runtime SILENT;

static heed_status get(const char *content, const char *digest, const char *name) {
    const download_source source = {text_of("file://%s", scratch_file("source", content)), digest};
    return download(&source, scratch(name), &SILENT, &test_error);
}

static heed_status get_from(const mock_server *server, const char *name) {
    return download(&(download_source){server->url, SHA256}, scratch(name), &SILENT, &test_error);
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

Test(download, resumes_after_a_broken_connection) {
    const mock_server *server =
        SERVE("200 OK\r\nContent-Length: 3\r\n\r\nab",
              "206 Part\r\nContent-Range: bytes 2-2/3\r\nContent-Length: 1\r\n\r\nc");
    ASSERT_FAILS(get_from(server, "a"), HEED_SYSTEM, "cannot download");
    cr_assert(!path_exists(scratch("a")));
    ASSERT_OK(get_from(server, "a"));
    ASSERT_CONTAINS(server->requests[1], "Range: bytes=2-");
    cr_assert_str_eq(read_text(scratch("a")), "abc");
}

Test(download, asks_a_busy_server_again_but_not_for_ever) {
    const char *busy = "429 Slow Down\r\nRetry-After: 1\r\nContent-Length: 4\r\n\r\nbusy";
    ASSERT_OK(get_from(SERVE("503 Unavailable\r\n\r\nsorry", busy, ABC), "a"));
    cr_assert_str_eq(read_text(scratch("a")), "abc");
    ASSERT_FAILS(get_from(SERVE(busy, busy, busy, busy, busy, busy, ABC), "b"), HEED_SYSTEM, "429");
    ASSERT_FAILS(get_from(SERVE("429 No\r\nRetry-After: 9999\r\n\r\n", ABC), "b"), HEED_SYSTEM,
                 "429");
    ASSERT_FAILS(get_from(SERVE(NOT_FOUND, ABC), "b"), HEED_SYSTEM, "404");
}

static void *download_once(void *server) {
    heed_error error;
    const download_source source = {((mock_server *)server)->url, SHA256};
    return download(&source, "a", &SILENT, &error) == HEED_OK ? server : NULL;
}

Test(download, is_made_once_by_many_without_flock) {
    pthread_t threads[4];
    mock_server *server = SERVE("503 Unavailable\r\n\r\n", ABC, NOT_FOUND);
    cr_assert_eq(chdir(scratch("")), 0);
    break_flock(ENOSYS);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, download_once, server), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *outcome;
        cr_assert(pthread_join(threads[i], &outcome) == 0 && outcome);
    }
    cr_assert_eq(server->answered, 2);
    cr_assert_str_eq(shell_ok("ls; cat a"), "a\nabc");
}

/* The hub */

static shell_result fetch_from(const char *endpoint, const char *settings) {
    return shell("unset HF_HUB_CACHE HUGGINGFACE_HUB_CACHE HF_HOME; XDG_CACHE_HOME=. "
                 "HF_ENDPOINT=%s HF_TOKEN=$'%s\\n' %s heed fetch resnet18",
                 endpoint, TOKEN, settings);
}

static const char *redirect(const char *url) {
    return text_of("302 Found\r\nLocation: %s\r\n\r\n", url);
}

Test(download, the_token_goes_to_the_hub_alone_and_into_no_message) {
    const mock_server *other_port = SERVE(redirect("/again"), "401 No\r\n\r\n");
    const mock_server *hub = SERVE(redirect("/moved"), redirect(other_port->url));
    const shell_result result = fetch_from(text_of("%s/mirror/", hub->url), "");
    cr_assert(result.status == 1 && hub->answered == 2 && other_port->answered == 2);
    ASSERT_CONTAINS(hub->requests[0], "GET /mirror/timm/resnet18.a1_in1k/resolve/491b427b");
    for (size_t i = 0; i < 2; i++) {
        ASSERT_CONTAINS(hub->requests[i], text_of("Authorization: Bearer %s\r\n", TOKEN));
        cr_assert_null(strstr(other_port->requests[i], TOKEN));
    }
    ASSERT_CONTAINS(result.err, "401");
    cr_assert_null(strstr(result.err, TOKEN));

    mock_server *renamed = SERVE("", NOT_FOUND); /* the same server, as another host */
    renamed->responses[0] = redirect(text_of("http://localhost%s", strrchr(renamed->url, ':')));
    cr_assert(fetch_from(renamed->url, "").status == 1 && renamed->answered == 2);
    cr_assert(strstr(renamed->requests[0], TOKEN) && !strstr(renamed->requests[1], TOKEN));
}

Test(download, no_message_has_a_mirrors_password_or_a_malformed_token) {
    const char *host = SERVE(NOT_FOUND)->url + strlen("http://");
    const char *said = fetch_from(text_of("http://me:secret@%s", host), "").err;
    cr_assert(strstr(said, "404") && strstr(said, host) && !strstr(said, "secret"), "%s", said);
    said = fetch_from(text_of("http://%s", host), "HF_TOKEN=$'secret\\nsecret'").err;
    cr_assert(strstr(said, "HF_TOKEN has") && !strstr(said, "secret"), "%s", said);
}

Test(download, a_copy_in_the_hubs_cache_is_used_if_it_is_sound) {
    const mock_server *hub = SERVE(NOT_FOUND, NOT_FOUND);
    shell_ok(
        "model='hf[1]/hub/models--timm--resnet18.a1_in1k'; mkdir -p \"$model\"/snapshots/{a,b}; "
        "echo damaged >\"$model\"/snapshots/a/model.safetensors");
    ASSERT_CONTAINS(fetch_from(hub->url, "HF_HOME='hf[1]'").err, "404");
    shell_ok("ln -s \"$(heed fetch resnet18)\" $(echo hf*/hub/*/snapshots/b)/model.safetensors");
    const char *settings[] = {"HF_HOME='hf[1]'", "HF_HUB_CACHE='hf[1]/hub' HF_HOME=other", ""};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        if (!*settings[i])
            shell_ok("mv hf* huggingface");
        const shell_result result = fetch_from(hub->url, settings[i]);
        cr_assert_eq(result.status, 0, "%s", result.err);
        shell_ok("cmp heed/resnet18.safetensors \"$(heed fetch resnet18)\"; rm -r heed");
    }
    cr_assert_eq(hub->answered, 1);
}

Test(download, trusts_the_certificates_of_ssl_cert_file) {
    shell_ok(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mock "
        "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out mock.pem; printf abc >a; "
        "timeout 60 openssl s_server -accept 127.0.0.1:0 -naccept 2 -WWW -key key.pem "
        "-cert mock.pem >log 2>&1 & until grep -qs ACCEPT log; do kill -0 $!; sleep 0.05; done");
    const download_source source = {shell_ok("printf https://%%s/a $(sed -n 's/ACCEPT //p' log)"),
                                    SHA256};
    setenv("no_proxy", "*", 1);
    ASSERT_FAILS(download(&source, scratch("b"), &SILENT, &test_error), HEED_SYSTEM, "certificate");
    setenv("SSL_CERT_FILE", scratch("mock.pem"), 1);
    ASSERT_OK(download(&source, scratch("b"), &SILENT, &test_error));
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
