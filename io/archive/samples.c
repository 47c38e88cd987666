#include "io/archive/samples.h"

#include "engine/core/numbers.h"
#include "io/archive/links.h"
#include "io/archive/sidecars.h"
#include "io/formats/foreign.h"
#include "io/image/image.h"
#include "io/labels/classes.h"

#include <ctype.h>
#include <fnmatch.h>

enum { MAX_RECENT_CLAIMS = 8 * SIDECAR_CLAIMS, TAR_MAGIC_OFFSET = 257 };

typedef struct {
    member file;             /* its place is NULL if nothing is held */
    file_path place, target; /* the room for its texts */
    sample_names names;
    buffer *bytes;
    sidecar_claim claim;
} held_image;

/* A sidecar may come before or after its image, so each image is held until the next. */
struct sample_reader {
    sample_rules rules;
    labeller judge;
    member_reader *members;
    link_list *links;
    held_image images[2], *held, *spare;
    bool piped, ended, any_given, any_cls;

    uint64_t key;                            /* of the current run of members */
    sidecar_claim recent[MAX_RECENT_CLAIMS]; /* its latest claims, as a ring */
    size_t claim_count;
    uint64_t main_key; /* of the latest image with a plain field, such as KEY.jpg */
    file_path indexed; /* the archive that `index` is of */
    buffer *index;

    size_t left_out;
    file_path first_left_out;
    heed_error foreign; /* about the first member that may hold images in another format */
};

heed_status samples_open(arena *owner, const char *path, sample_rules rules, sample_reader **reader,
                         heed_error *error) {
    sample_reader *fresh = *reader = ARENA_NEW(owner, sample_reader, 1);
    TRY(arena_check(owner, error));
    fresh->rules = rules;
    fresh->judge = (labeller){path, rules.labels, rules.bare_numbers};
    fresh->piped = path_is_pipe(path);
    fresh->held = &fresh->images[0];
    fresh->spare = &fresh->images[1];
    TRY(buffer_create(owner, &fresh->held->bytes, error));
    TRY(buffer_create(owner, &fresh->spare->bytes, error));
    TRY(buffer_create(owner, &fresh->index, error));
    TRY(links_create(owner, fresh->piped, MAX_IMAGE_BYTES, &fresh->links, error));
    return members_open(owner, path, &fresh->members, error);
}

size_t samples_position(const sample_reader *reader) {
    return members_position(reader->members);
}

size_t samples_left_out(const sample_reader *reader, const char **first) {
    *first = reader->first_left_out.text;
    return reader->left_out;
}

static bool is_wanted(const sample_reader *reader, const member *file) {
    return !reader->rules.match || fnmatch(reader->rules.match, file->name, 0) == 0;
}

/* It is one by its content, or claims to be by its name. */
static bool is_image(const member *file, byte_span content) {
    return path_is_image(file->name) || image_is_known(content);
}

static bool stays_unread(const sample_reader *reader, const member *file) {
    return reader->rules.leave_unread && file->archive_length == 0 &&
           file->size <= MAX_IMAGE_BYTES && path_is_image(file->name);
}

/* Members */

/* Starts a new run of members if the key differs from the last one's. */
static sample_names enter_sample(sample_reader *reader, const member *file) {
    const sample_names names = sample_names_of(file->place);
    if (names.key != reader->key)
        reader->claim_count = 0;
    reader->key = names.key;
    return names;
}

static heed_status take_sidecar(sample_reader *reader, const member *file, heed_error *error) {
    sidecar_claim claims[SIDECAR_CLAIMS];
    TRY(sidecar_read(reader->members, file, claims, error));
    enter_sample(reader, file);
    reader->any_cls |= claims[0].stated.source == IN_CLS;
    for (size_t i = 0; i < SIDECAR_CLAIMS; i++) {
        reader->recent[reader->claim_count++ % MAX_RECENT_CLAIMS] = claims[i];
        claim_offer(&reader->held->claim, reader->held->names, claims[i]);
    }
    return HEED_OK;
}

