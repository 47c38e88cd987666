#include "tests/support/parsers.h"

#include "engine/core/numbers.h"
#include "io/archive/samples.h"
#include "io/cache/cache.h"
#include "io/cache/journal.h"
#include "io/formats/idx.h"
#include "io/formats/safetensors.h"
#include "io/formats/settings.h"
#include "io/formats/table.h"
#include "io/fs/checksum.h"
#include "io/fs/range.h"
#include "io/image/resize.h"
#include "io/labels/classes.h"
#include "io/labels/devkit.h"
#include "models/backbone/config.h"
#include "models/dbm/model/store.h"
#include "models/gain/eval/results.h"
#include "models/gain/sets/task_sets.h"

#undef NDEBUG
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Unlike file_write, this never waits for the disk; ext4 would if the old file were truncated. */
static void put(const char *path, const void *data, size_t size) {
    remove(path);
    FILE *stream = fopen(path, "we");
    assert(stream);
    fwrite(data, 1, size, stream);
    fclose(stream);
}

static byte_span content_of(arena *owner, const char *path) {
    buffer *bytes;
    heed_error error;
    assert(buffer_create(owner, &bytes, &error) == HEED_OK);
    assert(file_read(path, SIZE_MAX, bytes, &error) == HEED_OK);
    return (byte_span){bytes->data, bytes->size};
}

/* Text */

static const char *const COLUMNS[] = {"set", "value", NULL};

static heed_status check_scanned(void *state, const table *sheet, const table_row *row,
                                 heed_error *error) {
    (void)state, (void)error;
    assert(row->count > 0 && row->line > sheet->header->line);
    return HEED_OK;
}

/* Whatever is read can be written, and is then read the same. */
static heed_status read_table(arena *owner, const char *path, heed_error *error) {
    table sheet, copy;
    (void)table_scan(path, COLUMNS, check_scanned, NULL, error); /* it is for heed's own tables */
    TRY(table_read(owner, path, COLUMNS, &sheet, error));
    for (const table_row *row = sheet.rows; row < sheet.rows + sheet.row_count; row++) {
        double number;
        assert(row->count > 0 && row->count <= sheet.header->count);
        TRY(table_number(&sheet, row, "value", &number, error));
        assert(!isinf(number));
    }
    remove(path);
    FILE *stream = fopen(path, "we");
    fputs("set,value\n", stream);
    for (size_t i = 0; i < sheet.row_count; i++) {
        table_write_text(stream, table_text(&sheet, &sheet.rows[i], "set"));
        fputs(",1\n", stream);
    }
    fclose(stream);
    assert(table_read(owner, path, COLUMNS, &copy, error) == HEED_OK);
    assert(copy.row_count == sheet.row_count);
    for (size_t i = 0; i < sheet.row_count; i++)
        assert(strcmp(table_text(&sheet, &sheet.rows[i], "set"), copy.rows[i].cells[0]) == 0);
    return HEED_OK;
}

static heed_status read_settings(arena *owner, const char *path, heed_error *error) {
    static const char *const MODES[] = {"crop", "squash", NULL};
    const char *out = NULL;
    size_t epochs = 0;
    double lr = 0;
    unsigned mode = 0;
    buffer *inputs;
    TRY(buffer_create(owner, &inputs, error));
    const setting settings[] = {{"out", .required = true, .text = &out},
                                {"epochs", .count = &epochs},
                                {"lr", .real = &lr},
                                {"resize", .choice = &mode, .choices = MODES},
                                {"train", .texts = inputs},
                                {0}};
    TRY(settings_read(owner, path, settings, error));
    assert(out && *out && !strpbrk(out, "\r\n") && isfinite(lr) && epochs <= INT64_MAX && mode < 2);
    return HEED_OK;
}

static heed_status read_labels(arena *owner, const char *path, heed_error *error) {
    label_table labels;
    TRY(labels_read(owner, path, &labels, error));
    for (size_t i = 0; i < labels.count; i++) {
        int label;
        const labelled_name *entry = &labels.entries[i];
        const file_path place =
            path_format("%s%s", entry->name, entry->kind == NAMES_FOLDER ? "/x.jpg" : "");
        assert(entry->label >= 0 && entry->label < HEED_CLASS_COUNT);
        if (labels_find(&labels, place.text, &label, error) == HEED_OK && labels.count == 1)
            assert(label == entry->label || label == NO_LABEL);
    }
    return HEED_OK;
}

static heed_status read_devkit_truth(arena *owner, const char *path, heed_error *error) {
    SCOPED_BUFFER(numbers);
    TRY(devkit_parse_truth(path, (const char *)content_of(owner, path).data, &numbers, error));
    for (const int *number = numbers.data; number < (int *)buffer_end(&numbers); number++)
        assert(*number >= 1 && *number <= HEED_CLASS_COUNT);
    return HEED_OK;
}

