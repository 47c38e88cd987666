#include "perf/bench/inputs.h"

#include "io/archive/samples.h"
#include "io/archive/tar_writer.h"
#include "io/cache/cache_writer.h"
#include "io/formats/npy.h"
#include "io/fs/checksum.h"
#include "io/image/image.h"
#include "io/store/folder.h"
#include "models/gain/gain_file.h"
#include "models/gain/study/drawings.h"

#include <heed/dbm.h>

#include <ftw.h>
#include <jpeglib.h>
#include <stdlib.h>
#include <unistd.h>

/* Repeats the image to fill the size. libjpeg exits on failure, which suits a harness. */
static heed_status encode_jpeg(arena *owner, byte_span file, size_t width, size_t height,
                               byte_span *jpeg, heed_error *error) {
    SCOPED_BUFFER(storage);
    rgb_image image;
    uint8_t *row = ARENA_NEW(owner, uint8_t, width * RGB), *bytes = NULL;
    TRY(arena_check(owner, error));
    TRY(image_decode(file, &storage, &image, error));
    struct jpeg_compress_struct encoder = {.err = jpeg_std_error(&(struct jpeg_error_mgr){0})};
    jpeg_create_compress(&encoder);
    jpeg_mem_dest(&encoder, &bytes, &jpeg->size);
    encoder.image_width = (JDIMENSION)width;
    encoder.image_height = (JDIMENSION)height;
    encoder.input_components = RGB;
    encoder.in_color_space = JCS_RGB;
    jpeg_set_defaults(&encoder);
    jpeg_set_quality(&encoder, 92, TRUE);
    jpeg_start_compress(&encoder, TRUE);
    for (size_t y = 0; y < height; y++) {
        for (size_t i = 0; i < width * RGB; i++)
            row[i] = image.origin[(ptrdiff_t)(y % image.height) * image.y_step +
                                  (ptrdiff_t)(i / RGB % image.width) * image.x_step +
                                  (ptrdiff_t)(i % RGB)];
        jpeg_write_scanlines(&encoder, &row, 1);
    }
    jpeg_finish_compress(&encoder);
    jpeg_destroy_compress(&encoder);
    jpeg->data = bytes;
    return arena_adopt(owner, bytes, free, error);
}

heed_status write_drawn_photos(const char *path, heed_error *error) {
    SCOPED_ARENA(scratch);
    tar_writer tar;
    TRY(tar_open(&scratch, path, &tar, error));
    for (size_t i = 0; i < 200; i++) {
        SCOPED_BUFFER(png);
        byte_span jpeg;
        random_stream stream = random_open(0, "perf", i);
        TRY(draw_picture(i % DRAWN_CLASSES, &stream, &png, error));
        TRY(encode_jpeg(&scratch, (byte_span){png.data, png.size}, 500, 375, &jpeg, error));
        TRY(tar_add(&tar, path_format("%s_%zu.jpg", drawn_class_id(i % DRAWN_CLASSES), i).text,
                    jpeg, error));
    }
    return tar_commit(&tar, error);
}

static heed_status write_sizes(byte_span photo, heed_error *error) {
    SCOPED_ARENA(scratch);
    byte_span jpeg;
    TRY(file_write("photo.jpg", photo.data, photo.size, error));
    TRY(encode_jpeg(&scratch, photo, 2000, 1500, &jpeg, error));
    TRY(file_write("3-megapixel.jpg", jpeg.data, jpeg.size, error));
    TRY(encode_jpeg(&scratch, photo, 6000, 5000, &jpeg, error));
    return file_write("30-megapixel.jpg", jpeg.data, jpeg.size, error);
}

static heed_status copy_photos(const char *photos, size_t count, heed_error *error) {
    SCOPED_ARENA(scratch);
    tar_writer tar;
    sample_reader *reader;
    sample found = {0};
    TRY(tar_open(&scratch, path_format("%zu.tar", count).text, &tar, error));
    for (size_t copied = 0; copied < count; copied += found.place != NULL) {
        if (!found.place)
            TRY(samples_open(&scratch, photos, (sample_rules){0}, &reader, error));
        TRY(samples_next(reader, &found, error));
        if (found.place && !path_exists("30-megapixel.jpg"))
            TRY(write_sizes(found.file, error));
        if (found.place)
            TRY(tar_add(&tar, path_format("%s_%zu.jpg", heed_class_id(found.label), copied).text,
                        found.file, error));
    }
    return tar_commit(&tar, error);
}

/* Example i has the class i mod 1,000. The first of a class is one of its own photos if there is
 * one, so that accuracy varies. With a smaller shape, every example is empty. */
