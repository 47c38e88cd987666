#include "io/cache_writer.h"

#include "engine/numbers.h"
#include "engine/progress.h"
#include "engine/trace.h"
#include "io/checksum.h"
#include "io/table.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    journal_piece piece;
    size_t name; /* where it starts in the writer's names */
    int label;
} listed_example;

heed_status cache_writer_open(arena *owner, const output_folder *folder, feature_origin origin,
                              array_shape shape, cache_writer *writer, heed_error *error) {
    *writer = (cache_writer){.folder = folder, .origin = origin, .shape = shape};
    TRY(buffer_create(owner, &writer->examples, error));
    TRY(buffer_create(owner, &writer->names, error));
    TRY(buffer_create(owner, &writer->skipped, error));
    const file_path name = path_format("journal-%s-%s%s.bin", origin.weights, origin.resize,
                                       origin.place ? origin.place : "");
    TRY(journal_open(owner, path_join(folder->path, name.text).text, &writer->store, error));
    if (writer->store.size > 0)
        notify(folder->runtime, "%s: resuming, with %zu images done", folder->path,
               writer->store.earlier->size / sizeof(journal_piece));
    return HEED_OK;
}

static heed_status append_text(buffer *texts, const char *text, heed_error *error) {
    return buffer_append(texts, text, strlen(text) + 1, error);
}

heed_status cache_writer_add(cache_writer *writer, const char *name, int label,
                             const journal_piece *piece, heed_error *error) {
    const listed_example example = {*piece, writer->names->size, label};
    TRY(append_text(writer->names, name, error));
    return buffer_append(writer->examples, &example, sizeof example, error);
}

/* Each is listed as where its name starts; its cause follows that. */
heed_status cache_writer_skip(cache_writer *writer, const char *name, const char *cause,
                              heed_error *error) {
    TRY(buffer_append(writer->skipped, &writer->names->size, sizeof(size_t), error));
    TRY(append_text(writer->names, name, error));
    return append_text(writer->names, cause, error);
}

/* Folders do not count, so that every layout of the same files gives the same order. */
static int compare_identity(const listed_example *a, const listed_example *b, const char *names) {
    if (a->label != b->label)
        return COMPARE(a->label, b->label);
    const int order = strcmp(path_base(names + a->name), path_base(names + b->name));
    return order ? order : COMPARE(a->piece.key, b->piece.key);
}

static int compare_examples(const void *first, const void *second, void *names) {
    const listed_example *a = first, *b = second;
    const int order = compare_identity(a, b, names);
    return order ? order : strcmp((char *)names + a->name, (char *)names + b->name);
}

/* Returns how many distinct examples now start the list. */
static size_t sort_examples(cache_writer *writer) {
    listed_example *examples = writer->examples->data;
    const size_t count = writer->examples->size / sizeof *examples;
    qsort_r(examples, count, sizeof *examples, compare_examples, writer->names->data);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++)
        if (compare_identity(&examples[kept - 1], &examples[i], writer->names->data) != 0)
            examples[kept++] = examples[i];
    return kept;
}

static heed_status write_features(const cache_writer *writer, const heed_runtime *runtime,
                                  heed_cache_summary *summary, heed_error *error) {
    SCOPED_ARENA(scratch);
    SCOPED_BUFFER(stored);
    SCOPED_SPAN(runtime, "sort the cache");
    output_file *output;
    TRY(output_open(&scratch, path_join(writer->folder->path, CACHE_FEATURES).text, &output,
                    error));
    progress_meter meter = progress_start(runtime, "sort", "images", (double)summary->images);
    const listed_example *examples = writer->examples->data;
    size_t nonzeros = 0;
    for (size_t i = 0; i < summary->images; i++) {
        TRY(journal_read(&writer->store, &examples[i].piece, &stored, error));
        if (fwrite(stored.data, 1, stored.size, output->stream) != stored.size)
            return FAIL_ERRNO(error, output->path.text, "write");
        nonzeros += sparse_count(stored.data, shape_count(writer->shape) / WORD_BITS);
        summary->classes += i == 0 || examples[i].label != examples[i - 1].label;
        progress_add(&meter, 1, 1);
    }
    summary->density = (double)nonzeros / (double)(summary->images * shape_count(writer->shape));
    TRY(output_commit(output, error));
    progress_finish(&meter);
    return HEED_OK;
}

