#include "engine/ops/binary.h"

#include <string.h>

bit_matrix bits_create(arena *owner, size_t rows, size_t words) {
    const size_t stride = round_up(rows, CACHE_LINE / sizeof(uint64_t));
    return (bit_matrix){ARENA_NEW(owner, uint64_t, stride * words), rows, words, stride};
}

void bits_pack(const bit_matrix *bits, const uint8_t *bytes, size_t columns) {
    for (size_t row = 0; row < bits->rows; row++, bytes += columns)
        for (size_t left = 0; left < columns; left += WORD_BITS)
            bits_word(bits, left / WORD_BITS)[row] =
                pack_flags(bytes + left, min_size(WORD_BITS, columns - left));
}

void bits_gather(const bit_matrix *bits, const bit_matrix *source, const uint32_t *order) {
    for (size_t word = 0; word < source->words; word++)
        for (size_t row = 0; row < bits->rows; row++)
            bits_word(bits, word)[row] = bits_word(source, word)[order[row]];
}

void bits_copy(bit_matrix bits, bit_matrix source) {
    for (size_t word = 0; word < source.words; word++)
        memcpy(bits_word(&bits, word), bits_word(&source, word), source.rows * sizeof *bits.masks);
}

size_t bits_count_differences(const bit_matrix *a, const bit_matrix *b, size_t words) {
    size_t count = 0;
    for (size_t word = 0; word < words; word++)
        for (size_t row = 0; row < a->rows; row++)
            count +=
                (size_t)__builtin_popcountll(bits_word(a, word)[row] ^ bits_word(b, word)[row]);
    return count;
}

/* Swaps the off-diagonal quarters of the block, then those of each quarter, and so on. */
static void transpose_bits(uint64_t block[WORD_BITS]) {
    uint64_t low = UINT32_MAX;
#pragma GCC unroll 6
    for (size_t half = WORD_BITS / 2; half > 0; half /= 2, low ^= low << half)
        for (size_t top = 0; top < WORD_BITS; top += 2 * half)
            for (size_t row = top; row < top + half; row++) {
                const uint64_t swapped = (block[row] >> half ^ block[row + half]) & low;
                block[row] ^= swapped << half;
                block[row + half] ^= swapped;
            }
}

void bits_transpose_word(const bit_matrix *bits, size_t word, bit_matrix *turned) {
    turned->words = words_for(bits->rows);
    for (size_t top = 0; top < bits->rows; top += WORD_BITS) {
        uint64_t *block = bits_word(turned, top / WORD_BITS);
        memset(block, 0, WORD_BITS * sizeof *block);
        memcpy(block, bits_word(bits, word) + top,
               min_size(WORD_BITS, bits->rows - top) * sizeof *block);
        transpose_bits(block);
    }
}

index_lists lists_create(arena *owner, size_t rows, size_t words) {
    const size_t all_words = rows * words;
    return (index_lists){.columns = ARENA_NEW(owner, uint16_t, WORD_BITS * all_words + LIST_SLACK),
                         .starts = ARENA_NEW(owner, uint32_t, all_words + 1)};
}

index_lists lists_create_weighted(arena *owner, size_t rows, size_t words) {
    index_lists lists = lists_create(owner, rows, words);
    lists.factors = arena_allocate(owner, WORD_BITS * rows * words + LIST_SLACK, sizeof(float));
    return lists;
}

void lists_fill(const kernel_set *kernels, index_lists *lists, const bit_matrix *bits) {
    lists->rows = bits->rows;
    lists->words = bits->words;
    kernels->vector->list_bits(bits->masks, bits->stride, lists);
}

change_log changes_create(arena *owner, size_t rows, size_t words) {
    return (change_log){bits_create(owner, rows, words), lists_create_weighted(owner, rows, words)};
}

void changes_note(const kernel_set *kernels, change_log *log, const bit_matrix *bits) {
    log->lists.rows = bits->rows;
    log->lists.words = bits->words;
    kernels->vector->list_changes(bits->masks, log->before.masks, bits->stride, &log->lists);
}

size_t bands_allocate(arena *owner, band *bands, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += (bands[i].end - bands[i].first) * BLOCK_FLOATS;
    float *weights = ARENA_NEW(owner, float, size);
    for (size_t i = 0; weights && i < count; i++) {
        bands[i].weights = weights;
        weights += (bands[i].end - bands[i].first) * BLOCK_FLOATS;
    }
    return size;
}

void bands_transpose_block(const kernel_set *kernels, const band *bands, size_t index, size_t word,
                           const band *transposed) {
    kernels->vector->transpose_block(band_row(bands[index], word * WORD_BITS),
                                     band_row(transposed[word], index * WORD_BITS));
}