static bool is_compressed_image(const char *name) {
    return path_has_suffix(name, (const char *[]){".gz", ".bz2", ".xz", ".zst", NULL}) &&
           path_is_image(path_format("%.*s", (int)(strrchr(name, '.') - name), name).text);
}

/* An archive that is not opened may hold images. Arrays and records often lie beside the images,
 * and are named only if there are none. */
static heed_status check_other_file(sample_reader *reader, const member *file, byte_span content,
                                    heed_error *error) {
    const foreign_format *foreign = foreign_by_name(file->name);
    if (content.size > TAR_MAGIC_OFFSET + 5 && !memcmp(content.data + TAR_MAGIC_OFFSET, "ustar", 5))
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: it is a tar; end its name in .tar, or leave it out with --match",
                    file->place);
    if (is_compressed_image(file->name))
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: it is a compressed image; unpack it, or leave it out with --match",
                    file->place);
    if (foreign && foreign->is_archive)
        return FAIL(error, HEED_BAD_INPUT, "%s: it is %s; %s, or leave it out with --match",
                    file->place, foreign->name, foreign->remedy);
    if (foreign && !*reader->foreign.message)
        error_write(&reader->foreign, "; %s is %s; %s", file->name, foreign->name, foreign->remedy);
    return HEED_OK;
}

static bool has_plain_field(const char *place) {
    return !strchr(sample_field(place), '.');
}

/* Fills the spare image, if the member is one. */
static heed_status take_image(sample_reader *reader, const member *file, heed_error *error) {
    held_image *image = reader->spare;
    if (file->size <= MAX_IMAGE_BYTES && !stays_unread(reader, file))
        TRY(members_read(reader->members, MAX_IMAGE_BYTES, image->bytes, error));
    const byte_span content = {image->bytes->data, image->bytes->size};
    if (!is_image(file, content))
        return check_other_file(reader, file, content, error);
    image->place = path_format("%s", file->place);
    image->target = path_format("%s", file->target ? file->target : "");
    image->file =
        (member){image->place.text, image->place.text + (file->name - file->place), file->size,
                 file->target ? image->target.text : NULL, file->archive_length};
    image->names = enter_sample(reader, file);
    image->claim = (sidecar_claim){0};
    for (size_t i = 0; i < min_size(reader->claim_count, MAX_RECENT_CLAIMS); i++)
        claim_offer(&image->claim, image->names, reader->recent[i]);
    return HEED_OK;
}

/* Reads on to the next image, or to the end, and then holds that. The spare is the one before. */
static heed_status advance(sample_reader *reader, heed_error *error) {
    held_image *next = reader->spare;
    next->file.place = NULL;
    while (!reader->ended && !next->file.place) {
        member file;
        next->bytes->size = 0;
        TRY(members_next(reader->members, &file, error));
        if (!file.place)
            reader->ended = true;
        else if (path_is_sidecar(file.name))
            TRY(take_sidecar(reader, &file, error));
        else if (file.target && !path_is_image(file.name))
            TRY(links_add(reader->links, &file, (stated_class){0}, error));
        else if (is_wanted(reader, &file))
            TRY(take_image(reader, &file, error));
    }
    reader->spare = reader->held;
    reader->held = next;
    return HEED_OK;
}

/* Images */

/* A mask, say: by its field's name, or as a further field of a sample with a class and an image. */
static bool is_companion(sample_reader *reader, const held_image *image) {
    const char *place = image->file.place;
    if (has_plain_field(place)) {
        reader->main_key = image->names.key;
        return false;
    }
    const held_image *next = reader->held;
    const bool has_main = reader->main_key == image->names.key ||
                          (next->file.place && next->names.key == image->names.key &&
                           has_plain_field(next->file.place));
    const bool shares_cls = image->claim.stated.source == IN_CLS && !image->claim.by_stem;
    return path_is_annotation(place) ||
           (has_main && shares_cls && isalpha((unsigned char)*sample_field(place)));
}

