#include "cli/command.h"
#include "io/formats/json.h"

#include <heed/cache.h>
#include <heed/describe.h>

#include <stdlib.h>
#include <string.h>

static const char HELP[] = "Say what a cache, a model or a run holds.\v"
                           "Example: heed info train-cache --json";

heed_status info_command(int argc, char **argv, heed_error *error) {
    bool as_json = false, verify = false;
    const setting settings[] = {
        {"json", NULL, "Print JSON", .flag = &as_json},
        {"verify", NULL, "Read all of a cache, and check every checksum", .flag = &verify},
        {0},
    };
    const invocation call = command_parse(argc, argv, (command_syntax){"PATH", HELP, settings});
    const char *path = call.operands[0];
    if (verify)
        TRY(heed_cache_verify(path, error));

    SCOPED_ARENA(scratch);
    char *text;
    TRY(heed_describe(path, &text, &call.runtime, error));
    TRY(arena_adopt(&scratch, text, free, error));
    if (as_json) {
        puts(text);
        return HEED_OK;
    }
    json_t *facts, *value;
    const char *key;
    TRY(json_doc_parse(&scratch, (byte_span){(uint8_t *)text, strlen(text)}, path, &facts, error));
    json_object_foreach (facts, key, value)
        printf("%-16s %s\n", key, json_doc_describe(value).text);
    return HEED_OK;
}
