#include "io/image/header.h"

#include "engine/core/numbers.h"

#include <ctype.h>

/* 0 if it lies outside the file. */
static uint64_t number_at(byte_span file, uint64_t offset, size_t size, bool big_endian) {
    uint64_t number = 0;
    for (size_t i = 0; offset <= file.size && size <= file.size - offset && i < size; i++)
        number = number << 8 | file.data[offset + (big_endian ? i : size - 1 - i)];
    return number;
}

/* The first of a tag's 16-bit values in the first directory, or `absent`. An entry is a tag, a
 * type, a count, and the values if they fit or else their offset. BigTIFF doubles the last two. */
static uint64_t tiff_short(byte_span file, uint64_t tag, uint64_t absent) {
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
    return absent;
}

sample_layout tiff_layout(byte_span file) {
    enum { BITS_PER_SAMPLE = 258, EXTRA_SAMPLES = 338, SAMPLE_FORMAT = 339 };
    enum { UNSPECIFIED, UNSIGNED, SIGNED, FLOATING };
    const uint64_t format = tiff_short(file, SAMPLE_FORMAT, UNSIGNED);
    const uint64_t bits = tiff_short(file, BITS_PER_SAMPLE, 1);
    return (sample_layout){.unbounded = bits > 16 || format == SIGNED || format == FLOATING,
                           .padded = tiff_short(file, EXTRA_SAMPLES, 1) == UNSPECIFIED,
                           .wide = bits == 16};
}

/* Where a BMP's fields are; and two of its kinds of compression. */
enum { FILE_SIZE = 2, DATA_START = 10, HEADER_SIZE = 14, BIT_COUNT = 28, COMPRESSION = 30 };
enum { MASKS = 54, GREEN_MASK = 58, BI_RGB = 0, BI_BITFIELDS = 3 };

sample_layout bmp_layout(byte_span file) {
    if (number_at(file, HEADER_SIZE, 4, false) < 40) /* OS/2's has none of these fields */
        return (sample_layout){0};
    const bool unmasked = number_at(file, COMPRESSION, 4, false) == BI_RGB;
    const uint64_t green = unmasked ? 0x3E0 : number_at(file, GREEN_MASK, 4, false);
    if (number_at(file, BIT_COUNT, 2, false) == 16 && (green == 0x3E0 || green == 0x7E0))
        return (sample_layout){.padded = true,
                               .bits = {5, green == 0x3E0 ? 5 : 6, 5},
                               .implied_masks = unmasked && file.size > MASKS};
    return (sample_layout){.padded = unmasked};
}

/* A chunk is a name, a size and content of an even length. VP8X, the first, ends with the canvas's
 * size less one. A frame starts with half its corner, its size less one and its timing. */
enum { RIFF_HEADER = 12, CHUNK_HEADER = 8, CANVAS_SIZE = 24, FRAME_SIZE = 6, FRAME_HEADER = 16 };

sample_layout webp_layout(byte_span file) {
    for (size_t chunk = RIFF_HEADER; chunk + CHUNK_HEADER + FRAME_HEADER < file.size;
         chunk += CHUNK_HEADER + round_up(number_at(file, chunk + 4, 4, false), 2)) {
        const size_t frame = chunk + CHUNK_HEADER;
        if (memcmp(file.data + chunk, "ANMF", 4) == 0)
            return (sample_layout){.first_frame = frame,
                                   .canvas = {number_at(file, CANVAS_SIZE, 3, false) + 1,
                                              number_at(file, CANVAS_SIZE + 3, 3, false) + 1,
                                              2 * number_at(file, frame, 3, false),
                                              2 * number_at(file, frame + 3, 3, false)}};
    }
    return (sample_layout){0};
}

/* Reads the number at *at, past any spaces and comments. Returns −1 if there is none. */
static long pnm_number(byte_span file, size_t *at) {
    for (bool in_comment = false; *at < file.size; ++*at) {
        in_comment = file.data[*at] == '#' || (in_comment && file.data[*at] != '\n');
        if (!in_comment && !isspace(file.data[*at]))
            break;
    }
    long number = *at < file.size && isdigit(file.data[*at]) ? 0 : -1;
    for (; *at < file.size && isdigit(file.data[*at]); ++*at)
        number = (long)min_size((size_t)(10 * number + file.data[*at] - '0'), INT32_MAX);
    return number;
}

typedef struct {
    bool plain, bilevel;
    long width, height, white;
    size_t size;
} pnm_header;

