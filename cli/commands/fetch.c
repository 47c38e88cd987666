#include "cli/command.h"

#include <heed/fetch.h>

#include <stdio.h>

heed_status fetch_command(int argc, char **argv, heed_error *error) {
    static const char HELP[] =
        "Download weights or data into the cache folder, check them, and print their paths.\v"
        "The names are " HEED_MODEL_NAMES ", imagenette and mnist. The folder is "
        "$XDG_CACHE_HOME/heed, or ~/.cache/heed. Other commands fetch what they lack. "
        "Downloads follow SSL_CERT_FILE, HF_ENDPOINT and HF_TOKEN, and use a sound copy in Hugging "
        "Face's cache.\n\n"
        "Example: heed fetch vgg16";
    const invocation call = command_parse(argc, argv, (command_syntax){"NAME...", HELP, NULL});
    for (size_t i = 0; i < call.operand_count; i++) {
        heed_path path;
        TRY(heed_fetch(call.operands[i], &path, &call.runtime, error));
        puts(path.text);
    }
    return HEED_OK;
}
