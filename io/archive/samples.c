#include "io/archive/samples.h"

#include "io/archive/links.h"
#include "io/image/image.h"
#include "io/labels/classes.h"
#include "io/labels/labelling.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_STATEMENT_BYTES = 1 << 20 };

typedef struct {
    member file;             /* its place is NULL if nothing is held */
    file_path place, target; /* the room for its texts */
    buffer *bytes;
    int stated_label; /* by a .cls member */
} held_image;

/* A .cls member may come before or after its image, so each image is held until the next. */
struct sample_reader {
    sample_rules rules;
    labeller judge;
    member_reader *members;
    link_list *links;
    held_image images[2], *held, *spare;
    file_path stated_place; /* of the latest .cls */
    int stated_label;
    bool ended, any_given;
};

heed_status samples_open(arena *owner, const char *path, sample_rules rules, sample_reader **reader,
                         heed_error *error) {
    sample_reader *fresh = *reader = ARENA_NEW(owner, sample_reader, 1);
    TRY(arena_check(owner, error));
    fresh->rules = rules;
    fresh->judge = (labeller){path, rules.labels};
    fresh->held = &fresh->images[0];
    fresh->spare = &fresh->images[1];
    TRY(buffer_create(owner, &fresh->held->bytes, error));
    TRY(buffer_create(owner, &fresh->spare->bytes, error));
    TRY(links_create(owner, path_is_pipe(path), MAX_IMAGE_BYTES, &fresh->links, error));
    return members_open(owner, path, &fresh->members, error);
}

size_t samples_position(const sample_reader *reader) {
    return members_position(reader->members);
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

static heed_status refuse_link(const member *link, heed_error *error) {
    return FAIL(
        error, HEED_BAD_INPUT,
        "%s: a link that cannot be followed; pack it with tar --dereference --hard-dereference",
        link->place);
}

/* WebDataset's labels */

static bool same_key(const char *image, const char *stated) {
    const size_t key_length = strlen(stated) - strlen("cls");
    return *stated && strncmp(image, stated, key_length) == 0 && !strpbrk(image + key_length, "./");
}

static heed_status take_statement(sample_reader *reader, const member *file, heed_error *error) {
    buffer *bytes = reader->spare->bytes;
    if (file->target)
        return refuse_link(file, error);
    TRY(members_read(reader->members, MAX_STATEMENT_BYTES, bytes, error));
    TRY(buffer_append(bytes, "", 1, error));
    char *text = bytes->data, *end;
    const long label = strtol(text, &end, 10);
    if (end == text || end[strspn(end, " \t\r\n")] || label < 0 || label >= HEED_CLASS_COUNT)
        return FAIL(error, HEED_BAD_INPUT, "%s: '%.20s' is not a label from 0 to 999", file->place,
                    text);
    reader->stated_place = path_format("%s", file->place);
    reader->stated_label = (int)label;
    if (reader->held->file.place && same_key(reader->held->file.place, file->place))
        reader->held->stated_label = (int)label;
    return HEED_OK;
}

/* Images */

/* Fills the spare image, if the member is one. */
static heed_status take_image(sample_reader *reader, const member *file, heed_error *error) {
    held_image *image = reader->spare;
    if (file->size <= MAX_IMAGE_BYTES && !stays_unread(reader, file))
        TRY(members_read(reader->members, MAX_IMAGE_BYTES, image->bytes, error));
    if (!is_image(file, (byte_span){image->bytes->data, image->bytes->size}))
        return HEED_OK;
    image->place = path_format("%s", file->place);
    image->target = path_format("%s", file->target ? file->target : "");
    image->file =
        (member){image->place.text, image->place.text + (file->name - file->place), file->size,
                 file->target ? image->target.text : NULL, file->archive_length};
    image->stated_label =
        same_key(file->place, reader->stated_place.text) ? reader->stated_label : NO_LABEL;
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
        else if (path_has_suffix(file.name, (const char *[]){".cls", NULL}))
            TRY(take_statement(reader, &file, error));
        else if (file.target && !path_is_image(file.name))
            TRY(links_add(reader->links, &file, NO_LABEL, error));
        else if (is_wanted(reader, &file))
            TRY(take_image(reader, &file, error));
    }
    reader->spare = reader->held;
    reader->held = next;
    return HEED_OK;
}

static heed_status give(sample_reader *reader, const member *file, byte_span content, int stated,
                        sample *found, heed_error *error) {
    *found = (sample){file->place,
                      file->name,
                      content,
                      file->size,
                      .oversized = file->size > MAX_IMAGE_BYTES,
                      .unread = stays_unread(reader, file)};
    reader->any_given = true;
    if (labeller_decide(&reader->judge, file->place, stated, &found->label, error) != HEED_OK)
        return FAIL(error, HEED_BAD_INPUT, "%s: %s", file->place, error->message);
    return HEED_OK;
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
            return give(reader, file, linked.content, linked.note, found, error);
        const char *name = path_base(file->name);
        const bool names_class =
            !strchr(name, '.') && (starts_with_class_id(name) || is_digits(name));
        if (file->target && (names_class || path_is_archive(name)))
            return refuse_link(file, error);
    }
}

heed_status samples_next(sample_reader *reader, sample *found, heed_error *error) {
    *found = (sample){0};
    while (!reader->ended || reader->held->file.place) {
        TRY(advance(reader, error));
        const held_image *image = reader->spare;
        if (image->file.place && image->file.target)
            TRY(links_add(reader->links, &image->file, image->stated_label, error));
        else if (image->file.place)
            return give(reader, &image->file, (byte_span){image->bytes->data, image->bytes->size},
                        image->stated_label, found, error);
    }
    TRY(next_linked(reader, found, error));
    if (!reader->any_given)
        return FAIL(error, HEED_BAD_INPUT, "%s: holds no images%s%s", reader->judge.input,
                    reader->rules.match ? " that match " : "",
                    reader->rules.match ? reader->rules.match : "");
    return found->place ? HEED_OK : labeller_finish(&reader->judge, error);
}
