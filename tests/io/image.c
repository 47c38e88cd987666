#include "io/archive/members.h"
#include "io/image/resize.h"
#include "tests/support/support.h"

#include <omp.h>
#include <stdlib.h>

static byte_span map(const char *path) {
    byte_span file;
    ASSERT_OK(file_map(test_arena, path, &file, &test_error));
    return file;
}

static heed_status prepare(byte_span file, heed_resize mode, input_pixels *pixels) {
    image_scratch memory = {0};
    const heed_status status = image_prepare(file, (resize_rule){mode, {256, FILTER_BILINEAR}},
                                             &memory, pixels, &test_error);
    image_scratch_release(&memory);
    return status;
}

static const input_pixels *expected_pixels(const char *name) {
    npy_array array;
    ASSERT_OK(npy_open(test_arena, answer(name), &array, &test_error));
    return (const input_pixels *)array.data;
}

/* Returns how many files the list has. */
static size_t compare_with_pillow(const char *list) {
    const input_pixels *expected = expected_pixels(text_of("%s.npy", list));
    input_pixels *actual = NEW(input_pixels, 1);
    size_t count = 0;
    char *rest = read_text(answer(text_of("%s.txt", list)));
    for (const char *path; *(path = strsep(&rest, "\n")); count++)
        for (heed_resize mode = HEED_RESIZE_CROP; mode <= HEED_RESIZE_SQUASH; mode++) {
            ASSERT_OK(prepare(map(path), mode, actual));
            cr_expect(memcmp(actual, expected++, sizeof *actual) == 0, "%s, %s", path,
                      heed_resize_names[mode]);
        }
    return count;
}

Test(image, awkward_sizes_and_all_orientations_equal_pillow) {
    cr_assert_eq(compare_with_pillow("made-up"), 23);
}

Test(image, real_formats_equal_pillow) {
    shared_data("formats");
    cr_assert_eq(compare_with_pillow("formats"), 21);
}

Test(image, imagenet_photos_equal_pillow) {
    shell_ok("mkdir photos && tar xf '%s' -C photos", shared_data("imagenet/fullsize.tar"));
    const input_pixels *expected = expected_pixels("photos/pixels.npy");
    input_pixels *actual = NEW(input_pixels, 1);
    char *rest = shell_ok("LC_ALL=C ls photos/*");
    size_t count = 0;
    for (const char *name; *(name = strsep(&rest, "\n")); count++) {
        ASSERT_OK(prepare(map(scratch(name)), HEED_RESIZE_CROP, actual));
        cr_expect(memcmp(actual, &expected[count], sizeof *actual) == 0, "%s", name);
    }
    cr_assert_eq(count, 200);
}

static byte_span form(const char *name) {
    return map(answer(text_of("forms/%s", name)));
}

static heed_status decode(byte_span file, rgb_image *image) {
    buffer *storage;
    ASSERT_OK(buffer_create(test_arena, &storage, &test_error));
    return image_decode(file, storage, image, &test_error);
}

/* The largest difference from Pillow's pixels. */
static int distance_from_pillow(rgb_image image, const char *name) {
    npy_array seen;
    ASSERT_OK(npy_open(test_arena, answer(text_of("forms-seen/%s.npy", name)), &seen, &test_error));
    cr_assert(shapes_agree(seen.shape, SHAPE(image.height, image.width, RGB)), "%s", name);
    const uint8_t *expected = seen.data;
    int largest = 0;
    for (ptrdiff_t y = 0; y < (ptrdiff_t)image.height; y++)
        for (ptrdiff_t x = 0; x < (ptrdiff_t)image.width; x++)
            for (ptrdiff_t channel = 0; channel < RGB; channel++) {
                const int actual = image.origin[y * image.y_step + x * image.x_step + channel];
                const int distance = abs(actual - *expected++);
                largest = distance > largest ? distance : largest;
            }
    return largest;
}

Test(image, every_form_gives_the_pixels_of_pillow) {
    char *rest = shell_ok("ls '%s'", answer("forms"));
    size_t count = 0;
    for (const char *name; *(name = strsep(&rest, "\n")); count++) {
        rgb_image image;
        cr_assert_eq(decode(form(name), &image), HEED_OK, "%s: %s", name, test_error.message);
        cr_assert(image_is_known(form(name)) && path_is_image(name), "%s", name);
        cr_expect_eq(distance_from_pillow(image, name), 0, "%s", name);
    }
    cr_assert_geq(count, 70);
}

Test(image, threads_decode_at_once_and_keep_their_number) {
    enum { THREADS = 5, ROUNDS = 40 };
    const char *names[THREADS] = {"tiff_lzw.tif", "P3.pnm", "raw.ppm", "clear.gif", "runs.bmp"};
    byte_span files[THREADS];
    rgb_image images[THREADS];
    buffer *storage;
    ASSERT_OK(buffers_create(test_arena, THREADS, &storage, &test_error));
    for (size_t i = 0; i < THREADS; i++)
        files[i] = form(names[i]);
    omp_set_num_threads(3);
    ASSERT_OK(decode(files[0], images));
    cr_assert_eq(omp_get_max_threads(), 3);
    int failures = 0;
#pragma omp parallel for num_threads(THREADS) reduction(+ : failures)
    for (size_t i = 0; i < THREADS; i++)
        for (size_t round = 0; round < ROUNDS; round++)
            failures +=
                image_decode(files[i], &storage[i], &images[i], &(heed_error){0}) != HEED_OK;
    cr_assert_eq(failures, 0);
    for (size_t i = 0; i < THREADS; i++)
        cr_assert_eq(distance_from_pillow(images[i], names[i]), 0, "%s", names[i]);
}

