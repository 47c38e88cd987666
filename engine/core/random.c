#include "engine/core/random.h"

#include <Random123/philox.h>
#include <string.h>
#include <xxhash.h>

random_stream random_open(uint64_t seed, const char *purpose, uint64_t position) {
    const uint64_t key = XXH3_64bits_withSeed(purpose, strlen(purpose), seed);
    return (random_stream){.key = {(uint32_t)key, (uint32_t)(key >> 32)},
                           .counter = {0, 0, (uint32_t)position, (uint32_t)(position >> 32)}};
}

static void refill(random_stream *stream) {
    const philox4x32_key_t key = {{stream->key[0], stream->key[1]}};
    philox4x32_ctr_t counter;
    memcpy(counter.v, stream->counter, sizeof counter.v);
    const philox4x32_ctr_t block = philox4x32(counter, key);
    memcpy(stream->block, block.v, sizeof stream->block);
    stream->unused = 4;
    if (++stream->counter[0] == 0)
        stream->counter[1]++;
}

uint32_t random_bits(random_stream *stream) {
    if (stream->unused == 0)
        refill(stream);
    return stream->block[--stream->unused];
}

void random_seek(random_stream *stream, uint32_t draws) {
    stream->counter[0] = draws / 4;
    stream->counter[1] = 0;
    refill(stream);
    stream->unused -= draws % 4;
}

uint32_t random_below(random_stream *stream, uint32_t bound) {
    const uint32_t surplus = -bound % bound; /* 2³² mod bound: the draws that would favour some */
    uint32_t bits;
    do
        bits = random_bits(stream);
    while (bits < surplus);
    return bits % bound;
}

double random_between(random_stream *stream, double low, double high) {
    return low + (high - low) * random_bits(stream) * 0x1p-32;
}

void random_permutation(random_stream *stream, uint32_t *order, size_t count) {
    for (uint32_t next = 0; next < count; next++) {
        const uint32_t place = random_below(stream, next + 1);
        order[next] = place == next ? next : order[place];
        order[place] = next;
    }
}
