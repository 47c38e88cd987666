/* The files under a path on the disk, in the order of their names, through symbolic links. */
#ifndef HEED_IO_FS_WALK_H
#define HEED_IO_FS_WALK_H

#include "io/fs/file.h"

#include <fts.h>

bool path_is_standard_input(const char *path);

/* Standard input, a FIFO, or another thing that can be read only once. */
bool path_is_pipe(const char *path);

/* Whether the path is, or lies within, what a file manager or an editor leaves behind. That may
 * hold copies of the images, and it changes when someone only looks at them. */
bool path_is_litter(const char *path);

heed_status walk_open(arena *owner, const char *path, FTS **walk, heed_error *error);

/* Passes over litter, heed's own output folders, and a link that leads back up the tree. *file is
 * NULL after the last. */
heed_status walk_next(FTS *walk, FTSENT **file, heed_error *error);

typedef struct {
    size_t bytes;
    uint64_t stamp; /* changes with any file's size or time, and with names within a folder */
} input_summary;

/* Looks an input over without reading it. A pipe gives zeros. Leaves out the folder `output`, which
 * may lie within the input. It may be NULL. */
heed_status input_summarise(const char *path, const char *output, input_summary *summary,
                            heed_error *error);

#endif
