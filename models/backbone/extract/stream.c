#include "models/backbone/extract/stream.h"

#include "engine/core/numbers.h"
#include "engine/core/trace.h"
#include "engine/mpi/ranks.h"
#include "engine/mpi/sharing.h"
#include "engine/sched/jobs.h"
#include "engine/sched/pipeline.h"
#include "io/fs/checksum.h"

#include <string.h>

/* A slot closes early once it holds this much, so that huge files cannot swell it. */
enum { MAX_READERS = 8, SLOT_BYTES = 8 << 20 };

/* With this many inputs each, ranks take whole ones. With fewer, such as the one official tar,
 * every rank reads them all, and takes runs of images from them. */
enum { INPUTS_A_RANK = 4 };

typedef struct {
    file_path place;
    size_t name_start;
    int label;
    size_t file_start, file_size; /* in the slot's files */
    journal_piece piece;          /* its key is the file's checksum */
    bool recalled;                /* an earlier run computed its features */
    const earlier_image *reused;  /* where those are, if not in the journal */
    bool unread; /* a loose file, which is read beside the decoding, on any thread */
    bool skipped;
    heed_error cause;
} slot_image;

typedef struct {
    slot_image images[TRUNK_BATCH];
    size_t count, input_bytes;
    buffer *files, *features;
} image_slot;

typedef struct {
    arena memory; /* of the current input */
    sample_reader *samples;
    size_t position;
} input_reader;

typedef struct {
    const stream_plan *plan;
    ticket_desk *desk;
    bool whole_inputs; /* tickets are for inputs; or else for runs of TRUNK_BATCH images */
    size_t inputs_begun, images_passed, run_end; /* in the latter case, which has one reader */
    input_reader readers[MAX_READERS];
    image_slot *slots;
    trunk_workspace *workspaces;
    progress_meter meter;
} feature_stream;

/* Reading: one task at a time for each reader */

static heed_status add_to_slot(image_slot *slot, const sample *found, heed_error *error) {
    slot_image *image = &slot->images[slot->count++];
    *image = (slot_image){.place = path_format("%s", found->place),
                          .name_start = (size_t)(found->name - found->place),
                          .label = found->label,
                          .file_start = slot->files->size,
                          .file_size = found->file.size,
                          .unread = found->unread,
                          .skipped = found->oversized};
    if (found->oversized)
        error_write(&image->cause, "larger than the limit of %d MiB", MAX_IMAGE_BYTES >> 20);
    return buffer_append(slot->files, found->file.data, found->file.size, error);
}

/* Whether the next image is this rank's. Tickets only rise, so its next run is always ahead. */
static bool takes_next_image(feature_stream *stream) {
    if (stream->whole_inputs)
        return true;
    if (stream->images_passed == stream->run_end)
        stream->run_end = (desk_take(stream->desk) + 1) * TRUNK_BATCH;
    return stream->images_passed++ >= stream->run_end - TRUNK_BATCH;
}

static heed_status read_one(feature_stream *stream, input_reader *reader, image_slot *slot,
                            heed_error *error) {
    sample found;
    TRY(samples_next(reader->samples, &found, error));
    const size_t position = max_size(samples_position(reader->samples), reader->position);
    const bool taken = found.place && takes_next_image(stream);
    slot->input_bytes += taken ? position - reader->position : 0;
    reader->position = position;
    if (found.place)
        return taken ? add_to_slot(slot, &found, error) : HEED_OK;
    const char *first;
    const size_t left_out = samples_left_out(reader->samples, &first);
    if (left_out > 0 && (stream->whole_inputs || rank_leads(stream->meter.runtime)))
        notify(stream->meter.runtime, "left out %s, a sample's mask or further image; %zu in all",
               first, left_out);
    arena_release(&reader->memory);
    *reader = (input_reader){0};
    return HEED_OK;
}

