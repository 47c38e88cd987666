/* libFuzzer's entry to the parsers. `tests/stress/run fuzz` builds and runs it. */
#include "tests/support/parsers.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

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

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
    (void)argc, (void)argv;
    const char *name = getenv("FUZZ_PARSER");
    folder = getenv("FUZZ_FOLDER");
    while (name && target->name && strcmp(target->name, name) != 0)
        target++;
    if (!name || !folder || !target->name) {
        fputs("Set FUZZ_PARSER to a parser's name, and FUZZ_FOLDER to a scratch folder.\n", stderr);
        exit(2);
    }
    setlocale(LC_CTYPE, "C.UTF-8"); /* as the command does */
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    parser_accepts(target, folder, (byte_span){data, size});
    return 0;
}
