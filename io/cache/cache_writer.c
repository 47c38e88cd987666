#include "io/cache/cache_writer.h"

#include "engine/core/numbers.h"
#include "engine/core/trace.h"
#include "engine/mpi/ranks.h"
#include "engine/sched/jobs.h"
#include "io/formats/table.h"
#include "io/fs/checksum.h"

#include <stdlib.h>
#include <string.h>

enum { SKIPPED = -1, EXAMPLES_A_JOB = 256 };

/* The listing has no pointers, so the ranks' listings can be joined end to end. */
typedef struct {
    journal_piece piece;
    int32_t label;  /* or SKIPPED */
    uint32_t bytes; /* from here to the next */
    char name[];    /* a skipped image's cause follows it */
} listed_image;

/* Listing */

static file_path journal_path(const output_folder *folder, feature_origin origin) {
    const file_path name = path_format("journal-%s-%s%s.bin", origin.weights, origin.resize,
                                       origin.place ? origin.place : "");
    return path_join(folder->path, name.text);
}

heed_status cache_writer_open(arena *owner, const output_folder *folder, feature_origin origin,
                              array_shape shape, cache_writer *writer, heed_error *error) {
    *writer = (cache_writer){.folder = folder, .origin = origin, .shape = shape};
    TRY(buffer_create(owner, &writer->listing, error));
    TRY(journal_open_shared(owner, journal_path(folder, origin).text, folder->runtime,
                            &writer->store, error));
    if (writer->store.earlier_count > 0 && rank_leads(folder->runtime))
        notify(folder->runtime, "%s: resuming, with %zu images done", folder->path,
               writer->store.earlier_count);
    return HEED_OK;
}

static heed_status list_image(cache_writer *writer, journal_piece piece, int label,
                              const char *name, const char *cause, heed_error *error) {
    const size_t bytes =
        round_up(sizeof(listed_image) + strlen(name) + strlen(cause) + 2, _Alignof(listed_image));
    TRY(buffer_reserve(writer->listing, bytes, error));
    listed_image *image = memset(buffer_end(writer->listing), 0, bytes);
    *image = (listed_image){piece, label, (uint32_t)bytes};
    memcpy(stpcpy(image->name, name) + 1, cause, strlen(cause) + 1);
    writer->listing->size += bytes;
    return HEED_OK;
}

heed_status cache_writer_add(cache_writer *writer, const char *name, int label,
                             const journal_piece *piece, heed_error *error) {
    return list_image(writer, *piece, label, name, "", error);
}

heed_status cache_writer_skip(cache_writer *writer, const char *name, const char *cause,
                              heed_error *error) {
    return list_image(writer, (journal_piece){0}, SKIPPED, name, cause, error);
}

heed_status cache_writer_collect(arena *owner, cache_writer *writer, heed_error *error) {
    const heed_runtime *runtime = writer->folder->runtime;
    if (!rank_leads(runtime))
        TRY(journal_sync(&writer->store, error));
    TRY(ranks_collect(runtime, writer->listing, error));
    return rank_leads(runtime) ? journal_reopen(owner, &writer->store, error) : HEED_OK;
}

/* Sorting */

typedef struct {
    const listed_image **at;
    size_t count;
} image_order;

/* Folders do not count, so that every layout of the same files gives the same order. */
static int compare_identity(const listed_image *a, const listed_image *b) {
    if (a->label != b->label)
        return COMPARE(a->label, b->label);
    const int order = a->label == SKIPPED ? strcmp(a->name, b->name)
                                          : strcmp(path_base(a->name), path_base(b->name));
    return order ? order : COMPARE(a->piece.key, b->piece.key);
}

static int compare_images(const void *first, const void *second) {
    const listed_image *a = *(const listed_image *const *)first,
                       *b = *(const listed_image *const *)second;
    const int order = compare_identity(a, b);
    return order ? order : strcmp(a->name, b->name);
}

static heed_status sort_images(arena *owner, const cache_writer *writer, image_order *skipped,
                               image_order *examples, heed_error *error) {
    const buffer *listing = writer->listing;
    const listed_image **all = ARENA_NEW(owner, const listed_image *, listing->size / sizeof **all);
    TRY(arena_check(owner, error));
    size_t count = 0, kept = 0, skips = 0;
    for (size_t start = 0; start < listing->size; start += all[count++]->bytes)
        all[count] = (const listed_image *)((const char *)listing->data + start);
    qsort(all, count, sizeof(const listed_image *), compare_images);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || compare_identity(all[kept - 1], all[i]) != 0) {
            skips += all[i]->label == SKIPPED;
            all[kept++] = all[i];
        }
    if (kept < count)
        notify(writer->folder->runtime, "%zu images came more than once, and are counted once",
               count - kept);
    *skipped = (image_order){all, skips};
    *examples = (image_order){all + skips, kept - skips};
    return HEED_OK;
}

/* Writing */

typedef struct {
    uint64_t index, images;
} cache_checksums;

