#include "io/fs/checksum.h"

#include "engine/core/numbers.h"
#include "engine/sched/jobs.h"
#include "io/fs/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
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

heed_status checksum_file_in_parts(const char *path, const heed_runtime *runtime,
                                   checksum_text *sum, heed_error *error) {
    enum { PART = 8 << 20 };
    SCOPED_ARENA(scratch);
    byte_span file;
    TRY(file_map(&scratch, path, &file, error));
    uint64_t total = 0;
#pragma omp parallel for num_threads(team_size(runtime)) reduction(+ : total)
    for (size_t start = 0; start < file.size; start += PART) {
        const size_t size = min_size(PART, file.size - start);
        total += checksum(file.data + start, size, start);
        madvise((void *)(file.data + start), size, MADV_DONTNEED); /* keeps the memory small */
    }
    *sum = checksum_format(total);
    return HEED_OK;
}
