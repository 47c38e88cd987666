#include "io/labels/labelling.h"

#include "io/archive/members.h"
#include "io/labels/classes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NUMBER_DIGITS = 4 };

static const char TABLE_ADVICE[] = "give --labels a table of the folders and their classes";
static const char LIST_ADVICE[] = "give --labels a class list: " CLASS_LIST_FORM;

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

/* Folders above the input may be named anything, so this leaves them off. */
static const char *from_input_on(const labeller *judge, const char *place) {
    const char *start = strchr(judge->input, '\0');
    while (start > judge->input && start[-1] == '/')
        start--;
    while (start > judge->input && start[-1] != '/')
        start--;
    const size_t length = (size_t)(start - judge->input);
    return strncmp(place, judge->input, length) == 0 ? place + length : place;
}

static bool has_class_list(const labeller *judge) {
    return judge->table && judge->table->classes.count > 0;
}

static heed_status weigh_stated(const labeller *judge, stated_class stated,
                                label_evidence *evidence, heed_error *error) {
    if (stated.contested)
        return FAIL(error, HEED_BAD_INPUT, "two members with its key give different classes");
    if (stated.is_number && has_class_list(judge))
        TRY(class_list_apply(&judge->table->classes, &stated.label, error));
    else if (stated.is_number && evidence->label == NO_LABEL && judge->bare_numbers)
        *judge->bare_numbers = true;
    return weigh(evidence, stated.label,
                 stated.source == IN_CLS ? "its .cls member" : "its .json member", error);
}

/* Then the folders may number shards, and an image has lost its .cls. */
static heed_status check_not_mixed(const labeller *judge, heed_error *error) {
    if (judge->by_number && judge->by_other_means)
        return FAIL(error, HEED_BAD_INPUT,
                    "some images have a WordNet id or a .cls member, but others only a numbered "
                    "folder, which may not be their class");
    return HEED_OK;
}

heed_status labeller_decide(labeller *judge, const char *place, stated_class stated, int *label,
                            heed_error *error) {
    label_evidence evidence = {.label = NO_LABEL};
    TRY(weigh_path(&evidence, from_input_on(judge, place), error));
    if (judge->table && !has_class_list(judge)) {
        int listed;
        TRY(labels_find(judge->table, place, &listed, error));
        TRY(weigh(&evidence, listed, judge->table->path, error));
    }
    if (stated.source == IN_CLS)
        TRY(weigh_stated(judge, stated, &evidence, error));
    if (evidence.label == NO_LABEL && !evidence.unknown_id)
        TRY(weigh_path(&evidence, place, error));
    if (evidence.label == NO_LABEL && evidence.unknown_id && !judge->table)
        return FAIL(error, HEED_BAD_INPUT, "unknown class id %.9s: not among ImageNet's 1,000",
                    evidence.unknown_id);
    /* A .json may hold a code of the user's own, so it contradicts nothing. */
    if (evidence.label == NO_LABEL && stated.source == IN_JSON &&
        (!judge->table || has_class_list(judge)))
        TRY(weigh_stated(judge, stated, &evidence, error));
    *label = evidence.label;
    judge->by_other_means |= *label != NO_LABEL;
    return check_not_mixed(judge, error);
}

/* Folders */

bool path_names_imagenet_v2(const char *place) {
    return strcasestr(place, "imagenetv2") || strcasestr(place, "imagenet-v2") ||
           strcasestr(place, "imagenet_v2");
}

