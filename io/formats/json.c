#include "io/formats/json.h"

#include "io/fs/checksum.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void json_doc_release(void *document) {
    json_decref(document);
}

heed_status json_doc_pack(arena *owner, json_t **document, heed_error *error, const char *format,
                          ...) {
    json_error_t cause;
    va_list arguments;
    va_start(arguments, format);
    *document = json_vpack_ex(&cause, 0, format, arguments);
    va_end(arguments);
    if (!*document)
        return FAIL(error, HEED_BAD_ARGUMENT, "cannot record a path or setting: %s", cause.text);
    return arena_adopt(owner, *document, json_doc_release, error);
}

heed_status json_doc_unpack(json_t *document, const char *path, heed_error *error,
                            const char *format, ...) {
    json_error_t cause;
    va_list arguments;
    va_start(arguments, format);
    const int outcome = json_vunpack_ex(document, &cause, 0, format, arguments);
    va_end(arguments);
    return outcome == 0 ? HEED_OK
                        : FAIL(error, HEED_BAD_INPUT, "%s: damaged: %s", path, cause.text);
}

heed_status json_doc_parse(arena *owner, byte_span bytes, const char *path, json_t **document,
                           heed_error *error) {
    json_error_t cause;
    *document = json_loadb((const char *)bytes.data, bytes.size, JSON_REJECT_DUPLICATES, &cause);
    if (!*document)
        return FAIL(error, HEED_BAD_INPUT, "%s: damaged JSON: %s", path, cause.text);
    return arena_adopt(owner, *document, json_doc_release, error);
}

heed_status json_doc_read(arena *owner, const char *path, json_t **document, heed_error *error) {
    SCOPED_BUFFER(bytes);
    TRY(file_read(path, 64 << 20, &bytes, error));
    return json_doc_parse(owner, (byte_span){bytes.data, bytes.size}, path, document, error);
}

heed_status json_doc_write(const char *path, const json_t *document, heed_error *error) {
    SCOPED_ARENA(scratch);
    output_file *output;
    TRY(output_open(&scratch, path, &output, error));
    if (json_dumpf(document, output->stream, JSON_INDENT(1)) != 0)
        return FAIL_ERRNO(error, path, "write");
    fputc('\n', output->stream);
    return output_commit(output, error);
}

heed_status json_doc_append(json_t *array, json_t *value, heed_error *error) {
    return json_array_append_new(array, value) == 0 ? HEED_OK : FAIL_MEMORY(error);
}

heed_status json_doc_checksum(const json_t *document, uint64_t *sum, heed_error *error) {
    char *text = json_dumps(document, JSON_COMPACT | JSON_SORT_KEYS);
    if (!text)
        return FAIL_MEMORY(error);
    *sum = checksum(text, strlen(text), 0);
    free(text);
    return HEED_OK;
}

value_text json_doc_describe(const json_t *value) {
    value_text brief = {""};
    if (json_is_string(value))
        snprintf(brief.text, sizeof brief.text, "%s", json_string_value(value));
    else if (!value || json_is_null(value))
        snprintf(brief.text, sizeof brief.text, "none");
    else
        json_dumpb(value, brief.text, sizeof brief.text - 1,
                   JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
    return brief;
}
