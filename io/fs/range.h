/* WebDataset's ranges: "train-{000..146}.tar" stands for 147 paths, as it would in a shell. */
#ifndef HEED_IO_FS_RANGE_H
#define HEED_IO_FS_RANGE_H

#include "io/fs/file.h"

/* How many paths the pattern stands for: 1 if it has no range, and at most SIZE_MAX. */
size_t range_count(const char *pattern);

/* One of them. Of several ranges, the first changes fastest. */
file_path range_path(const char *pattern, size_t index);

#endif
