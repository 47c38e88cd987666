/* Counter-based random numbers (Philox4x32-10). A stream depends only on its seed, purpose and
 * position, never on which thread draws it or what was drawn before. */
#ifndef HEED_ENGINE_CORE_RANDOM_H
#define HEED_ENGINE_CORE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t key[2], counter[4], block[4];
    unsigned unused; /* words of `block` */
} random_stream;

/* `purpose` names the use, such as "shuffle", so that equal seeds give unrelated streams. */
random_stream random_open(uint64_t seed, const char *purpose, uint64_t position);

uint32_t random_bits(random_stream *stream);

/* Moves to where a fresh stream is after `draws` calls of random_bits. */
void random_seek(random_stream *stream, uint32_t draws);

/* Uniform on 0 … bound − 1, without bias. */
uint32_t random_below(random_stream *stream, uint32_t bound);

/* Uniform on [low, high). */
double random_between(random_stream *stream, double low, double high);

/* Fills `order` with a uniform permutation of 0 … count − 1. */
void random_permutation(random_stream *stream, uint32_t *order, size_t count);

#endif
