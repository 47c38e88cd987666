#include "io/labels.h"

#include "engine/numbers.h"
#include "io/checksum.h"
#include "io/classes.h"
#include "io/devkit.h"
#include "io/table.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { VALIDATION_IMAGES = 50000, VALIDATION_NAME_SIZE = 48 };

static size_t stem_length(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot ? (size_t)(dot - name) : strlen(name);
}

static int compare_stems(const void *first, const void *second) {
    const char *a = path_base(((const labelled_name *)first)->name);
    const char *b = path_base(((const labelled_name *)second)->name);
    const size_t a_length = stem_length(a), b_length = stem_length(b);
    const int order = strncasecmp(a, b, min_size(a_length, b_length));
    return order ? order : COMPARE(a_length, b_length);
}

int labels_find(const label_table *labels, const char *path) {
    const labelled_name *found = bsearch(&(labelled_name){.name = path}, labels->entries,
                                         labels->count, sizeof *found, compare_stems);
    return found ? found->label : NO_LABEL;
}

typedef struct {
    labelled_name *entries;
    size_t count;
} label_list;

/* Labels without names stand for the official validation images. One missing line would shift all
 * the later ones, so the count must be exact. */
static heed_status name_by_position(arena *owner, const char *path, label_list list,
                                    heed_error *error) {
    if (list.count != VALIDATION_IMAGES)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: has %zu labels without names, but the validation set has %d images", path,
                    list.count, VALIDATION_IMAGES);
    char *names = ARENA_NEW(owner, char, list.count *VALIDATION_NAME_SIZE);
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < list.count; i++, names += VALIDATION_NAME_SIZE) {
        snprintf(names, VALIDATION_NAME_SIZE, "ILSVRC2012_val_%08zu", i + 1);
        list.entries[i].name = names;
    }
    return HEED_OK;
}

static heed_status read_devkit(arena *owner, const char *path, label_list *list,
                               heed_error *error) {
    SCOPED_BUFFER(labels);
    TRY(devkit_read(path, &labels, error));
    list->count = labels.size / sizeof(int);
    list->entries = ARENA_NEW(owner, labelled_name, list->count);
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < list->count; i++)
        list->entries[i].label = ((const int *)labels.data)[i];
    return name_by_position(owner, path, *list, error);
}

/* What a row says. The name is NULL if there is only a class. */
typedef struct {
    const char *name, *label;
} label_row;

static bool is_number(const char *text) {
    return *text && !text[strspn(text, "0123456789")];
}

static bool is_class(const char *text) {
    return is_number(text) || (starts_with_class_id(text) && !text[CLASS_ID_LENGTH]);
}

static label_row split_row(const table *sheet, const table_row *row) {
    if (sheet->header)
        return (label_row){table_text(sheet, row, "ImageId"),
                           table_text(sheet, row, "PredictionString")};
    if (row->count > 1 && is_class(row->cells[0]) && !is_class(row->cells[1]))
        return (label_row){row->cells[1], row->cells[0]};
    if (row->count > 1)
        return (label_row){row->cells[0], row->cells[1]};
    char *line = (char *)row->cells[0], *gap = strrchr(line, ' '); /* the table is ours to cut */
    if (!gap)
        return (label_row){NULL, line};
    for (char *end = gap; *end == ' '; end--)
        *end = '\0';
    return (label_row){line, gap + 1};
}

static heed_status parse_label(label_row row, int *label, heed_error *error) {
    if (is_number(row.label) && !row.name)
        return FAIL(error, HEED_BAD_INPUT,
                    "bare numbers could be the devkit's ids or sorted "
                    "labels; give the whole devkit archive instead");
    if (is_number(row.label)) {
        const unsigned long number = strtoul(row.label, NULL, 10);
        *label = (int)number;
        if (number >= HEED_CLASS_COUNT)
            return FAIL(error, HEED_BAD_INPUT, "label %s is not from 0 to 999", row.label);
        return HEED_OK;
    }
    *label = class_of_id(row.label);
    if (*label == NO_LABEL)
        return FAIL(error, HEED_BAD_INPUT, "unknown class id '%.20s'", row.label);
    return HEED_OK;
}

static heed_status read_list(arena *owner, const char *path, label_list *list, heed_error *error) {
    table sheet;
    TRY(table_read_any(owner, path, (const char *[]){"ImageId", "PredictionString", NULL}, &sheet,
                       error));
    list->entries = ARENA_NEW(owner, labelled_name, sheet.row_count);
    TRY(arena_check(owner, error));
    size_t named = 0, numbered = 0, zeros = 0;
    for (const table_row *row = sheet.rows; row < sheet.rows + sheet.row_count; row++) {
        const label_row parts = split_row(&sheet, row);
        const bool numeric = is_number(parts.label);
        if (list->count == 0 && !numeric && !starts_with_class_id(parts.label))
            continue; /* a title or a header */
        labelled_name *entry = &list->entries[list->count++];
        if (parse_label(parts, &entry->label, error) != HEED_OK)
            return table_blame(&sheet, row, error);
        entry->name = parts.name;
        named += parts.name != NULL;
        numbered += numeric;
        zeros += numeric && entry->label == 0;
    }
    if (list->count == 0 || (named > 0 && named < list->count))
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: expected an image's name and its class on each line", path);
    if (numbered > 0 && zeros == 0)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: no label is 0, so they may count from 0 or from 1; use WordNet ids", path);
    return named ? HEED_OK : name_by_position(owner, path, *list, error);
}

static uint64_t add_to_checksum(const labelled_name *entry, uint64_t sum) {
    const char *name = path_base(entry->name);
    return checksum(name, stem_length(name), sum + (uint64_t)entry->label);
}

heed_status labels_read(arena *owner, const char *path, label_table *labels, heed_error *error) {
    label_list list = {0};
    TRY((devkit_fits(path) ? read_devkit : read_list)(owner, path, &list, error));
    qsort(list.entries, list.count, sizeof *list.entries, compare_stems);
    *labels = (label_table){.path = path, .entries = list.entries, .count = list.count};
    for (const labelled_name *entry = list.entries; entry < list.entries + list.count; entry++) {
        if (entry > list.entries && entry->label != entry[-1].label &&
            compare_stems(entry, entry - 1) == 0)
            return FAIL(error, HEED_BAD_INPUT, "%s: gives %s two different classes", path,
                        path_base(entry->name));
        labels->checksum = add_to_checksum(entry, labels->checksum);
    }
    return HEED_OK;
}
