#include "io/cache/cache_writer.h"

#include "engine/core/numbers.h"
#include "engine/core/trace.h"
#include "engine/mpi/ranks.h"
#include "engine/sched/jobs.h"
#include "io/formats/table.h"
#include "io/fs/checksum.h"
#include "io/fs/names.h"
#include "io/image/image.h"

#include <string.h>
#include <unistd.h>

enum { EXAMPLES_A_JOB = 256 };

/* The record comes last, since it says that the others are whole. */
static const char *const FILES[] = {CACHE_INDEX, CACHE_FEATURES, CACHE_SKIPPED, CACHE_RECORD};

/* Journals */

/* What the names of an origin's journals start with, before a dot. */
static file_path journal_stem(feature_origin origin) {
    return path_format("journal-%s-%s%s", origin.weights, origin.resize,
                       origin.place ? origin.place : "");
}

static heed_status list_journals(arena *owner, const output_folder *folder, feature_origin origin,
                                 name_list *journals, heed_error *error) {
    return list_names(owner, folder->path, path_format("%s.*", journal_stem(origin).text).text,
                      journals, error);
}

/* Other kernels round differently, so each set has a journal of its own, as each decoder does. */
static heed_status open_journal(arena *owner, cache_writer *writer, heed_error *error) {
    SCOPED_ARENA(scratch);
    const output_folder *folder = writer->folder;
    heed_kernel_info kernels;
    name_list journals;
    TRY(heed_describe_kernels(folder->runtime->isa, &kernels, error));
    TRY(list_journals(&scratch, folder, writer->origin, &journals, error));
    const file_path name = path_format("%s.%s-%d.bin", journal_stem(writer->origin).text,
                                       kernels.vector, DECODER_VERSION);
    TRY(journal_open_shared(owner, path_join(folder->path, name.text).text, folder->runtime,
                            &writer->store, error));
    if (!rank_leads(folder->runtime))
        return HEED_OK;
    if (writer->store.earlier_count > 0)
        notify(folder->runtime, "%s: resuming, with %zu images done", folder->path,
               writer->store.earlier_count);
    else if (journals.count > 0 && strncmp(*journals.names, name.text, strlen(name.text)) != 0)
        notify(folder->runtime,
               "%s: starting again with the %s kernels, since %s is the work of other kernels or "
               "of another decoder",
               folder->path, kernels.vector, *journals.names);
    return HEED_OK;
}

heed_status cache_writer_tidy(const output_folder *folder, json_t *description, heed_error *error) {
    SCOPED_ARENA(scratch);
    feature_origin origin = {0};
    name_list journals;
    if (folder->policy == FOLDER_PREVIEW)
        return HEED_OK;
    TRY(json_doc_unpack(description, folder->path, error, "{s:s, s:s, s?s}", "weights",
                        &origin.weights, "resize", &origin.resize, "place", &origin.place));
    TRY(list_journals(&scratch, folder, origin, &journals, error));
    for (size_t i = 0; i < journals.count; i++)
        unlink(path_join(folder->path, journals.names[i]).text);
    const file_path next = path_join(folder->path, CACHE_NEXT);
    for (size_t i = 0; i < COUNT_OF(FILES) && path_exists(next.text); i++)
        file_remove(path_join(next.text, FILES[i]).text);
    rmdir(next.text);
    return HEED_OK;
}

/* Listing */

static heed_status open_listing(arena *owner, const output_folder *folder, feature_origin origin,
                                array_shape shape, cache_writer *writer, heed_error *error) {
    *writer = (cache_writer){.folder = folder, .origin = origin, .shape = shape};
    TRY(buffer_create(owner, &writer->listing, error));
    return earlier_open(owner, folder->path, origin, &writer->earlier, error);
}

heed_status cache_writer_open(arena *owner, const output_folder *folder, feature_origin origin,
                              array_shape shape, cache_writer *writer, heed_error *error) {
    TRY(open_listing(owner, folder, origin, shape, writer, error));
    return open_journal(owner, writer, error);
}

heed_status cache_writer_open_to_compare(arena *owner, const output_folder *folder,
                                         const feature_cache *standing, cache_writer *writer,
                                         heed_error *error) {
    TRY(open_listing(owner, folder, standing->origin, standing->shape, writer, error));
    writer->earlier.unchecked = true;
    return HEED_OK;
}

