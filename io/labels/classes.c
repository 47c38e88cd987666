#include "io/labels/classes.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char id[CLASS_ID_LENGTH + 1];
    const char *names; /* separated by ", " */
} class_entry;

static const class_entry CLASSES[HEED_CLASS_COUNT] = {
#include "io/labels/class_table.inc"
};

const char *heed_class_id(size_t label) {
    return CLASSES[label].id;
}

const char *heed_class_names(size_t label) {
    return CLASSES[label].names;
}

class_name class_short_name(size_t label) {
    class_name name;
    const char *names = CLASSES[label].names;
    snprintf(name.text, sizeof name.text, "%.*s", (int)strcspn(names, ","), names);
    return name;
}

bool is_digits(const char *text) {
    return *text && !text[strspn(text, "0123456789")];
}

bool starts_with_class_id(const char *text) {
    return tolower((unsigned char)text[0]) == 'n' &&
           strspn(text + 1, "0123456789") == CLASS_ID_LENGTH - 1;
}

static int compare_ids(const void *text, const void *entry) {
    return strncasecmp(text, ((const class_entry *)entry)->id, CLASS_ID_LENGTH);
}

int class_of_id(const char *text) {
    const class_entry *found = NULL;
    if (starts_with_class_id(text))
        found = bsearch(text, CLASSES, HEED_CLASS_COUNT, sizeof *CLASSES, compare_ids);
    return found ? (int)(found - CLASSES) : NO_LABEL;
}

static int fold(char letter) {
    return letter == '_' || letter == '-' ? ' ' : tolower((unsigned char)letter);
}

static size_t common_length(const char *a, const char *b) {
    size_t length = 0;
    while (a[length] && fold(a[length]) == fold(b[length]))
        length++;
    return length;
}

/* The fungi's labels often go on, as in "stinkhorn mushroom". */
static bool name_is(const char *name, const char *text, bool is_fungus) {
    static const char SUFFIX[] = " mushroom";
    const size_t length = common_length(name, text);
    if (name[length] != '\0' && name[length] != ',')
        return false;
    text += length;
    return !*text ||
           (is_fungus && common_length(SUFFIX, text) == strlen(SUFFIX) && !text[strlen(SUFFIX)]);
}

typedef enum { NO_MATCH, LATER_NAME, FIRST_NAME } name_match;

static name_match match_names(int label, const char *text) {
    enum { FIRST_FUNGUS = 991, LAST_FUNGUS = 997 };
    const bool is_fungus = label >= FIRST_FUNGUS && label <= LAST_FUNGUS;
    const char *names = CLASSES[label].names;
    if (strchr(text, ','))
        return strlen(text) == strlen(names) && name_is(names, text, false) ? FIRST_NAME : NO_MATCH;
    if (name_is(names, text, is_fungus))
        return FIRST_NAME;
    while ((names = strstr(names, ", ")))
        if (name_is(names += 2, text, is_fungus))
            return LATER_NAME;
    return NO_MATCH;
}

bool class_is_named(const char *text) {
    for (int label = 0; label < HEED_CLASS_COUNT; label++)
        if (match_names(label, text) != NO_MATCH)
            return true;
    return false;
}

size_t class_starts_with_names(const char *text, int *label) {
    if (starts_with_class_id(text))
        return 0;
    for (*label = 0; *label < HEED_CLASS_COUNT; ++*label) {
        const char *names = CLASSES[*label].names;
        const size_t length = common_length(names, text);
        if (!names[length] && strchr(names, ','))
            return length;
    }
    return 0;
}

heed_status class_parse(const char *text, int *label, heed_error *error) {
    if (starts_with_class_id(text) && !text[CLASS_ID_LENGTH]) {
        *label = class_of_id(text);
        if (*label == NO_LABEL)
            return FAIL(error, HEED_BAD_INPUT, "unknown class id %s: not among ImageNet's 1,000",
                        text);
        return HEED_OK;
    }
    name_match best = NO_MATCH;
    int rival = *label = NO_LABEL;
    for (int candidate = 0; candidate < HEED_CLASS_COUNT; candidate++) {
        const name_match match = match_names(candidate, text);
        if (match > best) {
            best = match;
            *label = candidate;
            rival = NO_LABEL;
        } else if (match == best) {
            rival = candidate;
        }
    }
    if (best == NO_MATCH)
        return FAIL(error, HEED_BAD_INPUT,
                    "unknown class '%s'; give an id such as n01440764, or a name such as tench",
                    text);
    if (rival != NO_LABEL)
        return FAIL(error, HEED_BAD_INPUT, "'%s' could be %s (%s) or %s (%s); give the id", text,
                    CLASSES[*label].id, CLASSES[*label].names, CLASSES[rival].id,
                    CLASSES[rival].names);
    return HEED_OK;
}
