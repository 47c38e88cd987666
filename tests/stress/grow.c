/* Usage: grow CACHE CLASSES. Replaces a cache by one of 1,300 copies of its first example in each
 * of the first CLASSES classes. Past the first few, their features are holes in the file. */
#include "io/cache/cache.h"
#include "io/fs/checksum.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PER_CLASS = 1300, STORED_CLASSES = 5, NAME_SIZE = sizeof "n01440764_00000.JPEG" };

static heed_status write_features(const feature_cache *seed, size_t count, heed_error *error) {
    SCOPED_ARENA(scratch);
    output_file *output;
    const size_t size = seed->entries[0].size;
    TRY(output_open(&scratch, path_join(seed->path, CACHE_FEATURES).text, &output, error));
    for (size_t example = 0; example < (size_t)STORED_CLASSES * PER_CLASS; example++)
        fwrite(seed->features.data, 1, size, output->stream);
    TRY(output_commit(output, error));
    if (truncate(output->path.text, (off_t)(count * size)) != 0)
        return FAIL_ERRNO(error, output->path.text, "write");
    return HEED_OK;
}

static heed_status write_index(const feature_cache *seed, size_t count, checksum_text *sum,
                               heed_error *error) {
    SCOPED_ARENA(scratch);
    const size_t size = count * (sizeof(cache_entry) + NAME_SIZE);
    cache_entry *entries = arena_allocate(&scratch, size, 1);
    TRY(arena_check(&scratch, error));
    for (size_t i = 0; i < count; i++) {
        entries[i] = seed->entries[0];
        entries[i].offset = i * entries[i].size;
        entries[i].name = i * NAME_SIZE;
        entries[i].label = (uint32_t)(i / PER_CLASS);
        snprintf((char *)(entries + count) + entries[i].name, NAME_SIZE, "%s_%05zu.JPEG",
                 heed_class_id(entries[i].label), i % PER_CLASS);
    }
    *sum = checksum_format(checksum(entries, size, 0));
    return file_write(path_join(seed->path, CACHE_INDEX).text, entries, size, error);
}

static heed_status grow(const char *path, size_t classes, heed_error *error) {
    SCOPED_ARENA(scratch);
    feature_cache seed;
    checksum_text sum;
    json_t *record;
    const size_t count = classes * PER_CLASS;
    TRY(cache_open(&scratch, path, &seed, error));
    TRY(write_features(&seed, count, error));
    TRY(write_index(&seed, count, &sum, error));
    json_object_set_new(seed.description, "images", json_integer((json_int_t)count));
    json_object_set_new(seed.description, "classes", json_integer((json_int_t)classes));
    json_object_set_new(seed.description, "checksum", json_string(sum.text));
    TRY(json_doc_pack(&scratch, &record, error, "{s:i, s:{}, s:O}", "format", 1, "recipe", "result",
                      seed.description));
    return json_doc_write(path_join(path, CACHE_RECORD).text, record, error);
}

int main(int argc, char **argv) {
    heed_error error = {"usage: grow CACHE CLASSES"};
    if (argc == 3 && grow(argv[1], strtoul(argv[2], NULL, 10), &error) == HEED_OK)
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", error.message);
    return EXIT_FAILURE;
}