/* tar packs a folder in the order of the disk, so a sidecar may lie anywhere in the archive. */
static heed_status find_distant_sidecar(sample_reader *reader, const member *file,
                                        stated_class *stated, heed_error *error) {
    const file_path archive = path_format("%.*s", (int)file->archive_length, file->place);
    if (strcmp(archive.text, reader->indexed.text) != 0)
        TRY(sidecars_index(archive.text, reader->index, error));
    reader->indexed = archive;
    *stated = sidecars_find(reader->index, sample_names_of(file->place)).stated;
    return HEED_OK;
}

static const char STREAM_ADVICE[] = "in a stream, a .cls or .json member must lie next to its "
                                    "image, so give the file itself, or pack with tar --sort=name";

static heed_status find_label(sample_reader *reader, const member *file, stated_class stated,
                              int *label, heed_error *error) {
    labeller *judge = &reader->judge;
    heed_status status = labeller_decide(judge, file->place, stated, label, error);
    if (status == HEED_OK && *label == NO_LABEL && file->archive_length > 0 && !reader->piped &&
        !path_names_imagenet_v2(file->place)) {
        TRY(find_distant_sidecar(reader, file, &stated, error));
        status = labeller_decide(judge, file->place, stated, label, error);
    }
    if (status != HEED_OK)
        return FAIL(error, status, "%s: %s", file->place, error->message);
    if (*label == NO_LABEL && labeller_use_folders(judge, file->place, label, error) != HEED_OK)
        return FAIL(error, HEED_BAD_INPUT, "%s: %s%s%s", file->place, error->message,
                    reader->piped ? "; " : "", reader->piped ? STREAM_ADVICE : "");
    return HEED_OK;
}

static heed_status give(sample_reader *reader, const member *file, byte_span content,
                        stated_class stated, sample *found, heed_error *error) {
    *found = (sample){file->place,
                      file->name,
                      content,
                      file->size,
                      .oversized = file->size > MAX_IMAGE_BYTES,
                      .unread = stays_unread(reader, file)};
    reader->any_given = true;
    return find_label(reader, file, stated, &found->label, error);
}

/* A link to one image that leads nowhere is given empty, to be skipped and counted. */
static heed_status next_linked(sample_reader *reader, sample *found, heed_error *error) {
    for (linked_file linked;;) {
        TRY(links_next(reader->links, &linked, error));
        const member *file = &linked.file;
        if (!file->place)
            return HEED_OK;
        if (!is_wanted(reader, file))
            continue;
        if (is_image(file, linked.content))
            return give(reader, file, linked.content, linked.stated, found, error);
        const char *name = path_base(file->name);
        const bool names_class = !strchr(name, '.') && (starts_with_class_id(name) ||
                                                        is_digits(name) || class_is_named(name));
        if (file->target && (names_class || path_is_archive(name)))
            return member_refuse_link(file, error);
    }
}

static heed_status finish(const sample_reader *reader, heed_error *error) {
    const char *input =
        path_is_standard_input(reader->judge.input) ? "standard input" : reader->judge.input;
    const char *match = reader->rules.match;
    if (!reader->any_given)
        return FAIL(error, HEED_BAD_INPUT, "%s: holds no images%s%s%s", input,
                    match ? " that match " : "", match ? match : "",
                    reader->left_out ? ", but only masks" : reader->foreign.message);
    if (reader->piped && reader->any_cls && reader->judge.by_folder)
        return FAIL(error, HEED_BAD_INPUT, "%s: some images have only a folder for a class; %s",
                    input, STREAM_ADVICE);
    return labeller_finish(&reader->judge, error);
}

heed_status samples_next(sample_reader *reader, sample *found, heed_error *error) {
    *found = (sample){0};
    while (!reader->ended || reader->held->file.place) {
        TRY(advance(reader, error));
        const held_image *image = reader->spare;
        if (!image->file.place)
            continue;
        if (is_companion(reader, image)) {
            if (reader->left_out++ == 0)
                reader->first_left_out = image->place;
        } else if (image->file.target) {
            TRY(links_add(reader->links, &image->file, image->claim.stated, error));
        } else {
            return give(reader, &image->file, (byte_span){image->bytes->data, image->bytes->size},
                        image->claim.stated, found, error);
        }
    }
    TRY(next_linked(reader, found, error));
    return found->place ? HEED_OK : finish(reader, error);
}
