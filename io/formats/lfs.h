/* The few lines of text that a clone without Git LFS has in place of each large file. */
#ifndef HEED_IO_FORMATS_LFS_H
#define HEED_IO_FORMATS_LFS_H

#include "io/fs/file.h"

#include <string.h>

#define LFS_POINTER_CAUSE "a Git LFS pointer, not the file itself; fetch that with 'git lfs pull'"

static inline bool is_lfs_pointer(byte_span file) {
    static const char START[] = "version https://git-lfs";
    return file.size >= strlen(START) && memcmp(file.data, START, strlen(START)) == 0;
}

#endif