Test(image, only_pixels_that_changed_have_a_later_version) {
    const char *cases[][6] = {[DECODER_FIRST] = {"opaque.png", "I16.png", "RGB16.png",
                                                 "black16.png", "exif-over-xmp.png",
                                                 "exif-over-xmp.jpeg"},
                              [DECODER_ON_WHITE] = {"RGBA.png", "keyed-L.png", "xmp.png",
                                                    "raw-profile.png", "xmp.jpeg", "RGB.bmp"}};
    SCOPED_BUFFER(storage);
    for (decoder_version version = DECODER_FIRST; version <= DECODER_ON_WHITE; version++)
        for (size_t i = 0; i < COUNT_OF(*cases); i++) {
            decoder_version since;
            ASSERT_OK(image_stable_since(form(cases[version][i]), &storage, &since, &test_error));
            cr_expect_eq(since, version, "%s", cases[version][i]);
        }
}

Test(image, a_truncated_file_is_refused_rather_than_filled_in) {
    const char *names[] = {"xmp.jpeg", "xmp.png", "RGB.tif",   "tiff_lzw.tif",  "RGB.bmp",
                           "raw.ppm",  "P3.pnm",  "plain.gif", "lossy-RGB.webp"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const byte_span file = form(names[i]);
        for (size_t size = 40; size < file.size - 40; size += file.size / 23)
            ASSERT_FAILS(decode((byte_span){file.data, size}, &(rgb_image){0}), HEED_BAD_INPUT,
                         "cannot decode");
    }
}

/* Stored without compression, a flipped bit breaks nothing but the checksums. */
Test(image, the_last_chunk_of_a_png_is_checked) {
    const byte_span file = form("stored.png");
    uint8_t *copy = memcpy(NEW(uint8_t, file.size), file.data, file.size);
    ASSERT_OK(decode((byte_span){copy, file.size - strlen("....IEND....")}, &(rgb_image){0}));
    const size_t pixel = file.size - 30, crc = file.size - 13;
    for (size_t at = pixel; at <= crc; at += crc - pixel) {
        copy[at] ^= 1;
        ASSERT_FAILS(decode((byte_span){copy, file.size}, &(rgb_image){0}), HEED_BAD_INPUT,
                     "cannot decode the PNG");
        copy[at] ^= 1;
    }
}

Test(image, unreadable_forms_are_named) {
    const char *cases[][2] = {{"dim.png", "16-bit values reach only 10"},
                              {"dim.tif", "16-bit values reach only 10"},
                              {"dim.pgm", "16-bit values reach only 10"},
                              {"float.tif", "no value stands for white"},
                              {"32-bit.tif", "no value stands for white"},
                              {"signed.tif", "no value stands for white"},
                              {"lab.tif", "neither grey, RGB nor CMYK"},
                              {"12-bit.jpg", "precision 12"},
                              {"a.jp2", "but JPEG 2000"},
                              {"a.avif", "but AVIF"},
                              {"huge.pgm", "120 megapixels"},
                              {"huge.tif", "120 megapixels"},
                              {"huge.gif", "120 megapixels"},
                              {"pointer.png", "Git LFS pointer"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert(path_is_image(cases[i][0]));
        ASSERT_FAILS(decode(map(answer(text_of("unreadable/%s", cases[i][0]))), &(rgb_image){0}),
                     HEED_BAD_INPUT, cases[i][1]);
    }
}

Test(image, text_is_not_taken_for_an_image) {
    const char *texts[] = {"BMI of each participant, by age",
                           "MM and II",
                           "GIF files",
                           "P1",
                           "P1 23 45\nP2 31 40\n",
                           "P5 is missing"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        cr_expect_not(image_is_known((byte_span){(uint8_t *)texts[i], strlen(texts[i])}), "%s",
                      texts[i]);
}

Test(image, a_huge_size_is_refused_before_decoding) {
    const byte_span file = map(answer("images/turned-1.jpg"));
    uint8_t *copy = memcpy(NEW(uint8_t, file.size), file.data, file.size);
    uint8_t *frame = memmem(copy, file.size, "\xFF\xC0", 2);
    memset(frame + 5, 0xF0, 4); /* height and width */
    ASSERT_FAILS(prepare((byte_span){copy, file.size}, 0, NEW(input_pixels, 1)), HEED_BAD_INPUT,
                 "megapixels");
}

Test(image, endless_progressive_scans_are_refused) {
    const byte_span file = form("progressive.jpg");
    SCOPED_BUFFER(longer);
    const uint8_t *first = memmem(file.data, file.size, "\xFF\xDA", 2);
    const uint8_t *second = memmem(first, file.size - (size_t)(first - file.data), "\xFF\xC4", 2);
    ASSERT_OK(buffer_append(&longer, file.data, (size_t)(first - file.data), &test_error));
    for (size_t copy = 0; copy < 200; copy++)
        ASSERT_OK(buffer_append(&longer, first, (size_t)(second - first), &test_error));
    ASSERT_FAILS(prepare((byte_span){longer.data, longer.size}, 0, NEW(input_pixels, 1)),
                 HEED_BAD_INPUT, "100 progressive scans");
}
