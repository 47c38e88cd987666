/* The stages around the network, on one thread. Traffic counts the bytes in and out. */
#include "perf/bench/bench.h"

#include "io/archive/samples.h"
#include "io/cache/cache.h"
#include "io/cache/journal.h"
#include "io/image/resize.h"
#include "models/gain/train/optimizer.h"

#include <unistd.h>

static heed_status run_read(void *state, heed_error *error) {
    SCOPED_ARENA(scratch);
    sample_reader *reader;
    sample found;
    TRY(samples_open(&scratch, state, (sample_rules){0}, &reader, error));
    do
        TRY(samples_next(reader, &found, error));
    while (found.place);
    return HEED_OK;
}

typedef struct {
    byte_span file;
    image_scratch memory;
    rgb_image image;
    input_pixels pixels;
} image_case;

static heed_status run_decode(void *state, heed_error *error) {
    image_case *test = state;
    return image_decode(test->file, &test->memory.decoded, &test->image, error);
}

static heed_status run_resize(void *state, heed_error *error) {
    image_case *test = state;
    return image_resize(test->image, (resize_rule){HEED_RESIZE_CROP, {256, FILTER_BILINEAR}},
                        &test->memory.resampling, &test->pixels, error);
}

static void release_image(void *state) {
    image_scratch_release(&((image_case *)state)->memory);
}

static heed_status measure_image(bench *suite, const char *path, heed_error *error) {
    SCOPED_ARENA(scratch);
    image_case *test = ARENA_NEW(&scratch, image_case, 1);
    TRY(arena_adopt(&scratch, test, release_image, error));
    TRY(file_map(&scratch, path, &test->file, error));
    TRY(run_decode(test, error));
    const double decoded = (double)(test->image.width * test->image.height * RGB);
    TRY(bench_run(suite,
                  (bench_case){"stage", path_format("decode %s", path).text, run_decode, test, 1,
                               "images", 0, (double)test->file.size + decoded},
                  error));
    return bench_run(suite,
                     (bench_case){"stage", path_format("resize %s", path).text, run_resize, test, 1,
                                  "images", 0, decoded + sizeof test->pixels},
                     error);
}

typedef struct {
    feature_cache cache;
    float dense[FEATURE_COUNT], gain[FEATURE_COUNT];
    buffer *stored;
    journal store;
    sparse_vector batch[SPARSE_MAX_ROWS];
    sparse_matrix gathered;
    float averages[2][FEATURE_COUNT];
    adam_state adam;
} feature_case;

static heed_status run_pack(void *state, heed_error *error) {
    feature_case *test = state;
    test->stored->size = 0;
    return cache_encode(test->dense, FEATURE_COUNT, test->stored, error);
}

static heed_status run_journal(void *state, heed_error *error) {
    feature_case *test = state;
    const byte_span stored = {test->stored->data, test->stored->size};
    return journal_append(&test->store, 0, stored, &(journal_piece){0}, error);
}

static heed_status run_verify(void *state, heed_error *error) {
    return cache_verify(&((feature_case *)state)->cache, 0, SPARSE_MAX_ROWS, error);
}

static heed_status run_gather(void *state, heed_error *error) {
    (void)error;
    feature_case *test = state;
    sparse_gather(&test->gathered, test->batch, SPARSE_MAX_ROWS, (const float *[]){test->gain},
                  false, &(heed_runtime){0});
    return HEED_OK;
}

static heed_status run_adam(void *state, heed_error *error) {
    (void)error;
    feature_case *test = state;
    adam_step(&test->adam, 1e-9, test->dense, test->gain);
    return HEED_OK;
}

static heed_status measure_cache_stages(bench *suite, heed_error *error) {
    SCOPED_ARENA(scratch);
    feature_case *test = ARENA_NEW(&scratch, feature_case, 1);
    TRY(arena_check(&scratch, error));
    test->adam = (adam_state){test->averages[0], test->averages[1], FEATURE_COUNT};
    test->gathered = sparse_create(&scratch, FEATURE_COUNT);
    TRY(buffer_create(&scratch, &test->stored, error));
    TRY(journal_open(&scratch, "journal", &test->store, error));
    unlink("journal");
    TRY(cache_open(&scratch, "val", &test->cache, error));
    for (size_t row = 0; row < SPARSE_MAX_ROWS; row++)
        test->batch[row] = cache_features(&test->cache, row);
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        test->gain[i] = 1;
    sparse_unpack(test->batch[0], test->cache.words, test->dense);
    TRY(run_pack(test, error));

    const double one = (double)test->stored->size,
                 batch = (double)test->cache.entries[SPARSE_MAX_ROWS].offset;
    const bench_case cases[] = {
        {"stage", "pack features", run_pack, test, 1, "images", 0, sizeof test->dense + one},
        {"stage", "append to the journal", run_journal, test, 1, "images", 0, 2 * one},
        {"stage", "verify features", run_verify, test, SPARSE_MAX_ROWS, "examples", 0, batch},
        {"stage", "gather a batch", run_gather, test, SPARSE_MAX_ROWS, "examples", 0, 2 * batch},
        {"stage", "Adam", run_adam, test, 1, "steps", 12.0 * FEATURE_COUNT, 7.0 * sizeof test->gain,
         FROM_L2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        TRY(bench_run(suite, cases[i], error));
    return HEED_OK;
}

heed_status measure_stages(bench *suite, heed_error *error) {
    input_summary tar;
    TRY(input_summarise("480.tar", NULL, &tar, error));
    TRY(bench_run(suite,
                  (bench_case){"stage", "read a tar", run_read, "480.tar", 480, "images", 0,
                               2 * (double)tar.bytes},
                  error));
    TRY(measure_image(suite, "photo.jpg", error));
    TRY(measure_image(suite, "3-megapixel.jpg", error));
    TRY(measure_image(suite, "30-megapixel.jpg", error));
    return measure_cache_stages(suite, error);
}
