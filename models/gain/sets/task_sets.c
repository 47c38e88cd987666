#include "models/gain/sets/task_sets.h"

#include "io/formats/table.h"
#include "io/labels/classes.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

const char *const heed_property_names[] = {"difficulty", "size", "similarity"};

static const char OTHER_GROUP[] = "custom";
enum { MAX_FILE_STEM = 220, MAX_SETS = 10000 };

size_t set_size(const task_set *set) {
    size_t size = 0;
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        size += set->has[label];
    return size;
}

heed_property group_property(const char *group) {
    heed_property property = 0;
    while (property < HEED_PROPERTY_COUNT && strcasecmp(group, heed_property_names[property]) != 0)
        property++;
    return property;
}

set_ids set_class_ids(const task_set *set) {
    set_ids ids = {""};
    char *end = ids.text;
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        if (set->has[label])
            end = stpcpy(stpcpy(end, end > ids.text ? " " : ""), heed_class_id(label));
    return ids;
}

static file_path file_stem(const char *name) {
    file_path stem = {""};
    char *end = stem.text;
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        const bool plain =
            isalnum(*at) || *at >= 0x80 || *at == '_' || (end > stem.text && strchr(" .-+", *at));
        end += sprintf(end, plain ? "%c" : "%%%02X", *at);
    }
    return stem;
}

file_path set_file(const char *folder, const char *name, const char *extension) {
    return path_format("%s/%s.%s", folder, file_stem(name).text, extension);
}

heed_status set_name_copy(char name[HEED_NAME_SIZE], const char *text, heed_error *error) {
    if (strlen(text) >= HEED_NAME_SIZE || strlen(file_stem(text).text) > MAX_FILE_STEM)
        return FAIL(error, HEED_BAD_INPUT, "the name '%.30s...' is too long", text);
    for (const char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at))
            return FAIL(error, HEED_BAD_INPUT,
                        "the name '%s' holds a line break, a tab or a control code", text);
    stpcpy(name, text);
    return HEED_OK;
}

heed_status sets_create(arena *owner, set_list *list, heed_error *error) {
    *list = (set_list){0};
    return buffer_create(owner, &list->storage, error);
}

const task_set *sets_find(const set_list *list, const char *name) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->sets[i].name, name) == 0)
            return &list->sets[i];
    return NULL;
}

heed_status sets_add(set_list *list, const task_set *set, heed_error *error) {
    task_set added = *set;
    if (!added.name[0]) {
        size_t number = 1;
        for (size_t i = 0; i < list->count; i++)
            number += strcmp(list->sets[i].group, set->group) == 0;
        snprintf(added.name, sizeof added.name, "%.100s-%02zu", set->group, number);
    }
    const task_set *namesake = sets_find(list, added.name);
    if (namesake && (memcmp(namesake->has, set->has, sizeof set->has) != 0 ||
                     strcmp(namesake->group, set->group) != 0))
        return FAIL(error, HEED_BAD_INPUT, "two different sets are named '%s'", added.name);
    if (namesake)
        return HEED_OK;
    if (list->count == MAX_SETS)
        return FAIL(error, HEED_BAD_INPUT, "more than %d sets", MAX_SETS);
    TRY(buffer_append(list->storage, &added, sizeof added, error));
    list->sets = list->storage->data;
    list->count++;
    return HEED_OK;
}

static heed_status add_class(task_set *set, const char *text, heed_error *error) {
    int label;
    TRY(class_parse(text, &label, error));
    set->has[label] = true;
    return HEED_OK;
}

