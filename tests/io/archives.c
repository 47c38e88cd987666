/* Seeded archives that are joined, padded, nested, holed and cut. The reader gives every image that
 * is present, to be read or to be skipped and named, or else it fails. */
#include "engine/core/random.h"
#include "io/archive/samples.h"
#include "tests/support/support.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>

/* An image is longer than any padding that a tar may have. */
enum { TRIALS = 400, MAX_PARTS = 3, MAX_MEMBERS = 3, MAX_DEPTH = 2, IMAGE_BYTES = 22 << 10 };

typedef struct {
    random_stream chance;
    size_t images_made; /* an image's name is its number */
    bool ordinary;      /* nothing so far may be refused */
} generator;

typedef struct {
    buffer *bytes;
    uint64_t images; /* a bit for each that is present */
} packed;

static bool one_in(generator *maker, uint32_t odds) {
    return random_below(&maker->chance, odds) == 0;
}

static packed empty(void) {
    packed nothing = {0};
    ASSERT_OK(buffer_create(test_arena, &nothing.bytes, &test_error));
    return nothing;
}

static void append(buffer *bytes, const void *data, size_t size) {
    ASSERT_OK(buffer_append(bytes, data, size, &test_error));
}

static la_ssize_t on_write(struct archive *writer, void *bytes, const void *data, size_t size) {
    (void)writer;
    append(bytes, data, size);
    return (la_ssize_t)size;
}

static void add_member(struct archive *writer, const char *name, const void *data, size_t size) {
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)size);
    cr_assert_eq(archive_write_header(writer, entry), ARCHIVE_OK);
    cr_assert_eq(archive_write_data(writer, data, size), (la_ssize_t)size);
    cr_assert_eq(archive_write_finish_entry(writer), ARCHIVE_OK);
    archive_entry_free(entry);
}

/* Some are in a format that heed does not decode, and some have a name that needs a longer header.
 */
static uint64_t add_image(generator *maker, struct archive *writer) {
    static uint8_t content[IMAGE_BYTES];
    memset(content, 1 + (int)maker->images_made, sizeof content);
    const char *name = text_of("n01440764%s/%zu.%s", one_in(maker, 4) ? text_of("/%0120d", 0) : "",
                               maker->images_made, one_in(maker, 4) ? "avif" : "jpg");
    add_member(writer, name, content, sizeof content - random_below(&maker->chance, 600));
    return UINT64_C(1) << maker->images_made++;
}

typedef struct {
    int format, filter;
    bool fills_record; /* as bsdtar does on standard output, after any compression */
} packing;

static packing draw_packing(generator *maker) {
    static const int FORMATS[] = {ARCHIVE_FORMAT_TAR_GNUTAR, ARCHIVE_FORMAT_TAR_PAX_RESTRICTED,
                                  ARCHIVE_FORMAT_ZIP};
    static const int FILTERS[] = {ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_XZ,
                                  ARCHIVE_FILTER_ZSTD};
    packing how = {FORMATS[random_below(&maker->chance, COUNT_OF(FORMATS))], ARCHIVE_FILTER_NONE};
    if (how.format != ARCHIVE_FORMAT_ZIP && one_in(maker, 2))
        how.filter = FILTERS[random_below(&maker->chance, COUNT_OF(FILTERS))];
    how.fills_record = one_in(maker, 2);
    return how;
}

static struct archive *open_writer(packing how, buffer *bytes) {
    struct archive *writer = archive_write_new();
    archive_write_set_format(writer, how.format);
    archive_write_add_filter(writer, how.filter);
    archive_write_set_filter_option(writer, NULL, "compression-level", "1");
    archive_write_set_bytes_in_last_block(writer, how.fills_record ? 0 : 1);
    cr_assert_eq(archive_write_open(writer, bytes, NULL, on_write, NULL), ARCHIVE_OK);
    return writer;
}

static packed make_input(generator *maker, size_t depth);

/* NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_DEPTH */
static packed make_part(generator *maker, packing how, size_t depth, bool holed) {
    packed part = empty();
    struct archive *writer = open_writer(how, part.bytes);
    size_t hole_start = 0, hole_end = 0;
    for (size_t left = 1 + random_below(&maker->chance, MAX_MEMBERS); left > 0; left--) {
        const size_t start = (size_t)archive_filter_bytes(writer, 0);
        if (depth < MAX_DEPTH && maker->images_made < 20 && one_in(maker, 5)) {
            const packed inner = make_input(maker, depth + 1);
            add_member(writer, text_of("%zu.tar", left), inner.bytes->data, inner.bytes->size);
            part.images |= inner.images;
            continue;
        }
        part.images |= add_image(maker, writer);
        if (holed && how.filter == ARCHIVE_FILTER_NONE && (!hole_end || one_in(maker, 2))) {
            hole_start = start;
            hole_end = (size_t)archive_filter_bytes(writer, 0);
        }
    }
    cr_assert_eq(archive_write_free(writer), ARCHIVE_OK);
    memset((char *)part.bytes->data + hole_start, 0, hole_end - hole_start);
    return part;
}

/* A cut leaves the parts that start before it present. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static packed make_input(generator *maker, size_t depth) {
    enum { HOLED, CUT, PADDED, MIXED, ODDS = 9 };
    const uint32_t twist = random_below(&maker->chance, ODDS);
    const size_t count = 1 + random_below(&maker->chance, MAX_PARTS);
    packing how = draw_packing(maker);
    const bool joins = how.format != ARCHIVE_FORMAT_ZIP &&
                       (how.filter == ARCHIVE_FILTER_NONE || how.filter == ARCHIVE_FILTER_GZIP ||
                        !how.fills_record);
    const bool padded_zstd =
        how.filter == ARCHIVE_FILTER_ZSTD && how.fills_record; /* zstd refuses it */
    maker->ordinary &= twist > MIXED && (count == 1 || joins) && !padded_zstd;
    packed whole = empty();
    for (size_t i = 0; i < count; i++, how = twist == MIXED ? draw_packing(maker) : how) {
        const packed part = make_part(maker, how, depth, twist == HOLED && one_in(maker, 2));
        size_t size = part.bytes->size;
        if (twist == CUT && i + 1 == count)
            size = one_in(maker, 2) ? random_below(&maker->chance, (uint32_t)size)
                                    : random_below(&maker->chance, (uint32_t)size) / 512 * 512;
        append(whole.bytes, part.bytes->data, size);
        whole.images |= size > 0 ? part.images : 0;
        const size_t zeros = twist == PADDED ? 1U << random_below(&maker->chance, 16) : 0;
        append(whole.bytes, NEW(char, zeros + 1), zeros);
    }
    return whole;
}

static heed_status read_images(const char *path, uint64_t *images) {
    SCOPED_ARENA(memory);
    sample_reader *reader;
    *images = 0;
    TRY(samples_open(&memory, path, (sample_rules){0}, &reader, &test_error));
    for (sample found;;) {
        TRY(samples_next(reader, &found, &test_error));
        if (!found.place)
            return HEED_OK;
        const uint64_t image = UINT64_C(1) << strtol(path_base(found.name), NULL, 10);
        cr_assert(!(*images & image), "%s comes twice", found.place);
        *images |= image;
    }
}

static heed_status read_through_pipe(const char *path, uint64_t *images) {
    FILE *pipe = popen(text_of("exec cat '%s' 2>/dev/null", path), "re"); /* NOLINT(cert-env33-c) */
    const heed_status status = read_images(text_of("/dev/fd/%d", fileno(pipe)), images);
    pclose(pipe);
    return status;
}

Test(archives, every_image_that_is_present_is_given_or_the_reader_fails) {
    size_t ordinary = 0, refused = 0;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        generator maker = {random_open(0, "archives", trial), .ordinary = true};
        const packed input = make_input(&maker, 0);
        const char *path = scratch(text_of("%zu", trial));
        FILE *file = fopen(path, "we");
        fwrite(input.bytes->data, 1, input.bytes->size, file);
        fclose(file);
        for (int piped = 0; piped < 2; piped++) {
            uint64_t images;
            const heed_status status = (piped ? read_through_pipe : read_images)(path, &images);
            cr_expect(status == HEED_OK ? images == input.images
                                        : status == HEED_BAD_INPUT && !maker.ordinary,
                      "trial %zu, piped %d: %s", trial, piped,
                      status == HEED_OK ? "images are missing" : test_error.message);
            refused += status != HEED_OK;
            ordinary += maker.ordinary;
        }
        remove(path);
    }
    cr_log_info("%zu readings of ordinary inputs, and %zu refusals", ordinary, refused);
    cr_assert(ordinary > TRIALS / 4 && refused > TRIALS / 4);
}