static heed_status make_index(image_order examples, buffer *index, cache_checksums *sums,
                              heed_error *error) {
    uint64_t offset = 0, name = 0;
    for (size_t i = 0; i < examples.count; i++) {
        const listed_image *example = examples.at[i];
        const journal_piece *piece = &example->piece;
        const cache_entry entry = {offset,
                                   piece->key,
                                   piece->checksum,
                                   name,
                                   (uint32_t)piece->size,
                                   (uint32_t)example->label};
        TRY(buffer_append(index, &entry, sizeof entry, error));
        offset += entry.size;
        name += strlen(example->name) + 1;
        sums->images = checksum(&entry.image, sizeof entry.image, sums->images + entry.label);
    }
    for (size_t i = 0; i < examples.count; i++)
        TRY(buffer_append(index, examples.at[i]->name, strlen(examples.at[i]->name) + 1, error));
    sums->index = checksum(index->data, index->size, 0);
    return HEED_OK;
}

typedef struct {
    const cache_writer *writer;
    image_order examples;
    const cache_entry *entries;
    output_file *output;
    _Atomic size_t nonzeros;
    progress_meter meter;
} feature_copy;

static heed_status copy_features(void *state, size_t job, size_t lane, heed_error *error) {
    (void)lane;
    feature_copy *copy = state;
    SCOPED_SPAN(copy->meter.runtime, "sort the cache");
    SCOPED_BUFFER(stored);
    const size_t first = job * EXAMPLES_A_JOB,
                 end = min_size(first + EXAMPLES_A_JOB, copy->examples.count);
    for (size_t i = first; i < end; i++) {
        TRY(journal_read(&copy->writer->store, &copy->examples.at[i]->piece, &stored, error));
        TRY(descriptor_write_at(fileno(copy->output->stream), stored.data, stored.size,
                                copy->entries[i].offset, copy->output->path.text, error));
        copy->nonzeros += sparse_count(stored.data, shape_count(copy->writer->shape) / WORD_BITS);
    }
    progress_add(&copy->meter, end - first, (double)(end - first));
    return HEED_OK;
}

static heed_status write_features(const cache_writer *writer, image_order examples,
                                  const cache_entry *entries, double *density, heed_error *error) {
    SCOPED_ARENA(scratch);
    const heed_runtime *runtime = writer->folder->runtime;
    feature_copy copy = {writer, examples, entries,
                         .meter =
                             progress_start(runtime, "sort", "images", (double)examples.count)};
    TRY(output_open(&scratch, path_join(writer->folder->path, CACHE_FEATURES).text, &copy.output,
                    error));
    TRY(jobs_run(runtime, divide_up(examples.count, EXAMPLES_A_JOB), copy_features, &copy, error));
    TRY(output_commit(copy.output, error));
    progress_finish(&copy.meter);
    *density = (double)copy.nonzeros / (double)(examples.count * shape_count(writer->shape));
    return HEED_OK;
}

static heed_status write_skipped(const char *folder, image_order skipped, heed_error *error) {
    SCOPED_ARENA(scratch);
    output_file *output;
    TRY(output_open(&scratch, path_join(folder, CACHE_SKIPPED).text, &output, error));
    fputs("image,cause\n", output->stream);
    for (size_t i = 0; i < skipped.count; i++) {
        const char *name = skipped.at[i]->name;
        table_write_text(output->stream, name);
        fputc(',', output->stream);
        table_write_text(output->stream, name + strlen(name) + 1);
        fputc('\n', output->stream);
    }
    return output_commit(output, error);
}

heed_status cache_writer_finish(cache_writer *writer, const product *cache, heed_error *error) {
    SCOPED_ARENA(scratch);
    SCOPED_BUFFER(index);
    const char *folder = writer->folder->path;
    image_order skipped, examples;
    TRY(sort_images(&scratch, writer, &skipped, &examples, error));
    if (examples.count == 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: none of the images could be decoded", folder);
    heed_cache_summary summary = {.images = examples.count, .skipped = skipped.count};
    for (size_t i = 0; i < examples.count; i++)
        summary.classes += i == 0 || examples.at[i]->label != examples.at[i - 1]->label;
    cache_checksums sums = {0};
    TRY(make_index(examples, &index, &sums, error));
    TRY(write_features(writer, examples, index.data, &summary.density, error));
    TRY(file_write(path_join(folder, CACHE_INDEX).text, index.data, index.size, error));
    TRY(write_skipped(folder, skipped, error));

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
    return cache_writer_tidy(writer->folder, description, error);
}

heed_status cache_writer_tidy(const output_folder *folder, json_t *description, heed_error *error) {
    feature_origin origin = {0};
    TRY(document_unpack(description, folder->path, error, "{s:s, s:s, s?s}", "weights",
                        &origin.weights, "resize", &origin.resize, "place", &origin.place));
    if (folder->policy != FOLDER_PREVIEW)
        journal_remove(journal_path(folder, origin).text);
    return HEED_OK;
}