/* For a file that starts with a PNM's magic number. */
static pnm_header read_pnm_header(byte_span file) {
    const uint8_t kind = file.data[1];
    pnm_header header = {kind <= '3', kind == '1' || kind == '4', .size = 2};
    header.width = pnm_number(file, &header.size);
    header.height = pnm_number(file, &header.size);
    header.white = header.bilevel ? UINT8_MAX : pnm_number(file, &header.size);
    return header;
}

/* "P1" alone could start a table of participants. So a whole header must follow, and in the plain
 * forms, P1 to P3, nothing but more numbers. */
sample_layout pnm_layout(byte_span file) {
    enum { ENOUGH_NUMBERS = 64 };
    const uint8_t *magic = file.data;
    if (file.size < 3 || magic[0] != 'P' || magic[1] < '1' || magic[1] > '6' || !isspace(magic[2]))
        return (sample_layout){0};
    const pnm_header header = read_pnm_header(file);
    bool sound =
        header.width > 0 && header.height > 0 && header.white > 0 && header.white <= UINT16_MAX;
    for (size_t i = 0, at = header.size; header.plain && sound && i < ENOUGH_NUMBERS; i++)
        sound = pnm_number(file, &at) >= 0 || at == file.size;
    if (!sound)
        return (sample_layout){0};
    return (sample_layout){.wide = header.white == UINT16_MAX, .white = (unsigned)header.white};
}

/* Amending */

/* GraphicsMagick misreads grey under other whites, and prints a warning at a second comment. */
static heed_status restate_pnm(byte_span file, buffer *copy, heed_error *error) {
    const pnm_header header = read_pnm_header(file);
    const char *white = header.bilevel ? "" : header.white > UINT8_MAX ? " 65535" : " 255";
    const file_path start =
        path_format("%.2s %ld %ld%s", (const char *)file.data, header.width, header.height, white);
    TRY(buffer_append(copy, start.text, strlen(start.text), error));
    TRY(buffer_append(copy, file.data + header.size, file.size - header.size, error));
    bool in_comment = false;
    for (char *text = copy->data; header.plain && text < (char *)buffer_end(copy); text++) {
        in_comment = *text == '#' || (in_comment && *text != '\n');
        if (in_comment)
            *text = ' ';
    }
    return HEED_OK;
}

/* GraphicsMagick 1.3.46 takes 16 bits without masks for 5, 6 and 5, where Windows has 5 each. */
static heed_status spell_out_masks(byte_span file, buffer *copy, heed_error *error) {
    const uint32_t masks[] = {0x7C00, 0x3E0, 0x1F};
    TRY(buffer_append(copy, file.data, MASKS, error));
    TRY(buffer_append(copy, masks, sizeof masks, error));
    const uint64_t start = number_at(file, DATA_START, 4, false), kept = min_size(start, file.size);
    TRY(buffer_append(copy, file.data + kept, file.size - kept, error));
    const uint32_t fields[][2] = {{FILE_SIZE, (uint32_t)copy->size},
                                  {DATA_START, MASKS + sizeof masks},
                                  {HEADER_SIZE, MASKS - HEADER_SIZE},
                                  {COMPRESSION, BI_BITFIELDS}};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        memcpy((uint8_t *)copy->data + fields[i][0], &fields[i][1], sizeof(uint32_t));
    return HEED_OK;
}

/* GraphicsMagick reads no animation, so the frame's chunks get the header of a still image. */
static heed_status isolate_frame(byte_span file, size_t frame, buffer *copy, heed_error *error) {
    uint8_t header[CANVAS_SIZE + FRAME_SIZE] = "RIFF....WEBPVP8X\x0A\0\0\0\x10"; /* with alpha */
    const size_t stated = max_size(number_at(file, frame - 4, 4, false), FRAME_HEADER);
    const size_t size = min_size(stated, file.size - frame) - FRAME_HEADER;
    memcpy(header + 4, &(uint32_t){(uint32_t)(sizeof header - CHUNK_HEADER + size)},
           sizeof(uint32_t));
    memcpy(header + CANVAS_SIZE, file.data + frame + FRAME_SIZE, FRAME_SIZE);
    TRY(buffer_append(copy, header, sizeof header, error));
    return buffer_append(copy, file.data + frame + FRAME_HEADER, size, error);
}

heed_status header_amend(const sample_layout *layout, byte_span *file, buffer *copy,
                         heed_error *error) {
    if (layout->implied_masks)
        TRY(spell_out_masks(*file, copy, error));
    else if (layout->first_frame)
        TRY(isolate_frame(*file, layout->first_frame, copy, error));
    else if (layout->white)
        TRY(restate_pnm(*file, copy, error));
    if (copy->size > 0)
        *file = (byte_span){copy->data, copy->size};
    return HEED_OK;
}
