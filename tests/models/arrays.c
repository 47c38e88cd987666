/* NPY and IDX files in the forms that NumPy, PyTorch and QMNIST give them. */
#include "models/dbm/data/files.h"
#include "models/gain/gain_file.h"
#include "tests/support/support.h"

#include <math.h>

enum { COUNT = 6, HEIGHT = 3, WIDTH = 4, PIXELS = HEIGHT * WIDTH };

/* Pixel i of all the images is on if i² mod 7 is odd, and image i has the label i mod 3. */
static void with_numpy(const char *code) {
    scratch_file("make.py",
                 text_of("import gzip\nimport numpy as np\n"
                         "images = (np.arange(72) ** 2 %% 7 %% 2).reshape(6, 3, 4)\n"
                         "labels = np.arange(6) %% 3\n"
                         "def idx(name, code, array):\n"
                         "    shape = np.array(array.shape, '>u4').tobytes()\n"
                         "    open(name, 'wb').write(bytes([0, 0, code, array.ndim]) + shape + "
                         "array.tobytes())\n"
                         "np.save('images', images)\n%s\n",
                         code));
    shell_ok("\"$HEED_PYTHON\" make.py");
}

static heed_status read_data(const char *images, const char *labels, dbm_data *data) {
    *data = (dbm_data){0};
    const heed_dbm_data files = {.source = scratch(images),
                                 .labels = labels ? scratch(labels) : NULL};
    return dbm_read_files(test_arena, &files, data, &test_error);
}

Test(arrays, every_form_gives_the_same_images_and_labels) {
    with_numpy(
        "np.save('fortran', np.asfortranarray(images.astype('u1')))\n"
        "np.save('bright', 255 * images.astype('u1')); np.save('half', images.astype('f2'))\n"
        "np.save('big', np.asfortranarray(255.0 * images, '>f4'))\n"
        "idx('grey', 8, (127 + images).astype('u1')); np.save('labels', labels.astype('>i2'))\n"
        "np.save('hot', np.eye(3)[labels]); np.save('hot8', np.eye(8, dtype='i4')[labels])\n"
        "idx('qmnist', 12, np.c_[labels, np.full((6, 7), 70000)].astype('>i4'))\n"
        "np.save('hot-fortran', np.asfortranarray(np.eye(4, dtype=bool)[labels]))");
    const char *forms[][2] = {{"fortran.npy", "labels.npy"},
                              {"bright.npy", "hot.npy"},
                              {"half.npy", "hot8.npy"},
                              {"big.npy", "qmnist"},
                              {"grey", "hot-fortran.npy"}};
    for (size_t form = 0; form < COUNT_OF(forms); form++) {
        dbm_data data;
        ASSERT_OK(read_data(forms[form][0], forms[form][1], &data));
        cr_assert(data.count == COUNT && data.height == HEIGHT && data.classes == 3);
        for (size_t i = 0; i < COUNT * PIXELS; i++)
            cr_assert_eq(data.images[i], i * i % 7 % 2, "%s", forms[form][0]);
        for (size_t i = 0; i < COUNT; i++)
            cr_assert_eq(data.labels[i], i % 3, "%s", forms[form][1]);
    }
}

Test(arrays, a_refusal_names_the_cause_and_the_remedy) {
    with_numpy(
        "idx('dim', 8, 16 * images.astype('u1')); np.savez('packed', images)\n"
        "np.save('mixed', np.where(images.cumsum(0) == 2, 255, images))\n"
        "np.save(gzip.open('images.npy.gz', 'wb'), images); np.save('soft', np.ones((6, 2)))");
    const char *cases[][3] = {{"dim", NULL, "brightest pixel is 16"},
                              {"packed.npz", NULL, "NPZ; unzip it"},
                              {"images.npy.gz", NULL, "gzipped NPY file; unpack it"},
                              {"mixed.npy", NULL, "not binary"},
                              {"images.npy", "soft.npy", "row 0 is not one-hot"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_FAILS(read_data(cases[i][0], cases[i][1], &(dbm_data){0}), HEED_BAD_INPUT,
                     cases[i][2]);
}

Test(arrays, every_float16_has_numpys_value) {
    with_numpy("all = np.arange(65536, dtype='u2').view('f2')\n"
               "np.save('half', all); np.save('single', all.astype('f4'))");
    size_t count;
    const float *half = load_floats(scratch("half.npy"), NULL);
    const float *single = load_floats(scratch("single.npy"), &count);
    size_t equal = 0;
    for (size_t i = 0; i < count; i++)
        equal += half[i] == single[i] || (isnan(half[i]) && isnan(single[i]));
    cr_assert_eq(equal, 65536);
}

Test(arrays, a_gain_may_have_its_channels_first) {
    with_numpy("gain = np.arange(45.0).reshape(3, 3, 5); np.save('last', gain)\n"
               "np.save('first', gain.transpose(2, 0, 1).copy())\n"
               "np.save('batch', np.asfortranarray(gain.transpose(2, 0, 1)[None]))");
    const char *names[] = {"last.npy", "first.npy", "batch.npy"};
    for (size_t form = 0; form < COUNT_OF(names); form++) {
        float full[45], *stored;
        array_shape shape;
        ASSERT_OK(gain_read(scratch(names[form]), SHAPE(3, 3, 5), full, &test_error));
        ASSERT_OK(gain_read_stored(test_arena, scratch(names[form]), &shape, &stored, &test_error));
        cr_assert(shapes_agree(shape, SHAPE(3, 3, 5)));
        for (size_t i = 0; i < COUNT_OF(full); i++)
            cr_assert(full[i] == (float)i && stored[i] == (float)i, "%s", names[form]);
    }
}