static heed_status read_results(arena *owner, const char *path, heed_error *error) {
    result_list results;
    TRY(results_read(owner, path, &results, error));
    for (const heed_result *row = results.rows; row < results.rows + results.count; row++)
        for (heed_test test = 0; test < HEED_TEST_COUNT; test++)
            assert(!(fabs(accuracy_change(row, test)) > 1));
    return HEED_OK;
}

/* A pattern's paths differ, and are no longer than it. */
static heed_status read_range(arena *owner, const char *path, heed_error *error) {
    (void)error;
    const char *pattern = (const char *)content_of(owner, path).data;
    const size_t count = range_count(pattern);
    const file_path first = range_path(pattern, 0), last = range_path(pattern, count - 1);
    if (strlen(pattern) < PATH_MAX && count < SIZE_MAX)
        assert(count > 0 && strlen(last.text) <= strlen(pattern) &&
               (count == 1) == (strcmp(first.text, last.text) == 0));
    return HEED_OK;
}

static heed_status read_task_sets(arena *owner, const char *path, heed_error *error) {
    set_list sets, copy;
    TRY(sets_read(owner, &path, 1, &sets, error));
    assert(sets_write(&sets, path, error) == HEED_OK);
    assert(sets_read(owner, &path, 1, &copy, error) == HEED_OK && copy.count == sets.count);
    for (size_t i = 0; i < sets.count; i++) {
        const task_set *set = &sets.sets[i];
        assert(strcmp(set->name, copy.sets[i].name) == 0);
        assert(memcmp(set->has, copy.sets[i].has, sizeof set->has) == 0);
        assert(strcmp(path_parent(set_file("gains", set->name, "npy").text).text, "gains") == 0);
    }
    return HEED_OK;
}

/* Arrays. Touching both ends lets AddressSanitizer see one that lies past its file. */

static void touch_array(const npy_array *array) {
    const size_t count = shape_count(array->shape);
    volatile double ends = count ? npy_value(array, 0) + npy_value(array, count - 1) : 0;
    (void)ends;
}

static heed_status read_npy(arena *owner, const char *path, heed_error *error) {
    npy_array array;
    TRY(npy_open(owner, path, &array, error));
    assert(shape_count(array.shape) * array.item_size < content_of(owner, path).size);
    touch_array(&array);
    return HEED_OK;
}

static heed_status read_idx(arena *owner, const char *path, heed_error *error) {
    npy_array array;
    TRY(idx_read(owner, path, &array, error));
    touch_array(&array);
    return HEED_OK;
}

static heed_status read_safetensors(arena *owner, const char *path, heed_error *error) {
    safetensors_file file;
    TRY(safetensors_open(owner, path, &file, error));
    for (void *at = json_object_iter(file.header); at;
         at = json_object_iter_next(file.header, at)) {
        tensor found;
        if (strcmp(json_object_iter_key(at), "__metadata__") == 0)
            continue;
        TRY(safetensors_read(owner, &file, json_object_iter_key(at), &found, error));
        touch_array(&(npy_array){(const uint8_t *)found.data, 'f', sizeof(float), found.shape});
    }
    return HEED_OK;
}

static heed_status read_dbm(arena *owner, const char *path, heed_error *error) {
    dbm_model model;
    dbm_history history;
    TRY(dbm_load(owner, path, &model, &history, error));
    for (size_t level = 1; level <= model.depth; level++) {
        const dbm_field last = dbm_field_of(&model, level, dbm_units(&model, level) - 1);
        assert(last.first + (last.rows - 1) * last.stride + last.length <=
               dbm_units(&model, level - 1));
    }
    return HEED_OK;
}

/* Caches */

/* The input is an index, and gets a record with the right checksum so that it is parsed. Its two
 * examples are one word of masks each, with no feature set. */
static heed_status read_cache_index(arena *owner, const char *path, heed_error *error) {
    const byte_span index = content_of(owner, path);
    const file_path folder = path_format("%s-cache", path);
    const file_path record = path_format(
        "{\"format\": 1, \"recipe\": {}, \"result\": {\"format\": 1, \"images\": 2, \"classes\": "
        "2, \"skipped\": 0, \"density\": 0, \"shape\": [1, 1, 64], \"model\": \"\", \"weights\": "
        "\"\", \"resize\": \"crop\", \"checksum\": \"%s\"}}",
        checksum_format(checksum(index.data, index.size, 0)).text);
    TRY(make_folders(folder.text, error));
    put(path_join(folder.text, CACHE_RECORD).text, record.text, strlen(record.text));
    put(path_join(folder.text, CACHE_INDEX).text, index.data, index.size);
    put(path_join(folder.text, CACHE_FEATURES).text, (uint64_t[2]){0}, sizeof(uint64_t[2]));

    feature_cache cache;
    TRY(cache_open(owner, folder.text, &cache, error));
    assert(cache.class_start[HEED_CLASS_COUNT] == 2);
    for (size_t example = 0; example < 2; example++)
        assert(strlen(cache_name(&cache, example)) < index.size &&
               cache_features(&cache, example).masks[0] == 0);
    (void)cache_verify(&cache, 0, 2, error); /* a seed cannot know the features' checksums */
    return HEED_OK;
}