/* A reader takes the next input when it finishes one, and a slot may span both. */
static heed_status read_images(void *state, size_t reader_index, size_t slot_index, bool *ended,
                               heed_error *error) {
    feature_stream *stream = state;
    SCOPED_SPAN(stream->meter.runtime, "read");
    const stream_plan *plan = stream->plan;
    input_reader *reader = &stream->readers[reader_index];
    image_slot *slot = &stream->slots[slot_index];
    if (slot->files->capacity > 2 * SLOT_BYTES)
        buffer_release(slot->files);
    slot->count = slot->input_bytes = slot->files->size = 0;
    while (slot->count < TRUNK_BATCH && slot->files->size < SLOT_BYTES) {
        if (!reader->samples) {
            const size_t input =
                stream->whole_inputs ? desk_take(stream->desk) : stream->inputs_begun++;
            *ended = input >= plan->inputs.count;
            if (*ended)
                break;
            sample_rules rules = plan->rules;
            rules.leave_unread = true;
            TRY(samples_open(&reader->memory, plan->inputs.paths[input], rules, &reader->samples,
                             error));
        }
        TRY(read_one(stream, reader, slot, error));
    }
    return HEED_OK;
}

/* Computing: on every thread */

static bool needs_features(const slot_image *image) {
    return !image->skipped && !image->recalled;
}

static heed_status recall(const stream_plan *plan, byte_span file, buffer *storage,
                          slot_image *image) {
    const cache_writer *writer = plan->writer;
    const uint64_t key = image->piece.key = checksum(file.data, file.size, 0);
    TRY(earlier_recall(&writer->earlier, file, key, storage, &image->reused, &image->cause));
    const journal_piece *resumed = plan->trunk ? journal_recall(&writer->store, key) : NULL;
    image->recalled = image->reused || resumed;
    if (resumed)
        image->piece = *resumed;
    return HEED_OK;
}

/* Without a trunk, all that is left to learn is whether the image would be skipped. */
static heed_status refuse_new(const stream_plan *plan, byte_span file, buffer *storage,
                              slot_image *image) {
    TRY(image_decode(file, storage, &(rgb_image){0}, &image->cause));
    const bool known =
        earlier_find(&plan->writer->earlier, image->piece.key, &(const earlier_image *){0}) > 0;
    return FAIL(&image->cause, HEED_CONFLICT,
                known ? "its pixels are now read differently" : "not in the cache");
}

/* Decodes an image that needs features into this row of the slot's batch. */
static heed_status prepare(const feature_stream *stream, size_t slot_index, slot_image *image,
                           size_t row, heed_error *error) {
    SCOPED_BUFFER(loose);
    SCOPED_BUFFER(decoded);
    const stream_plan *plan = stream->plan;
    if (image->skipped)
        return HEED_OK;
    byte_span file = {(uint8_t *)stream->slots[slot_index].files->data + image->file_start,
                      image->file_size};
    if (image->unread) {
        TRY(file_read(image->place.text, MAX_IMAGE_BYTES, &loose, error));
        file = (byte_span){loose.data, loose.size};
    }
    heed_status status = recall(plan, file, &decoded, image);
    if (status == HEED_OK && !image->recalled && plan->trunk) {
        trunk_workspace *workspace = &stream->workspaces[slot_index];
        status = trunk_prepare(plan->trunk, file, plan->resize, &workspace->decoding,
                               &workspace->pixels[row], &image->cause);
    } else if (status == HEED_OK && !image->recalled) {
        status = refuse_new(plan, file, &decoded, image);
    }
    image->skipped = status == HEED_BAD_INPUT;
    if (status == HEED_OK || image->skipped)
        return HEED_OK;
    return FAIL(error, status, "%s: %s", image->place.text, image->cause.message);
}

static heed_status store_features(const feature_stream *stream, image_slot *slot,
                                  const float *features, heed_error *error) {
    SCOPED_SPAN(stream->meter.runtime, "write");
    const size_t count = shape_count(stream->plan->trunk->shape);
    buffer *stored = slot->features;
    for (slot_image *image = slot->images; image < slot->images + slot->count; image++) {
        if (!needs_features(image))
            continue;
        stored->size = 0;
        TRY(cache_encode(features, count, stored, error));
        TRY(journal_append(&stream->plan->writer->store, image->piece.key,
                           (byte_span){stored->data, stored->size}, &image->piece, error));
        features += count;
    }
    return HEED_OK;
}