/* Those from the input on count, and the folder of an image that is an input by itself. */
static heed_status weigh_folder_names(const labeller *judge, const char *place,
                                      label_evidence *evidence, heed_error *error) {
    file_path folders = strcmp(place, judge->input) == 0
                            ? path_format("%s", path_base(path_parent(place).text))
                            : path_parent(from_input_on(judge, place));
    char *rest;
    for (char *name = strtok_r(folders.text, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
        int label;
        name[strlen(name) - archive_suffix_length(name)] = '\0';
        if (!class_is_named(name))
            continue;
        TRY(class_parse(name, &label, error));
        TRY(weigh(evidence, label, "a folder's name", error));
    }
    return HEED_OK;
}

/* In cat/0, cat/90 and dog/0, the numbers are not the classes. */
static heed_status check_parent(labeller *judge, const char *folder, heed_error *error) {
    const file_path above = path_parent(folder);
    const char *parent = path_base(above.text);
    if (path_is_archive(parent))
        return HEED_OK;
    if (*judge->numbered_parent.text && strcmp(parent, judge->numbered_parent.text) != 0)
        return FAIL(error, HEED_BAD_INPUT,
                    "numbered folders lie in both %s and %s, so they may not be classes",
                    judge->numbered_parent.text, parent);
    judge->numbered_parent = path_format("%s", parent);
    return HEED_OK;
}

static heed_status weigh_folder_number(labeller *judge, const char *folder,
                                       label_evidence *evidence, heed_error *error) {
    const char *name = path_base(folder);
    if (!is_digits(name) || strlen(name) > MAX_NUMBER_DIGITS)
        return HEED_OK;
    int number = (int)strtol(name, NULL, 10);
    if (number >= HEED_CLASS_COUNT)
        return FAIL(error, HEED_BAD_INPUT, "its folder, %s, is not a label from 0 to 999", name);
    judge->by_number = judge->numbers[number] = true;
    if (has_class_list(judge)) {
        TRY(class_list_apply(&judge->table->classes, &number, error));
    } else if (!path_names_imagenet_v2(folder)) {
        judge->unnamed_numbering = true;
        TRY(check_parent(judge, folder, error));
    }
    return weigh(evidence, number, "its folder's number", error);
}

heed_status labeller_use_folders(labeller *judge, const char *place, int *label,
                                 heed_error *error) {
    if (judge->table && !has_class_list(judge))
        return FAIL(error, HEED_BAD_INPUT, "not listed in %s", judge->table->path);
    const file_path folder = path_simplify(path_parent(place).text);
    if (!judge->by_folder || strcmp(folder.text, judge->folder.text) != 0) {
        label_evidence evidence = {.label = NO_LABEL};
        if (weigh_folder_names(judge, place, &evidence, error) ||
            weigh_folder_number(judge, folder.text, &evidence, error))
            return FAIL(error, HEED_BAD_INPUT, "%s; %s", error->message, TABLE_ADVICE);
        if (evidence.label == NO_LABEL && judge->table)
            return FAIL(error, HEED_BAD_INPUT,
                        "its class is unknown: %s lists classes without images, and no member or "
                        "folder gives it a number",
                        judge->table->path);
        if (evidence.label == NO_LABEL)
            return FAIL(error, HEED_BAD_INPUT,
                        "its class is unknown: its path has no WordNet id or class's name; give a "
                        "label file with --labels, or leave it out with --match");
        judge->by_folder = true;
        judge->folder = folder;
        judge->folder_label = evidence.label;
    }
    *label = judge->folder_label;
    return check_not_mixed(judge, error);
}

heed_status labeller_finish(const labeller *judge, heed_error *error) {
    if (judge->unnamed_numbering && !judge->numbers[0])
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: no folder is 0, so their numbers may count from 0 or from 1; %s",
                    judge->input, TABLE_ADVICE);
    if (judge->unnamed_numbering && check_not_renumbered(judge->numbers, error) != HEED_OK)
        return FAIL(error, HEED_BAD_INPUT, "%s: the folders %s; %s", judge->input, error->message,
                    LIST_ADVICE);
    return HEED_OK;
}

heed_status labeller_check_numbers(const char *input, const bool present[HEED_CLASS_COUNT],
                                   heed_error *error) {
    if (check_not_renumbered(present, error) == HEED_OK)
        return HEED_OK;
    return FAIL(error, HEED_BAD_INPUT, "%s: the labels %s; %s",
                path_is_standard_input(input) ? "standard input" : input, error->message,
                LIST_ADVICE);
}