/* A phrase is one name, which may hold spaces, or else ids and names between spaces. */
static heed_status add_phrase(task_set *set, char *phrase, heed_error *error) {
    for (size_t length = strlen(phrase); length > 0 && phrase[length - 1] == ' ';)
        phrase[--length] = '\0';
    if (add_class(set, phrase, error) == HEED_OK)
        return HEED_OK;
    for (char *rest, *word = strtok_r(phrase, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        TRY(add_class(set, word, error));
    return HEED_OK;
}

/* A class's full name holds commas, and some of its parts name other classes. */
static heed_status add_classes(task_set *set, const char *list, heed_error *error) {
    static const char SEPARATORS[] = ",;|\t\r\n";
    SCOPED_ARENA(scratch);
    char *rest = arena_printf(&scratch, "%s", list);
    TRY(arena_check(&scratch, error));
    while (rest) {
        int label;
        rest += strspn(rest, " ");
        const size_t length = class_starts_with_names(rest, &label);
        if (length > 0 && strchr(SEPARATORS, rest[length + strspn(rest + length, " ")])) {
            set->has[label] = true;
            rest += length;
        }
        char *phrase = strsep(&rest, SEPARATORS);
        if (phrase[strspn(phrase, " ")])
            TRY(add_phrase(set, phrase, error));
    }
    return HEED_OK;
}

static heed_status add_named_row(set_list *list, const table *sheet, const table_row *row,
                                 heed_error *error) {
    task_set set = {0};
    const char *group = table_text(sheet, row, "group");
    TRY(set_name_copy(set.name, table_text(sheet, row, "set"), error));
    TRY(set_name_copy(set.group, table_is_missing(group) ? OTHER_GROUP : group, error));
    TRY(add_classes(&set, table_text(sheet, row, "classes"), error));
    if (!set.name[0])
        return FAIL(error, HEED_BAD_INPUT, "the set has no name");
    if (set_size(&set) == 0)
        return FAIL(error, HEED_BAD_INPUT, "the set '%s' has no classes", set.name);
    return sets_add(list, &set, error);
}

/* The authors' files are named diff_…, size_… and sim_…. */
static const char *group_of_file(const char *path) {
    static const char *const PREFIXES[HEED_PROPERTY_COUNT] = {"diff", "size", "sim"};
    for (heed_property property = 0; property < HEED_PROPERTY_COUNT; property++) {
        const char *name = path_base(path), *full = heed_property_names[property];
        const size_t length = strcspn(name, "_-.");
        if (length >= strlen(PREFIXES[property]) && strncasecmp(name, full, length) == 0)
            return full;
    }
    return OTHER_GROUP;
}

static heed_status add_bare_row(set_list *list, const table *sheet, const table_row *row,
                                heed_error *error) {
    task_set set = {0};
    stpcpy(set.group, group_of_file(sheet->path));
    SCOPED_BUFFER(line);
    for (size_t cell = 0; cell < row->count; cell++) {
        TRY(buffer_append(&line, row->cells[cell], strlen(row->cells[cell]), error));
        TRY(buffer_append(&line, sheet->separator == ',' ? ", " : "; ", 2, error));
    }
    TRY(buffer_append(&line, "", 1, error));
    if (add_classes(&set, line.data, error) != HEED_OK)
        return FAIL(error, HEED_BAD_INPUT, "%s%s", error->message,
                    row == sheet->rows ? " (a header must name the columns set and classes)" : "");
    if (set_size(&set) == 0)
        return FAIL(error, HEED_BAD_INPUT, "the set has no classes");
    /* The authors' size files start with a single class, which has no similarity and which their
     * paper leaves out. */
    if (set_size(&set) == 1 && fnmatch("size_v*_wnids.csv", path_base(sheet->path), 0) == 0)
        return HEED_OK;
    return sets_add(list, &set, error);
}

heed_status sets_read(arena *owner, const char *const *paths, size_t count, set_list *list,
                      heed_error *error) {
    TRY(sets_create(owner, list, error));
    for (size_t file = 0; file < count; file++) {
        SCOPED_ARENA(scratch);
        table sheet;
        TRY(table_read_any(&scratch, paths[file], (const char *[]){"set", "classes", NULL}, &sheet,
                           error));
        for (const table_row *row = sheet.rows; row < sheet.rows + sheet.row_count; row++)
            if ((sheet.header ? add_named_row : add_bare_row)(list, &sheet, row, error) != HEED_OK)
                return table_blame(&sheet, row, error);
    }
    if (list->count == 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: no task sets", count ? paths[0] : "--sets");
    return HEED_OK;
}

heed_status sets_write(const set_list *list, const char *path, heed_error *error) {
    SCOPED_ARENA(scratch);
    output_file *output;
    TRY(output_open(&scratch, path, &output, error));
    fputs("set,group,classes\n", output->stream);
    for (const task_set *set = list->sets; set < list->sets + list->count; set++) {
        table_write_text(output->stream, set->name);
        fputc(',', output->stream);
        table_write_text(output->stream, set->group);
        fprintf(output->stream, ",%s\n", set_class_ids(set).text);
    }
    return output_commit(output, error);
}
