/* libFuzzer's entry to the parsers. `tests/stress/run fuzz` builds and runs it. */
#include "tests/support/parsers.h"

#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const parser *target = PARSERS;
static const char *folder;

/* The linker puts this in file_map's place: AddressSanitizer guards the heap, but no mapping. */
heed_status __wrap_file_map(arena *owner, const char *path, byte_span *bytes, heed_error *error) {
    SCOPED_BUFFER(content);
    TRY(file_read(path, SIZE_MAX, &content, error));
    if (content.size == 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: the file is empty", path);
    void *copy = malloc(content.size);
    TRY(arena_adopt(owner, copy, free, error));
    *bytes = (byte_span){memcpy(copy, content.data, content.size), content.size};
    return HEED_OK;
}

/* libFuzzer's own limit goes by the clock, which says little on a busy machine. It takes this
 * signal as a request to stop. */
static bool stop_after_cpu_time(const char *seconds) {
    struct sigevent stop = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
    const struct itimerspec limit = {.it_value.tv_sec = strtol(seconds, NULL, 10)};
    timer_t timer;
    return timer_create(CLOCK_PROCESS_CPUTIME_ID, &stop, &timer) == 0 &&
           timer_settime(timer, 0, &limit, NULL) == 0;
}

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
    (void)argc, (void)argv;
    const char *name = getenv("FUZZ_PARSER"), *seconds = getenv("FUZZ_SECONDS");
    folder = getenv("FUZZ_FOLDER");
    while (name && target->name && strcmp(target->name, name) != 0)
        target++;
    if (!name || !folder || !target->name || !seconds || !stop_after_cpu_time(seconds)) {
        fputs("Set FUZZ_PARSER to a parser's name, FUZZ_FOLDER to a scratch folder, and "
              "FUZZ_SECONDS to the CPU time.\n",
              stderr);
        exit(2);
    }
    setlocale(LC_CTYPE, "C.UTF-8"); /* as the command does */
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    parser_accepts(target, folder, (byte_span){data, size});
    return 0;
}
