#include "io/samples.h"

#include "io/classes.h"
#include "io/image.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    file_path place; /* empty if nothing is held */
    size_t name_start;
    buffer *bytes;
    bool oversized;
    int stated_label; /* by a .cls member */
} held_image;

/* A .cls member may come before or after its image, so each image is held until the next. */
struct sample_reader {
    const char *path;
    sample_rules rules;
    member_reader *members;
    held_image images[2], *held, *spare;
    file_path stated_place; /* of the latest .cls */
    int stated_label;
    size_t image_count;
    bool ended;
};

heed_status samples_open(arena *owner, const char *path, sample_rules rules, sample_reader **reader,
                         heed_error *error) {
    sample_reader *fresh = *reader = ARENA_NEW(owner, sample_reader, 1);
    TRY(arena_check(owner, error));
    fresh->path = path;
    fresh->rules = rules;
    fresh->held = &fresh->images[0];
    fresh->spare = &fresh->images[1];
    TRY(buffer_create(owner, &fresh->held->bytes, error));
    TRY(buffer_create(owner, &fresh->spare->bytes, error));
    return members_open(owner, path, &fresh->members, error);
}

size_t samples_position(const sample_reader *reader) {
    return members_position(reader->members);
}

/* Labels */

typedef struct {
    int label;
    const char *source;
    const char *unknown_id; /* within the image's place, if it has one */
} label_evidence;

static heed_status weigh(label_evidence *evidence, int label, const char *source,
                         heed_error *error) {
    if (label == NO_LABEL)
        return HEED_OK;
    if (evidence->label != NO_LABEL && evidence->label != label)
        return FAIL(error, HEED_BAD_INPUT, "%s says %s (label %d), but %s says %s (label %d)",
                    evidence->source, heed_class_id(evidence->label), evidence->label, source,
                    heed_class_id(label), label);
    evidence->label = label;
    evidence->source = source;
    return HEED_OK;
}

static heed_status weigh_path(label_evidence *evidence, const char *path, heed_error *error) {
    for (const char *at = path; *at; at++) {
        if ((at > path && isalnum((unsigned char)at[-1])) || !starts_with_class_id(at))
            continue;
        const int label = class_of_id(at);
        if (label == NO_LABEL)
            evidence->unknown_id = at;
        TRY(weigh(evidence, label, "its path", error));
    }
    return HEED_OK;
}

/* Folders above the input may be named anything, so they count only as a last resort. */
static heed_status find_label(const sample_reader *reader, const held_image *image, int *label,
                              heed_error *error) {
    const char *place = image->place.text;
    const label_table *labels = reader->rules.labels;
    label_evidence evidence = {.label = NO_LABEL};
    TRY(weigh_path(&evidence, place + (path_base(reader->path) - reader->path), error));
    TRY(weigh(&evidence, image->stated_label, "its .cls member", error));
    if (labels)
        TRY(weigh(&evidence, labels_find(labels, place), labels->path, error));
    if (evidence.label == NO_LABEL && !evidence.unknown_id)
        TRY(weigh_path(&evidence, place, error));

    *label = evidence.label;
    if (*label != NO_LABEL)
        return HEED_OK;
    if (labels)
        return FAIL(error, HEED_BAD_INPUT, "not listed in %s", labels->path);
    if (evidence.unknown_id)
        return FAIL(error, HEED_BAD_INPUT, "unknown class id %.9s: not among ImageNet's 1,000",
                    evidence.unknown_id);
    return FAIL(
        error, HEED_BAD_INPUT,
        "its class is unknown: its path has no WordNet id; give a label file with --labels");
}

static bool same_key(const char *image, const char *stated) {
    const size_t key_length = strlen(stated) - strlen("cls");
    return *stated && strncmp(image, stated, key_length) == 0 && !strpbrk(image + key_length, "./");
}

static heed_status take_statement(sample_reader *reader, const member *file, heed_error *error) {
    buffer *bytes = reader->spare->bytes;
    TRY(members_read(reader->members, 1 << 20, bytes, error));
    TRY(buffer_append(bytes, "", 1, error));
    char *text = bytes->data, *end;
    const long label = strtol(text, &end, 10);
    if (end == text || end[strspn(end, " \t\r\n")] || label < 0 || label >= HEED_CLASS_COUNT)
        return FAIL(error, HEED_BAD_INPUT, "%s: '%.20s' is not a label from 0 to 999", file->place,
                    text);
    reader->stated_place = path_format("%s", file->place);
    reader->stated_label = (int)label;
    if (same_key(reader->held->place.text, file->place))
        reader->held->stated_label = (int)label;
    return HEED_OK;
}

/* Images */

/* Fills the spare image, if the member is one by its content or claims to be by its name. */
static heed_status take_image(sample_reader *reader, const member *file, heed_error *error) {
    held_image *image = reader->spare;
    image->oversized = file->size > MAX_IMAGE_BYTES;
    if (!image->oversized)
        TRY(members_read(reader->members, MAX_IMAGE_BYTES, image->bytes, error));
    if (!path_is_image(file->name) &&
        !image_is_known((byte_span){image->bytes->data, image->bytes->size}))
        return HEED_OK;
    image->place = path_format("%s", file->place);
    image->name_start = (size_t)(file->name - file->place);
    image->stated_label =
        same_key(file->place, reader->stated_place.text) ? reader->stated_label : NO_LABEL;
    reader->image_count++;
    return HEED_OK;
}

/* Reads on to the next image, or to the end, and then holds that. The spare is the one before. */
static heed_status advance(sample_reader *reader, heed_error *error) {
    held_image *next = reader->spare;
    next->place.text[0] = '\0';
    while (!reader->ended && !next->place.text[0]) {
        member file;
        next->bytes->size = 0;
        TRY(members_next(reader->members, &file, error));
        if (!file.place)
            reader->ended = true;
        else if (path_has_suffix(file.name, (const char *[]){".cls", NULL}))
            TRY(take_statement(reader, &file, error));
        else if (!reader->rules.match || fnmatch(reader->rules.match, file.name, 0) == 0)
            TRY(take_image(reader, &file, error));
    }
    reader->spare = reader->held;
    reader->held = next;
    return HEED_OK;
}

heed_status samples_next(sample_reader *reader, sample *found, heed_error *error) {
    if (reader->image_count == 0)
        TRY(advance(reader, error));
    if (reader->image_count == 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: holds no images%s%s", reader->path,
                    reader->rules.match ? " that match " : "",
                    reader->rules.match ? reader->rules.match : "");
    TRY(advance(reader, error));

    const held_image *image = reader->spare;
    *found = (sample){0};
    if (!image->place.text[0])
        return HEED_OK;
    *found = (sample){.place = image->place.text,
                      .name = image->place.text + image->name_start,
                      .file = {image->bytes->data, image->bytes->size},
                      .oversized = image->oversized};
    if (find_label(reader, image, &found->label, error) != HEED_OK)
        return FAIL(error, HEED_BAD_INPUT, "%s: %s", found->place, error->message);
    return HEED_OK;
}
