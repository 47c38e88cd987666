/* Tables that give names their classes, as docs/data.md describes them. */
#ifndef HEED_IO_LABELS_LABEL_LIST_H
#define HEED_IO_LABELS_LABEL_LIST_H

#include "io/labels/labels.h"

/* In the file's order. Every name is as it was typed, or every name is NULL. */
heed_status label_list_parse(arena *owner, const char *path, const char *text,
                             labelled_name **entries, size_t *count, heed_error *error);

#endif
