/* 64-bit checksums (XXH3), which detect damage and tell inputs apart. They are no defence against
 * forgery; downloads are checked with their publishers' digests. */
#ifndef HEED_IO_FS_CHECKSUM_H
#define HEED_IO_FS_CHECKSUM_H

#include "engine/core/error.h"

#include <heed/runtime.h>

#include <stddef.h>
#include <stdint.h>

typedef struct {
    char text[17];
} checksum_text;

/* Chain calls by passing one's result as the next one's seed. */
uint64_t checksum(const void *data, size_t size, uint64_t seed);

/* Sixteen hexadecimal digits, as JSON cannot hold every 64-bit number. */
checksum_text checksum_format(uint64_t value);

/* What `xxhsum -H3` gives for the file. */
heed_status checksum_file(const char *path, checksum_text *sum, heed_error *error);

/* Another checksum of the file, of its parts' checksums, which all threads can work on. */
heed_status checksum_file_in_parts(const char *path, const heed_runtime *runtime,
                                   checksum_text *sum, heed_error *error);

#endif
