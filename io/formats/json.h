/* JSON documents through Jansson, owned by arenas. */
#ifndef HEED_IO_FORMATS_JSON_H
#define HEED_IO_FORMATS_JSON_H

#include "io/fs/file.h"

#include <jansson.h>

/* json_pack. Use "O" for values that an arena owns. */
heed_status json_doc_pack(arena *owner, json_t **document, heed_error *error, const char *format,
                          ...);

/* json_unpack, for a document that came from `path`. */
heed_status json_doc_unpack(json_t *document, const char *path, heed_error *error,
                            const char *format, ...);

/* Parses bytes that came from `path`. */
heed_status json_doc_parse(arena *owner, byte_span bytes, const char *path, json_t **document,
                           heed_error *error);

heed_status json_doc_read(arena *owner, const char *path, json_t **document, heed_error *error);

heed_status json_doc_write(const char *path, const json_t *document, heed_error *error);

/* Appends a new value, such as json_real(x), to an array. */
heed_status json_doc_append(json_t *array, json_t *value, heed_error *error);

/* Equal documents have equal checksums. */
heed_status json_doc_checksum(const json_t *document, uint64_t *sum, heed_error *error);

/* json_decref, for arena_adopt. */
void json_doc_release(void *document);

/* A value as short text for people, cut to fit. Strings lose their quotes. */
typedef struct {
    char text[256];
} value_text;

value_text json_doc_describe(const json_t *value);

#endif
