#include "io/labels/labelling.h"

#include "io/fs/file.h"
#include "io/labels/classes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NUMBER_DIGITS = 4 };

static const char TABLE_ADVICE[] = "give --labels a table of the folders and their classes";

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
static heed_status gather(const labeller *judge, const char *place, int stated,
                          label_evidence *evidence, heed_error *error) {
    int listed;
    TRY(weigh_path(evidence, place + (path_base(judge->input) - judge->input), error));
    TRY(weigh(evidence, stated, "its .cls member", error));
    if (judge->table) {
        TRY(labels_find(judge->table, place, &listed, error));
        TRY(weigh(evidence, listed, judge->table->path, error));
    }
    if (evidence->label == NO_LABEL && !evidence->unknown_id)
        TRY(weigh_path(evidence, place, error));
    return HEED_OK;
}

static bool is_named_imagenet_v2(const char *place) {
    return strcasestr(place, "imagenetv2") || strcasestr(place, "imagenet-v2") ||
           strcasestr(place, "imagenet_v2");
}

static heed_status take_folder_number(labeller *judge, const char *place, int *label,
                                      heed_error *error) {
    const file_path folder = path_simplify(path_parent(place).text);
    const char *name = path_base(folder.text);
    if (!is_digits(name) || strlen(name) > MAX_NUMBER_DIGITS)
        return FAIL(error, HEED_BAD_INPUT,
                    "its class is unknown: its path has no WordNet id; give a label file with "
                    "--labels, or leave it out with --match");
    *label = (int)strtol(name, NULL, 10);
    if (*label >= HEED_CLASS_COUNT)
        return FAIL(error, HEED_BAD_INPUT, "its folder, %s, is not a label from 0 to 999; %s", name,
                    TABLE_ADVICE);
    judge->by_number = judge->numbers[*label] = true;
    judge->unnamed_numbering |= !is_named_imagenet_v2(place);
    return HEED_OK;
}

heed_status labeller_decide(labeller *judge, const char *place, int stated, int *label,
                            heed_error *error) {
    label_evidence evidence = {.label = NO_LABEL};
    TRY(gather(judge, place, stated, &evidence, error));
    *label = evidence.label;
    if (*label != NO_LABEL)
        judge->by_other_means = true;
    else if (judge->table)
        return FAIL(error, HEED_BAD_INPUT, "not listed in %s", judge->table->path);
    else if (evidence.unknown_id)
        return FAIL(error, HEED_BAD_INPUT, "unknown class id %.9s: not among ImageNet's 1,000",
                    evidence.unknown_id);
    else
        TRY(take_folder_number(judge, place, label, error));
    /* Then the folders may number shards, and an image has lost its .cls. */
    if (judge->by_number && judge->by_other_means)
        return FAIL(error, HEED_BAD_INPUT,
                    "some images have a WordNet id or a .cls member, but others only a numbered "
                    "folder, which may not be their class");
    return HEED_OK;
}

heed_status labeller_finish(const labeller *judge, heed_error *error) {
    if (!judge->unnamed_numbering)
        return HEED_OK;
    size_t leading = 0, count = 0;
    for (size_t number = 0; number < HEED_CLASS_COUNT; number++) {
        count += judge->numbers[number];
        leading += count == number + 1;
    }
    if (leading == 0)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: no folder is 0, so their numbers may count from 0 or from 1; %s",
                    judge->input, TABLE_ADVICE);
    if (leading == count && count > 1 && count < HEED_CLASS_COUNT)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: the folders 0 to %zu may be ImageNet's first classes, or a subset that "
                    "was numbered anew; %s",
                    judge->input, count - 1, TABLE_ADVICE);
    return HEED_OK;
}
