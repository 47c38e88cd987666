#include "io/archive/container.h"

#include "engine/core/numbers.h"
#include "io/archive/decompress.h"
#include "io/formats/foreign.h"

/* Tar */

/* A tar ends in two blocks of zeros, and most writers then fill up a record of 20 blocks. */
enum { TAR_BLOCK = 512, TAR_END = 2 * TAR_BLOCK, TAR_RECORD = 20 * TAR_BLOCK };

/* Whether the zeros that end `length` bytes fill up a large record, as from tar -b or dd: one of a
 * power of two, or of the 126 blocks that tapes made a habit. */
static bool fills_large_record(size_t zeros, size_t length) {
    enum { TAPE_RECORD = 126 * TAR_BLOCK };
    const size_t record = max_size(length % TAPE_RECORD ? 0 : TAPE_RECORD, length & -length);
    return record >= 32 << 10 && zeros < TAR_END + TAR_RECORD + record;
}

/* Zeros before a header are the end of a tar that was joined to the next, or else a hole. */
static heed_status check_tar_gap(container *tar, size_t start, heed_error *error) {
    const size_t zeros = stream_zeros(tar->reader.input) / TAR_BLOCK * TAR_BLOCK;
    const size_t length = start + zeros - tar->part_start;
    if (zeros == 0)
        return HEED_OK;
    const bool fills_record = length % TAR_RECORD == 0 && zeros < TAR_END + TAR_RECORD;
    if (zeros < TAR_END || !(zeros == TAR_END || fills_record || fills_large_record(zeros, length)))
        return FAIL(error, HEED_BAD_INPUT,
                    "it has a hole: %zu bytes of zeros from byte %zu on, where members should be; "
                    "copy it again, or if tars were joined, give each by itself",
                    zeros, start);
    tar->part_start = start + zeros;
    return HEED_OK;
}

/* libarchive takes a tar that stops between two members as complete. tar --concatenate leaves up to
 * two records of zeros; a download that made room for the whole file and then stopped leaves more.
 */
static heed_status check_tar_end(const container *tar, size_t start, heed_error *error) {
    const size_t zeros = stream_zeros(tar->reader.input);
    if (zeros < TAR_BLOCK)
        return FAIL(error, HEED_BAD_INPUT, "it is truncated: the closing blocks are missing");
    if (zeros > TAR_END + 2 * TAR_RECORD &&
        !fills_large_record(zeros, start + zeros - tar->part_start))
        return FAIL(error, HEED_BAD_INPUT,
                    "it ends in %zu bytes of zeros, like an unfinished download; copy it again, or "
                    "if it is whole, pack it again without -b",
                    zeros);
    return HEED_OK;
}

/* Zip. The layouts are those of PKWARE's APPNOTE.TXT, 4.3.14 to 4.3.16. */

enum { END_RECORD = 22, ZIP64_LOCATOR = 20, ZIP64_RECORD = 56, ZIP_TAIL = 128 << 10 };

/* The record that ends a zip. Writers without Zip64 let its numbers wrap around. */
typedef struct {
    uint16_t entries;
    uint32_t directory_end; /* from the start of the zip that the record belongs to */
    size_t start, end;      /* of the record, in the tail */
} zip_end;

static uint64_t little_endian(const uint8_t *bytes, size_t size) {
    uint64_t number = 0;
    memcpy(&number, bytes, size);
    return number;
}

static bool find_zip_end(byte_span tail, zip_end *found) {
    if (tail.size < END_RECORD)
        return false;
    size_t start = tail.size - END_RECORD;
    while (memcmp(tail.data + start, "PK\5\6", 4) != 0)
        if (start-- == 0)
            return false;
    const uint8_t *record = tail.data + start;
    *found = (zip_end){(uint16_t)little_endian(record + 10, 2),
                       (uint32_t)(little_endian(record + 12, 4) + little_endian(record + 16, 4)),
                       start, start + END_RECORD + little_endian(record + 20, 2)};
    if (start >= ZIP64_RECORD + ZIP64_LOCATOR && memcmp(record - ZIP64_LOCATOR, "PK\6\7", 4) == 0) {
        found->start -= ZIP64_RECORD + ZIP64_LOCATOR;
        record = tail.data + found->start;
        found->entries = (uint16_t)little_endian(record + 32, 8);
        found->directory_end =
            (uint32_t)(little_endian(record + 40, 8) + little_endian(record + 48, 8));
    }
    return true;
}

/* Of joined zips, libarchive reads the last from a file, and the first from a stream. In a stream
 * it also passes over whatever lies between two entries. */
static heed_status check_zip_end(const container *zip, heed_error *error) {
    SCOPED_BUFFER(tail);
    TRY(stream_tail(zip->reader.input, ZIP_TAIL, &tail, error));
    const uint8_t *bytes = tail.data;
    zip_end record;
    if (!find_zip_end((byte_span){bytes, tail.size}, &record))
        return FAIL(error, HEED_BAD_INPUT,
                    "it is truncated, or more follows it: it does not end in a zip's directory");
    while (record.end < tail.size && bytes[record.end] == 0)
        record.end++;
    const size_t offset = stream_position(zip->reader.input) - tail.size + record.start;
    if (record.end < tail.size || record.directory_end != (uint32_t)offset)
        return FAIL(error, HEED_BAD_INPUT,
                    "it holds more than one zip; if archives were joined, give each by itself");
    if (record.entries != (uint16_t)zip->entries)
        return FAIL(error, HEED_BAD_INPUT,
                    "it is damaged: its directory does not list the %zu members that were found",
                    zip->entries);
    return HEED_OK;
}

/* Either */

static void support_formats(struct archive *archive) {
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip(archive);
    /* Or else `cat *.tar` would end, without a word, with the first. */
    archive_read_set_format_option(archive, "tar", "read_concatenated_archives", "1");
}

heed_status container_open(arena *owner, byte_stream *input, container *opened, heed_error *error) {
    byte_stream *plain = input;
    TRY(stream_decompress(owner, &plain, error));
    *opened = (container){.compressed = plain != input};
    const foreign_format *foreign = foreign_by_content(stream_peek(plain));
    const heed_status status = reader_open(owner, plain, support_formats, &opened->reader, error);
    return status != HEED_OK && foreign
               ? FAIL(error, status, "it is %s; %s", foreign->name, foreign->remedy)
               : status;
}

static bool is_zip(const container *archive) {
    const int format = archive_format(archive->reader.archive);
    return (format & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
}

heed_status container_next(container *archive, struct archive_entry **entry, heed_error *error) {
    const stream_reader *reader = &archive->reader;
    if (archive->entries > 0 && archive_read_data_skip(reader->archive) < ARCHIVE_WARN)
        return reader_failure(reader, error);
    const size_t start = (size_t)archive_filter_bytes(reader->archive, 0);
    if (!is_zip(archive))
        stream_count_zeros(reader->input, start);
    const int outcome = archive_read_next_header(reader->archive, entry);
    if (outcome == ARCHIVE_EOF) {
        *entry = NULL;
        return is_zip(archive) ? check_zip_end(archive, error)
                               : check_tar_end(archive, start, error);
    }
    if (outcome != ARCHIVE_OK && outcome != ARCHIVE_WARN) /* a warning is about a name's encoding */
        return reader_failure(reader, error);
    archive->entries++;
    return is_zip(archive) ? HEED_OK : check_tar_gap(archive, start, error);
}