/* The input is damage: it is XORed onto a journal of three pieces, and may run past its end. */
static heed_status read_journal(arena *owner, const char *path, heed_error *error) {
    static const uint8_t CONTENT[] = "content";
    const byte_span damage = content_of(owner, path);
    journal store;
    put(path, "", 0);
    TRY(journal_open(owner, path, &store, error));
    for (uint64_t key = 1; key <= 3; key++)
        TRY(journal_append(&store, key, (byte_span){CONTENT, key}, &(journal_piece){0}, error));
    const byte_span sound = content_of(owner, path);
    uint8_t *damaged = ARENA_NEW(owner, uint8_t, damage.size);
    for (size_t i = 0; i < damage.size; i++)
        damaged[i] = damage.data[i] ^ (i < sound.size ? sound.data[i] : 0);
    put(path, damaged, damage.size);

    TRY(journal_open(owner, path, &store, error));
    TRY(journal_append(&store, 4, (byte_span){CONTENT, 4}, &(journal_piece){0}, error));
    TRY(journal_open(owner, path, &store, error));
    assert(journal_recall(&store, 4));
    SCOPED_BUFFER(content);
    for (const journal_piece *piece = store.earlier; piece < store.earlier + store.earlier_count;
         piece++)
        assert(journal_read(&store, piece, &content, error) == HEED_OK && piece->key <= 4 &&
               content.size == piece->key && memcmp(content.data, CONTENT, content.size) == 0);
    return HEED_OK;
}

/* Images */

static heed_status read_model_config(arena *owner, const char *path, heed_error *error) {
    const byte_span text = content_of(owner, path);
    input_rule input = torch_input((crop_rule){INPUT_SIDE});
    TRY(make_folders(path_format("%s-model", path).text, error));
    put(path_format("%s-model/config.json", path).text, text.data, text.size);
    model_config config;
    TRY(config_read(owner, path_format("%s-model/weights", path).text, &config, error));
    TRY(config_follow(&config, &input, error));
    assert(input.crop.short_side >= INPUT_SIDE && input.crop.short_side <= 4 * INPUT_SIDE);
    return HEED_OK;
}

static heed_status read_image(arena *owner, const char *path, heed_error *error) {
    enum { MAX_FUZZED_PIXELS = 1 << 16 };
    buffer *storage;
    rgb_image image;
    TRY(buffers_create(owner, 2, &storage, error));
    if (image_decode(content_of(owner, path), storage, &image, error) != HEED_OK)
        return FAIL(error, HEED_BAD_INPUT, "%s: %s", path, error->message);
    const uint8_t *last = image.origin + (ptrdiff_t)(image.width - 1) * image.x_step +
                          (ptrdiff_t)(image.height - 1) * image.y_step;
    const uint8_t *start = storage->data, *end = start + image.width * image.height * RGB;
    assert(image.origin >= start && image.origin < end && last >= start && last < end);
    if (image.width * image.height > MAX_FUZZED_PIXELS)
        return HEED_OK;
    return image_resize(image,
                        (resize_rule){(image.width + image.height) % 2, {235, FILTER_BICUBIC}},
                        &storage[1], ARENA_NEW(owner, input_pixels, 1), error);
}

static heed_status read_archive(arena *owner, const char *path, heed_error *error) {
    sample_reader *reader;
    TRY(samples_open(owner, path, (sample_rules){0}, &reader, error));
    for (sample found;;) {
        TRY(samples_next(reader, &found, error));
        if (!found.place)
            return HEED_OK;
        assert(found.label >= 0 && found.label < HEED_CLASS_COUNT);
        assert(found.name > found.place && found.name <= found.place + strlen(found.place));
    }
}

const parser PARSERS[] = {
    {"table", read_table},
    {"settings", read_settings},
    {"labels", read_labels},
    {"task-sets", read_task_sets},
    {"devkit", read_devkit_truth},
    {"results", read_results},
    {"range", read_range},
    {"npy", read_npy},
    {"idx", read_idx},
    {"safetensors", read_safetensors},
    {"dbm", read_dbm},
    {"cache-index", read_cache_index},
    {"journal", read_journal},
    {"model-config", read_model_config},
    {"image", read_image},
    {"archive", read_archive},
    {0},
};

bool parser_accepts(const parser *target, const char *folder, byte_span input) {
    SCOPED_ARENA(scratch);
    heed_error error = {""};
    const file_path path = path_join(folder, target->name);
    put(path.text, input.data, input.size);
    const heed_status status = target->read(&scratch, path.text, &error);
    if (status != HEED_OK && (status != HEED_BAD_INPUT || !strstr(error.message, path.text))) {
        fprintf(stderr, "not a refusal that names the file: %s\n", error.message);
        abort();
    }
    return status == HEED_OK;
}
