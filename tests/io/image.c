#include "io/archive/members.h"
#include "io/image/resize.h"
#include "tests/support/support.h"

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

Test(image, a_truncated_file_is_refused_rather_than_filled_in) {
    input_pixels *pixels = NEW(input_pixels, 1);
    const char *names[] = {"images/turned-1.jpg", "images/turned-1.png"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const byte_span file = map(answer(names[i]));
        for (size_t size = 10; size < file.size - 100; size += file.size / 23)
            ASSERT_FAILS(prepare((byte_span){file.data, size}, HEED_RESIZE_CROP, pixels),
                         HEED_BAD_INPUT, "cannot decode");
    }
}

Test(image, unreadable_forms_are_named) {
    input_pixels *pixels = NEW(input_pixels, 1);
    ASSERT_FAILS(prepare((byte_span){(uint8_t *)"GIF89a", 6}, 0, pixels), HEED_BAD_INPUT,
                 "not a JPEG or PNG image, but GIF");
    ASSERT_FAILS(prepare(map(shared_data("formats/precision12.jpg")), 0, pixels), HEED_BAD_INPUT,
                 "precision 12");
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
    const byte_span file = map(shared_data("formats/progressive_420.jpg"));
    SCOPED_BUFFER(longer);
    const uint8_t *first = memmem(file.data, file.size, "\xFF\xDA", 2);
    const uint8_t *second = memmem(first, file.size - (size_t)(first - file.data), "\xFF\xC4", 2);
    ASSERT_OK(buffer_append(&longer, file.data, (size_t)(first - file.data), &test_error));
    for (size_t copy = 0; copy < 200; copy++)
        ASSERT_OK(buffer_append(&longer, first, (size_t)(second - first), &test_error));
    ASSERT_FAILS(prepare((byte_span){longer.data, longer.size}, 0, NEW(input_pixels, 1)),
                 HEED_BAD_INPUT, "100 progressive scans");
}