static const float *convolve(const feature_stream *stream, trunk_workspace *workspace,
                             size_t count) {
    SCOPED_SPAN(stream->meter.runtime, "convolve");
    return trunk_run(stream->plan->trunk, workspace, count);
}

static heed_status compute_features(void *state, size_t slot_index, heed_error *error) {
    feature_stream *stream = state;
    image_slot *slot = &stream->slots[slot_index];
    size_t batch = 0;
    for (slot_image *image = slot->images; image < slot->images + slot->count; image++) {
        SCOPED_SPAN(stream->meter.runtime, "decode and resize");
        TRY(prepare(stream, slot_index, image, batch, error));
        batch += needs_features(image);
    }
    if (batch == 0)
        return HEED_OK;
    const float *features = convolve(stream, &stream->workspaces[slot_index], batch);
    return store_features(stream, slot, features, error);
}

/* Listing: one task at a time, in the order of the reads */

static heed_status list_image(const feature_stream *stream, const slot_image *image,
                              heed_error *error) {
    cache_writer *writer = stream->plan->writer;
    const char *name = image->place.text + image->name_start;
    if (image->reused)
        return cache_writer_reuse(writer, name, image->label, image->reused, error);
    if (!image->skipped)
        return cache_writer_add(writer, name, image->label, &image->piece, error);
    notify(stream->meter.runtime, "skipped %s: %s", image->place.text, image->cause.message);
    return cache_writer_skip(writer, image->place.text, image->cause.message, error);
}

static heed_status list_images(void *state, size_t slot_index, heed_error *error) {
    feature_stream *stream = state;
    const image_slot *slot = &stream->slots[slot_index];
    SCOPED_SPAN(stream->meter.runtime, "list");
    size_t computed = 0;
    for (size_t i = 0; i < slot->count; i++) {
        TRY(list_image(stream, &slot->images[i], error));
        computed += needs_features(&slot->images[i]);
    }
    /* Recalled images take no time, and would flatter the estimate of what is left. */
    if (computed > 0)
        progress_add(&stream->meter, computed, (double)slot->input_bytes);
    else
        progress_forgo(&stream->meter, (double)slot->input_bytes);
    return HEED_OK;
}

/* The whole */

static void close_readers(void *state) {
    feature_stream *stream = state;
    for (size_t reader = 0; reader < MAX_READERS; reader++)
        arena_release(&stream->readers[reader].memory);
}

heed_status stream_features(const stream_plan *plan, const heed_runtime *runtime,
                            heed_error *error) {
    feature_stream stream = {.plan = plan};
    SCOPED_ARENA(scratch);
    const size_t slot_count = (size_t)team_size(runtime);
    stream.slots = ARENA_NEW(&scratch, image_slot, slot_count);
    TRY(arena_adopt(&scratch, &stream, close_readers, error));
    if (plan->trunk)
        TRY(trunk_workspaces(&scratch, plan->trunk, slot_count, &stream.workspaces, error));
    for (size_t slot = 0; slot < slot_count; slot++) {
        TRY(buffer_create(&scratch, &stream.slots[slot].files, error));
        TRY(buffer_create(&scratch, &stream.slots[slot].features, error));
    }

    stream.meter = progress_start(runtime, "extract", "images", (double)plan->inputs.bytes);
    TRY(desk_open(&scratch, &stream.meter, 0, &stream.desk, error));
    const size_t ranks = rank_count(runtime);
    const size_t readers = plan->inputs.count / (ranks > 1 ? INPUTS_A_RANK * ranks : 1);
    stream.whole_inputs = readers > 0;
    const pipeline stages = {.readers = min_size(max_size(readers, 1), MAX_READERS),
                             .shared = &stream,
                             .read = read_images,
                             .transform = compute_features,
                             .write = list_images};
    TRY(pipeline_run(runtime, &stages, error));
    desk_close(stream.desk);
    progress_finish(&stream.meter);
    return HEED_OK;
}