heed_status cache_writer_add(cache_writer *writer, const char *name, int label,
                             const journal_piece *piece, heed_error *error) {
    return listing_append(writer->listing, &(listed_image){*piece, IN_JOURNAL, label}, name, "",
                          error);
}

heed_status cache_writer_reuse(cache_writer *writer, const char *name, int label,
                               const earlier_image *image, heed_error *error) {
    const cache_entry *entry = earlier_entry(&writer->earlier, image);
    const bool standing = writer->earlier.standing && image->cache == 0;
    const listed_image listed = {{entry->image, entry->checksum, entry->size},
                                 standing ? IN_STANDING_CACHE : IN_SUPERSEDED_CACHE,
                                 label};
    return listing_append(writer->listing, &listed, name, "", error);
}

heed_status cache_writer_skip(cache_writer *writer, const char *name, const char *cause,
                              heed_error *error) {
    return listing_append(writer->listing, &(listed_image){.label = SKIPPED}, name, cause, error);
}

heed_status cache_writer_collect(arena *owner, cache_writer *writer, heed_error *error) {
    const heed_runtime *runtime = writer->folder->runtime;
    if (!rank_leads(runtime))
        TRY(journal_sync(&writer->store, error));
    TRY(ranks_collect(runtime, writer->listing, error));
    return rank_leads(runtime) ? journal_reopen(owner, &writer->store, error) : HEED_OK;
}

/* Writing */

typedef struct {
    const cache_writer *writer;
    const cache_outline *outline;
    output_file *output;
    _Atomic size_t nonzeros;
    progress_meter meter;
} feature_copy;

/* *stored may point into `room`. */
static heed_status read_features(const cache_writer *writer, const listed_image *example,
                                 buffer *room, byte_span *stored, heed_error *error) {
    const journal_piece *piece = &example->piece;
    if (example->source != IN_JOURNAL)
        return earlier_read(&writer->earlier, piece->key, piece->checksum, stored, error);
    TRY(journal_read(&writer->store, piece, room, error));
    *stored = (byte_span){room->data, room->size};
    return HEED_OK;
}

static heed_status copy_features(void *state, size_t job, size_t worker, heed_error *error) {
    (void)worker;
    feature_copy *copy = state;
    SCOPED_SPAN(copy->meter.runtime, "sort the cache");
    SCOPED_BUFFER(room);
    const image_order examples = copy->outline->examples;
    const cache_entry *entries = copy->outline->index->data;
    const size_t words = shape_count(copy->writer->shape) / WORD_BITS;
    const size_t first = job * EXAMPLES_A_JOB,
                 end = min_size(first + EXAMPLES_A_JOB, examples.count);
    for (size_t i = first; i < end; i++) {
        byte_span stored;
        TRY(read_features(copy->writer, examples.at[i], &room, &stored, error));
        TRY(descriptor_write_at(fileno(copy->output->stream), stored.data, stored.size,
                                entries[i].offset, copy->output->path.text, error));
        copy->nonzeros += sparse_count(cache_decode(stored.data, words).masks, words);
    }
    progress_add(&copy->meter, end - first, (double)(end - first));
    return HEED_OK;
}

