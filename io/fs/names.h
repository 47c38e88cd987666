/* The names in one folder. */
#ifndef HEED_IO_FS_NAMES_H
#define HEED_IO_FS_NAMES_H

#include "engine/core/buffer.h"

typedef struct {
    const char *const *names;
    size_t count;
} name_list;

/* Those that match a shell pattern, sorted by their bytes. A missing folder has none. */
heed_status list_names(arena *owner, const char *folder, const char *pattern, name_list *list,
                       heed_error *error);

#endif