typedef struct {
    uint64_t index, images;
} cache_checksums;

static heed_status write_index(const cache_writer *writer, size_t count, cache_checksums *sums,
                               heed_error *error) {
    SCOPED_BUFFER(index);
    const listed_example *examples = writer->examples->data;
    const char *names = writer->names->data;
    uint64_t offset = 0, name = 0;
    for (const listed_example *example = examples; example < examples + count; example++) {
        const journal_piece *piece = &example->piece;
        const cache_entry entry = {offset,
                                   piece->key,
                                   piece->checksum,
                                   name,
                                   (uint32_t)piece->size,
                                   (uint32_t)example->label};
        TRY(buffer_append(&index, &entry, sizeof entry, error));
        offset += entry.size;
        name += strlen(names + example->name) + 1;
        sums->images = checksum(&entry.image, sizeof entry.image, sums->images + entry.label);
    }
    for (size_t i = 0; i < count; i++)
        TRY(append_text(&index, names + examples[i].name, error));
    sums->index = checksum(index.data, index.size, 0);
    return file_write(path_join(writer->folder->path, CACHE_INDEX).text, index.data, index.size,
                      error);
}

static int compare_texts(const void *a, const void *b, void *names) {
    return strcmp((char *)names + *(const size_t *)a, (char *)names + *(const size_t *)b);
}

static heed_status write_skipped(const cache_writer *writer, size_t count, heed_error *error) {
    SCOPED_ARENA(scratch);
    output_file *output;
    TRY(output_open(&scratch, path_join(writer->folder->path, CACHE_SKIPPED).text, &output, error));
    size_t *starts = writer->skipped->data;
    if (count > 0)
        qsort_r(starts, count, sizeof *starts, compare_texts, writer->names->data);
    fputs("image,cause\n", output->stream);
    for (size_t i = 0; i < count; i++) {
        const char *name = (const char *)writer->names->data + starts[i];
        table_write_text(output->stream, name);
        fputc(',', output->stream);
        table_write_text(output->stream, name + strlen(name) + 1);
        fputc('\n', output->stream);
    }
    return output_commit(output, error);
}

heed_status cache_writer_finish(cache_writer *writer, const product *cache, heed_error *error) {
    SCOPED_ARENA(scratch);
    const heed_runtime *runtime = writer->folder->runtime;
    if (writer->examples->size == 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: none of the images could be decoded",
                    writer->folder->path);
    heed_cache_summary summary = {.images = sort_examples(writer),
                                  .skipped = writer->skipped->size / sizeof(size_t)};
    const size_t repeats = writer->examples->size / sizeof(listed_example) - summary.images;
    if (repeats > 0)
        notify(runtime, "%zu images came more than once, and are counted once", repeats);
    cache_checksums sums = {0};
    TRY(write_features(writer, runtime, &summary, error));
    TRY(write_index(writer, summary.images, &sums, error));
    TRY(write_skipped(writer, summary.skipped, error));

    const size_t *sizes = writer->shape.sizes;
    json_t *description;
    TRY(document_pack(&scratch, &description, error,
                      "{s:i, s:i, s:i, s:i, s:f, s:[iii], s:s, s:s, s:s, s:s*, s:s, s:s}", "format",
                      CACHE_FORMAT, "images", (int)summary.images, "classes", (int)summary.classes,
                      "skipped", (int)summary.skipped, "density", summary.density, "shape",
                      (int)sizes[0], (int)sizes[1], (int)sizes[2], "model", writer->origin.model,
                      "weights", writer->origin.weights, "resize", writer->origin.resize, "place",
                      writer->origin.place, "images_checksum", checksum_format(sums.images).text,
                      "checksum", checksum_format(sums.index).text));
    TRY(product_finish(writer->folder, cache, description, error));
    unlink(writer->store.path.text);
    return HEED_OK;
}