static heed_status write_features(const cache_writer *writer, const cache_outline *outline,
                                  const char *folder, double *density, heed_error *error) {
    SCOPED_ARENA(scratch);
    const heed_runtime *runtime = writer->folder->runtime;
    const size_t count = outline->examples.count;
    feature_copy copy = {writer, outline,
                         .meter = progress_start(runtime, "sort", "images", (double)count)};
    TRY(output_open(&scratch, path_join(folder, CACHE_FEATURES).text, &copy.output, error));
    TRY(jobs_run(runtime, divide_up(count, EXAMPLES_A_JOB), copy_features, &copy, error));
    TRY(output_commit(copy.output, error));
    progress_finish(&copy.meter);
    *density = (double)copy.nonzeros / (double)(count * shape_count(writer->shape));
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

static heed_status write_cache(arena *owner, const cache_writer *writer,
                               const cache_outline *outline, const char *folder,
                               json_t **description, heed_error *error) {
    double density;
    const size_t *sizes = writer->shape.sizes;
    const feature_origin *origin = &writer->origin;
    TRY(write_features(writer, outline, folder, &density, error));
    TRY(file_write(path_join(folder, CACHE_INDEX).text, outline->index->data, outline->index->size,
                   error));
    TRY(write_skipped(folder, outline->skipped, error));
    return json_doc_pack(
        owner, description, error,
        "{s:i, s:i, s:i, s:i, s:f, s:[iii], s:s, s:s, s:s, s:s*, s:s, s:s}", "format", CACHE_FORMAT,
        "images", (int)outline->examples.count, "classes", (int)outline->classes, "skipped",
        (int)outline->skipped.count, "density", density, "shape", (int)sizes[0], (int)sizes[1],
        (int)sizes[2], "model", origin->model, "weights", origin->weights, "resize", origin->resize,
        "place", origin->place, "images_checksum", checksum_format(outline->images_checksum).text,
        "checksum", checksum_format(outline->index_checksum).text);
}

/* Finishing */

/* The features that the standing cache lent were checked then. If it lent all, it is sound. */
static bool is_standing_cache(const cache_writer *writer, const cache_outline *outline) {
    const feature_cache *standing = writer->earlier.standing;
    if (!standing || strcmp(standing->checksum, checksum_format(outline->index_checksum).text) != 0)
        return false;
    for (size_t i = 0; i < outline->examples.count; i++)
        if (outline->examples.at[i]->source != IN_STANDING_CACHE)
            return cache_verify(standing, 0, standing->summary.images, &(heed_error){0}) == HEED_OK;
    return true;
}

/* Later stages' recipes hold the description, so it keeps all that is still true. */
static heed_status keep_standing(const cache_writer *writer, const cache_outline *outline,
                                 const product *cache, heed_error *error) {
    const output_folder *folder = writer->folder;
    json_t *description = writer->earlier.standing->description;
    if (folder->policy == FOLDER_PREVIEW)
        return HEED_OK;
    notify(folder->runtime, "%s: its images are the same, so it stays as it is", folder->path);
    json_integer_set(json_object_get(description, "skipped"), (json_int_t)outline->skipped.count);
    TRY(write_skipped(folder->path, outline->skipped, error));
    TRY(product_finish(folder, cache, description, error));
    return cache_writer_tidy(folder, description, error);
}

/* At every step, one of the two caches is whole, for the next try to take features from. */
static heed_status swap_in(output_folder folder, const char *next, heed_error *error) {
    for (size_t i = 0; i < COUNT_OF(FILES); i++)
        TRY(folder_set_aside(&folder, FILES[i], error));
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        const file_path to = path_join(folder.path, FILES[i]);
        if (rename(path_join(next, FILES[i]).text, to.text) != 0)
            return FAIL_ERRNO(error, to.text, "write");
    }
    return HEED_OK;
}

heed_status cache_writer_finish(cache_writer *writer, const product *cache, heed_error *error) {
    SCOPED_ARENA(scratch);
    const output_folder *folder = writer->folder;
    cache_outline outline;
    TRY(listing_outline(&scratch, writer->listing, &outline, error));
    if (outline.repeats > 0)
        notify(folder->runtime, "%zu images came more than once, and are counted once",
               outline.repeats);
    if (outline.examples.count == 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: none of the images could be decoded", folder->path);
    if (is_standing_cache(writer, &outline))
        return keep_standing(writer, &outline, cache, error);
    if (writer->earlier.standing)
        TRY(outline_report_changes(&outline, &writer->earlier, folder->runtime, error));

    json_t *recipe, *finished, *description;
    TRY(record_find(&scratch, folder->path, cache->record, &recipe, &finished, error));
    if (finished && folder->policy != FOLDER_SUPERSEDE)
        return FAIL(error, HEED_CONFLICT, "some images are gone, renamed or in another class");
    const file_path next = path_join(folder->path, CACHE_NEXT);
    const output_folder target = {finished ? next.text : folder->path};
    TRY(write_cache(&scratch, writer, &outline, target.path, &description, error));
    TRY(product_finish(&target, cache, description, error));
    if (finished)
        TRY(swap_in(*folder, next.text, error));
    return cache_writer_tidy(folder, description, error);
}
