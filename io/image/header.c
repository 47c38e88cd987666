#include "io/image/header.h"

/* 0 if it lies outside the file. */
static uint64_t number_at(byte_span file, uint64_t offset, size_t size, bool big_endian) {
    uint64_t number = 0;
    for (size_t i = 0; offset <= file.size && size <= file.size - offset && i < size; i++)
        number = number << 8 | file.data[offset + (big_endian ? i : size - 1 - i)];
    return number;
}

/* The first of a tag's 16-bit values in the first directory, or 0. An entry is a tag, a type, a
 * count, and the values if they fit or else their offset. BigTIFF doubles the last two. */
static uint64_t tiff_short(byte_span file, uint64_t tag) {
    const bool big_endian = number_at(file, 0, 1, false) == 'M';
    const size_t word = number_at(file, 2, 2, big_endian) == 43 ? 8 : 4;
    const size_t count_size = word == 8 ? 8 : 2, entry_size = 4 + 2 * word;
    const uint64_t directory = number_at(file, word, word, big_endian);
    uint64_t left = number_at(file, directory, count_size, big_endian);
    for (uint64_t entry = directory + count_size; left-- && entry < file.size;
         entry += entry_size) {
        if (number_at(file, entry, 2, big_endian) != tag)
            continue;
        const uint64_t field = entry + 4 + word;
        const bool fits = number_at(file, entry + 4, word, big_endian) <= word / 2;
        return number_at(file, fits ? field : number_at(file, field, word, big_endian), 2,
                         big_endian);
    }
    return 0;
}

sample_layout tiff_layout(byte_span file) {
    enum { BITS_PER_SAMPLE = 258, SAMPLE_FORMAT = 339, SIGNED = 2, FLOATING = 3 };
    const uint64_t format = tiff_short(file, SAMPLE_FORMAT);
    return (sample_layout){.unbounded = tiff_short(file, BITS_PER_SAMPLE) > 16 ||
                                        format == SIGNED || format == FLOATING};
}

sample_layout bmp_layout(byte_span file) {
    enum { HEADER_SIZE = 14, BIT_COUNT = 28, COMPRESSION = 30, GREEN_MASK = 58, BI_RGB = 0 };
    if (number_at(file, HEADER_SIZE, 4, false) < 40) /* OS/2's has none of these fields */
        return (sample_layout){0};
    const bool unmasked = number_at(file, COMPRESSION, 4, false) == BI_RGB;
    const uint64_t green = unmasked ? 0x3E0 : number_at(file, GREEN_MASK, 4, false);
    if (number_at(file, BIT_COUNT, 2, false) == 16 && (green == 0x3E0 || green == 0x7E0))
        return (sample_layout){.padded = true, .bits = {5, green == 0x3E0 ? 5 : 6, 5}};
    return (sample_layout){.padded = unmasked};
}
