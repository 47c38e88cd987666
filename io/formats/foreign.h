/* Formats that data sets come in and that heed does not read, so that a message can name them. */
#ifndef HEED_IO_FORMATS_FOREIGN_H
#define HEED_IO_FORMATS_FOREIGN_H

#include "io/fs/file.h"

typedef struct {
    const char *suffix, *magic; /* the magic is NULL if only the name tells */
    const char *name, *remedy;  /* the name follows "it is" */
    bool is_archive;            /* of files, which may be images; or else of arrays or records */
} foreign_format;

/* NULL if the file is in none of them. */
const foreign_format *foreign_by_content(byte_span start);
const foreign_format *foreign_by_name(const char *path);

#endif