static heed_status deal_cache(const feature_cache *source, const char *path, size_t count,
                              array_shape shape, const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    output_folder folder;
    cache_writer writer;
    const size_t photos = max_size(source->summary.images, 1);
    journal_piece *pieces = ARENA_NEW(&scratch, journal_piece, photos);
    TRY(folder_open(&scratch, path, FOLDER_PROTECT, runtime, &folder, error));
    TRY(cache_writer_open(&scratch, &folder, source->origin, shape, &writer, error));
    for (size_t i = 0; i < photos; i++) {
        const byte_span real = {(const uint8_t *)cache_features(source, i).masks,
                                source->entries[i].size};
        const byte_span empty = {(const uint8_t *)&(uint64_t){0}, sizeof(uint64_t)};
        const uint64_t image = checksum(path, strlen(path), i); /* in no other cache */
        TRY(journal_append(&writer.store, image, shapes_agree(shape, source->shape) ? real : empty,
                           &pieces[i], error));
    }
    for (size_t i = 0; i < count; i++) {
        const bool own = i < HEED_CLASS_COUNT && cache_class_size(source, i) > 0;
        const size_t photo =
            own ? source->class_start[i] : (i + 7 * (i / HEED_CLASS_COUNT)) % photos;
        TRY(cache_writer_add(&writer, path_format("n00000000_%s_%zu.JPEG", path, i).text,
                             (int)(i % HEED_CLASS_COUNT), &pieces[photo], error));
    }
    return cache_writer_finish(&writer, &(product){CACHE_RECORD, .recipe = json_null()}, error);
}

/* With a folder, each set gets a gain there. */
static heed_status write_sets(const char *folder, const char *name, size_t count, size_t size,
                              heed_error *error) {
    SCOPED_ARENA(scratch);
    set_list sets;
    TRY(sets_create(&scratch, &sets, error));
    for (size_t i = 0; i < count; i++) {
        task_set set = {.group = "size"};
        for (size_t step = 0; step < size + i; step++)
            set.has[(11 * i + step) % HEED_CLASS_COUNT] = true;
        TRY(sets_add(&sets, &set, error));
        const float *gain = bench_floats(&scratch, FEATURE_COUNT + i, 1);
        TRY(arena_check(&scratch, error));
        if (*folder)
            TRY(npy_save(path_join(folder, paths_of_set(sets.sets[i].name).gain.text).text, "<f4",
                         SHAPE(7, 7, 512), gain, error));
    }
    return sets_write(&sets, path_join(folder, name).text, error);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void remove_output(void) {
    nftw("out", remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

heed_status deal_photos(const char *path, size_t count, const heed_runtime *runtime,
                        heed_error *error) {
    SCOPED_ARENA(scratch);
    feature_cache photos;
    TRY(cache_open(&scratch, "photos", &photos, error));
    return deal_cache(&photos, path, count, photos.shape, runtime, error);
}

static heed_status write_uneven_sets(heed_error *error) {
    SCOPED_ARENA(scratch);
    set_list sets;
    TRY(sets_create(&scratch, &sets, error));
    for (size_t i = 0; i < COUNT_OF(UNEVEN_SIZES); i++) {
        task_set set = {.group = "size"};
        memset(set.has, true, UNEVEN_SIZES[i]);
        TRY(sets_add(&sets, &set, error));
    }
    return sets_write(&sets, UNEVEN_SETS, error);
}

heed_status make_inputs(const bench *suite, heed_error *error) {
    if (chdir(suite->folder) != 0)
        return FAIL_ERRNO(error, suite->folder, "enter");
    heed_dbm_training machine = heed_dbm_training_defaults("shapes", HEED_DBM_PLAIN);
    machine.out = "dbm";
    TRY(heed_dbm_train(&machine, &suite->runtime, error));
    TRY(write_uneven_sets(error));
    if (path_exists("85/" SETS_FILE))
        return HEED_OK;
    SCOPED_ARENA(scratch);
    feature_cache photos;
    const heed_extract_options options = {&suite->photos, 1, "photos"};
    TRY(copy_photos(suite->photos, 48, error));
    TRY(copy_photos(suite->photos, 480, error));
    TRY(heed_extract(&options, &(heed_cache_summary){0}, &suite->runtime, error));
    TRY(cache_open(&scratch, "photos", &photos, error));
    TRY(deal_photos("train", 1000 * EXAMPLES_A_CLASS, &suite->runtime, error));
    TRY(deal_photos("val", 1000, &suite->runtime, error));
    TRY(deal_cache(&photos, "130000", 130000, SHAPE(1, 1, WORD_BITS), &suite->runtime, error));
    TRY(deal_cache(&photos, "1300000", 1300000, SHAPE(1, 1, WORD_BITS), &suite->runtime, error));
    TRY(write_sets("", "2.csv", 1, 2, error));
    TRY(write_sets("", "256.csv", 1, 256, error));
    TRY(write_sets("8", SETS_FILE, 8, 10, error));
    return write_sets("85", SETS_FILE, 85, 10, error);
}
