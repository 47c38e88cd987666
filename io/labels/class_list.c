#include "io/labels/class_list.h"

#include "io/labels/classes.h"

#include <string.h>

/* ImageNet's own list follows each id with the class's names. */
static heed_status parse_line(const char *line, int *label, heed_error *error) {
    const bool has_names = class_of_id(line) != NO_LABEL && line[CLASS_ID_LENGTH] == ' ' &&
                           !strcmp(line + CLASS_ID_LENGTH + 1, heed_class_names(class_of_id(line)));
    return class_parse(has_names ? heed_class_id(class_of_id(line)) : line, label, error);
}

/* The next line that is not blank, trimmed and without a spreadsheet's quotes; or NULL. */
static char *next_line(char **rest) {
    static const char PADDING[] = " \t\r\n\"";
    *rest += strspn(*rest, PADDING);
    char *line = *rest, *end = *rest += strcspn(line, "\r\n");
    *rest += **rest != '\0';
    while (end > line && strchr(PADDING, end[-1]))
        end--;
    *end = '\0';
    return *line ? line : NULL;
}

heed_status class_list_parse(arena *owner, const char *path, const char *text, class_list *list,
                             heed_error *error) {
    SCOPED_ARENA(scratch);
    const char *lines[HEED_CLASS_COUNT + 1];
    char *rest = arena_printf(&scratch, "%s", text);
    size_t count = 0;
    *list = (class_list){path};
    TRY(arena_check(&scratch, error));
    while (count <= HEED_CLASS_COUNT && (lines[count] = next_line(&rest)))
        count++;
    if (count == 0 || count > HEED_CLASS_COUNT || parse_line(lines[0], &(int){0}, error) != HEED_OK)
        return HEED_OK;

    int *labels = ARENA_NEW(owner, int, count);
    TRY(arena_check(owner, error));
    bool listed[HEED_CLASS_COUNT] = {0};
    for (size_t number = 0; number < count; number++) {
        if (parse_line(lines[number], &labels[number], error) != HEED_OK)
            return FAIL(error, HEED_BAD_INPUT, "%s, class %zu: %s", path, number, error->message);
        /* Then it gives some images their classes, in an order that heed cannot know. */
        if (listed[labels[number]])
            return FAIL(error, HEED_BAD_INPUT,
                        "%s: has %zu labels without names, but is neither the validation set's "
                        "50,000 nor a class list, since %s comes twice",
                        path, count, lines[number]);
        listed[labels[number]] = true;
    }
    *list = (class_list){path, labels, count};
    return HEED_OK;
}

heed_status class_list_apply(const class_list *list, int *label, heed_error *error) {
    if (list->count == 0)
        return HEED_OK;
    if ((size_t)*label >= list->count)
        return FAIL(error, HEED_BAD_INPUT, "the number %d is past %s, which lists 0 to %zu", *label,
                    list->path, list->count - 1);
    *label = list->labels[*label];
    return HEED_OK;
}

heed_status check_not_renumbered(const bool used[HEED_CLASS_COUNT], heed_error *error) {
    const size_t first = !used[0];
    size_t end = first;
    while (end < HEED_CLASS_COUNT && used[end])
        end++;
    if (end < first + 2 || end == HEED_CLASS_COUNT ||
        memchr(used + end, true, HEED_CLASS_COUNT - end))
        return HEED_OK;
    return FAIL(error, HEED_BAD_INPUT,
                "%zu to %zu may be ImageNet's first classes, or a subset that was numbered anew",
                first, end - 1);
}
