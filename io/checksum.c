#include "io/checksum.h"

#include "io/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define XXH_INLINE_ALL /* puts the streaming state on the stack */
#include <xxhash.h>

uint64_t checksum(const void *data, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(data, size, seed);
}

checksum_text checksum_format(uint64_t value) {
    checksum_text sum;
    snprintf(sum.text, sizeof sum.text, "%016" PRIx64, value);
    return sum;
}

/* Reads rather than maps, so that a large file does not count as the process's memory. */
heed_status checksum_file(const char *path, checksum_text *sum, heed_error *error) {
    SCOPED_ARENA(scratch);
    int descriptor;
    TRY(file_open(&scratch, path, O_RDONLY, &descriptor, error));
    XXH3_state_t state;
    XXH3_64bits_reset(&state);
    char chunk[128 << 10];
    for (ssize_t got; (got = read(descriptor, chunk, sizeof chunk)) != 0;) {
        if (got < 0)
            return FAIL_ERRNO(error, path, "read");
        XXH3_64bits_update(&state, chunk, (size_t)got);
    }
    *sum = checksum_format(XXH3_64bits_digest(&state));
    return HEED_OK;
}
