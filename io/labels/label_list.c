#include "io/labels/label_list.h"

#include "io/formats/table.h"
#include "io/image/image.h"
#include "io/labels/classes.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FILE_COLUMN "ImageId|path|filepath|file path|filename|file name|file|image|stimulus"
#define FOLDER_COLUMN "folder|directory"
#define CLASS_COLUMN                                                                               \
    "PredictionString|wnid|synset|class|label|category|class id|class index|class name|"           \
    "imagenet class|from 0|from 1"
#define LAST_RESORT_COLUMN "index|id" /* beside one of those, it may well number the rows */

typedef struct {
    arena *owner;
    table sheet;
    const char *class_column;
    bool numbers[HEED_CLASS_COUNT]; /* those whose meaning nothing tells */
    size_t numbered_rows;           /* that have such a number */
    size_t confirmed;               /* those of them whose name has the id of that label */
} list_reader;

static bool is_id(const char *text) {
    return starts_with_class_id(text) && !text[CLASS_ID_LENGTH];
}

/* pandas writes 207.0, and NumPy 2.07e+02. */
static bool is_number(const char *text) {
    char *end;
    return isdigit((unsigned char)*text) && strtod(text, &end) >= 0 && !*end;
}

static bool is_code(const char *text) {
    return is_number(text) || is_id(text);
}

static heed_status refuse_second_class(const char *second, heed_error *error) {
    return FAIL(error, HEED_BAD_INPUT, "'%.40s' is a second class, but an image can have only one",
                second);
}

/* Kaggle follows an id with its bounding box, and repeats both for each object. */
static heed_status parse_leading_id(const char *text, int *label, heed_error *error) {
    TRY(class_parse(path_format("%.*s", CLASS_ID_LENGTH, text).text, label, error));
    for (const char *at = text + CLASS_ID_LENGTH; *at; at++)
        if (starts_with_class_id(at) && class_of_id(at) != *label)
            return refuse_second_class(at, error);
    return HEED_OK;
}

static heed_status parse_class(const char *text, unsigned origin, int *label, heed_error *error) {
    if (starts_with_class_id(text))
        return parse_leading_id(text, label, error);
    if (!is_number(text))
        return class_parse(text, label, error);
    const double number = strtod(text, NULL) - origin;
    if (number < 0 || number >= HEED_CLASS_COUNT || number != floor(number))
        return FAIL(error, HEED_BAD_INPUT, "label %s is not from %u to %u", text, origin,
                    origin + HEED_CLASS_COUNT - 1);
    *label = (int)number;
    return HEED_OK;
}

static void note_number(list_reader *reader, const labelled_name *entry) {
    reader->confirmed += strcasestr(entry->name, heed_class_id(entry->label)) != NULL;
    reader->numbers[entry->label] = true;
    reader->numbered_rows++;
}

/* Under a header */

static bool is_class_cell(const list_reader *reader, const table_row *row, size_t cell) {
    const table *sheet = &reader->sheet;
    return table_column_is(sheet, cell, reader->class_column) ||
           (is_id(row->cells[cell]) &&
            !table_column_is(sheet, cell, FILE_COLUMN "|" FOLDER_COLUMN));
}

/* Cells that name a class must agree. Beside them, a number next to an id or a word that is no
 * class's name is taken for a code of the user's own. */
static heed_status read_class_cells(list_reader *reader, const table_row *row, labelled_name *entry,
                                    heed_error *error) {
    int *label = &entry->label;
    bool has_id = false, certain = false;
    for (size_t cell = 0; cell < row->count; cell++)
        has_id |= is_id(row->cells[cell]) && is_class_cell(reader, row, cell);
    *label = NO_LABEL;
    error_write(error, "the class is missing");
    for (size_t cell = 0; cell < row->count; cell++) {
        const char *text = row->cells[cell];
        if (!*text || !is_class_cell(reader, row, cell) || (has_id && is_number(text)))
            continue;
        int found;
        const heed_status status =
            parse_class(text, table_column_is(&reader->sheet, cell, "from 1"), &found, error);
        if (status != HEED_OK && !is_number(text) && !starts_with_class_id(text))
            continue;
        TRY(status);
        if (*label != NO_LABEL && *label != found)
            return FAIL(error, HEED_BAD_INPUT, "'%s' is %s, but an earlier column says %s", text,
                        heed_class_id(found), heed_class_id(*label));
        *label = found;
        certain |= !is_number(text) || table_column_is(&reader->sheet, cell, "from 0|from 1");
    }
    if (*label != NO_LABEL && !certain)
        note_number(reader, entry);
    return *label == NO_LABEL ? HEED_BAD_INPUT : HEED_OK;
}

static heed_status read_headed_row(list_reader *reader, const table_row *row, labelled_name *entry,
                                   heed_error *error) {
    const char *folder = table_text(&reader->sheet, row, FOLDER_COLUMN);
    const char *file = table_text(&reader->sheet, row, FILE_COLUMN);
    if (!*folder && !*file)
        return FAIL(error, HEED_BAD_INPUT, "the file or folder is missing");
    const bool joined = *folder && !strpbrk(file, "/\\");
    entry->name = joined ? arena_printf(reader->owner, "%s/%s", folder, file) : file;
    TRY(arena_check(reader->owner, error));
    return read_class_cells(reader, row, entry, error);
}

/* Without one */

/* The name is NULL if there is only a class. */
typedef struct {
    const char *name, *label;
} bare_row;

static bool is_class(const char *text) {
    return is_number(text) || starts_with_class_id(text) ||
           class_parse(text, &(int){0}, &(heed_error){0}) == HEED_OK;
}

static bool has_class_first(const table_row *row) {
    const char *first = row->cells[0], *second = row->cells[1];
    return is_code(first) && !is_code(second) &&
           (is_id(first) || class_parse(second, &(int){0}, &(heed_error){0}) != HEED_OK);
}

static bare_row split_row(arena *owner, const table_row *row) {
    if (row->count > 1 && has_class_first(row))
        return (bare_row){row->cells[1], row->cells[0]};
    if (row->count > 1)
        return (bare_row){row->cells[0], row->cells[1]};
    const char *line = row->cells[0], *gap = strrchr(line, ' '), *end = gap;
    if (!gap)
        return (bare_row){NULL, line};
    while (end > line && end[-1] == ' ')
        end--;
    return (bare_row){arena_printf(owner, "%.*s", (int)(end - line), line), gap + 1};
}

/* A second class may stand in the third cell, or between a name and the last space. */
static heed_status check_single_class(const table_row *row, const labelled_name *entry,
                                      heed_error *error) {
    const char *space = row->count == 1 && entry->name ? strrchr(entry->name, ' ') : NULL;
    if (space && is_id(space + 1) && class_of_id(space + 1) != entry->label)
        return refuse_second_class(heed_class_id(entry->label), error);
    int label;
    if (row->count > 2 && class_parse(row->cells[2], &label, error) == HEED_OK &&
        label != entry->label)
        return refuse_second_class(row->cells[2], error);
    return HEED_OK;
}

static heed_status read_bare_row(list_reader *reader, const table_row *row, labelled_name *entry,
                                 heed_error *error) {
    const bare_row parts = split_row(reader->owner, row);
    TRY(arena_check(reader->owner, error));
    const bool numeric = is_number(parts.label);
    if (numeric && !parts.name)
        return FAIL(error, HEED_BAD_INPUT,
                    "bare numbers could be the devkit's ids or sorted labels; give the whole "
                    "devkit archive instead");
    if (numeric && row->count > 2 && parts.label == row->cells[0])
        return FAIL(error, HEED_BAD_INPUT,
                    "%s could be a label or the row's number; head the columns 'file' and 'class'",
                    parts.label);
    entry->name = parts.name;
    TRY(parse_class(parts.label, 0, &entry->label, error));
    if (numeric)
        note_number(reader, entry);
    return check_single_class(row, entry, error);
}

/* A title, or a header in other words. */
static bool is_preamble(arena *owner, const table *sheet, const table_row *row) {
    const table_row *last = &sheet->rows[sheet->row_count - 1];
    return row != last && !path_is_image(row->cells[0]) &&
           ((row->count == 1 && last->count > 1) || !is_class(split_row(owner, row).label));
}

/* The whole */

/* MXNet's lines have an image's number, its label and its path. */
static heed_status check_not_mxnet(const table *sheet, heed_error *error) {
    const table_row *row = sheet->rows;
    if (sheet->header || row->count < 3 || !is_digits(row->cells[0]) || !is_number(row->cells[1]) ||
        !path_is_image(row->cells[row->count - 1]))
        return HEED_OK;
    return FAIL(error, HEED_BAD_INPUT,
                "%s: it looks like MXNet's list, of numbers, labels and paths; if so, add a first "
                "line with the headings 'row', 'label' and 'path', separated as the others are",
                sheet->path);
}

/* Numbers that could mean something else need a class list beside the table. */
static heed_status settle_numbers(const list_reader *reader, labelled_name *entries, size_t count,
                                  heed_error *error) {
    const char *path = reader->sheet.path;
    if (reader->numbered_rows == 0 || reader->confirmed == reader->numbered_rows)
        return HEED_OK;
    if (!reader->numbers[0])
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: no label is 0, so they may count from 0 or from 1; use WordNet ids, or "
                    "head the columns 'path' and either 'from 0' or 'from 1'",
                    path);
    heed_error doubt;
    if (check_not_renumbered(reader->numbers, &doubt) == HEED_OK)
        return HEED_OK;
    SCOPED_ARENA(scratch);
    const file_path beside = path_join(path_parent(path).text, "classes.txt");
    class_list classes = {0};
    if (reader->numbered_rows == count && path_exists(beside.text)) {
        char *text;
        TRY(table_read_text(&scratch, beside.text, &text, error));
        TRY(class_list_parse(&scratch, beside.text, text, &classes, error));
    }
    if (classes.count == 0)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: the labels %s; write %s with " CLASS_LIST_FORM ", or if they are "
                    "ImageNet's, head the columns 'path' and 'from 0'",
                    path, doubt.message, beside.text);
    for (labelled_name *entry = entries; entry < entries + count; entry++)
        if (class_list_apply(&classes, &entry->label, error) != HEED_OK)
            return FAIL(error, HEED_BAD_INPUT, "%s: %s", path, error->message);
    return HEED_OK;
}

heed_status label_list_parse(arena *owner, const char *path, const char *text,
                             labelled_name **entries, size_t *count, heed_error *error) {
    static const char *const COLUMNS[] = {FILE_COLUMN "|" FOLDER_COLUMN,
                                          CLASS_COLUMN "|" LAST_RESORT_COLUMN, NULL};
    list_reader reader = {owner, .class_column = LAST_RESORT_COLUMN};
    const table *sheet = &reader.sheet;
    TRY(table_parse(owner, path, text, COLUMNS, &reader.sheet, error));
    TRY(check_not_mxnet(sheet, error));
    for (size_t cell = 0; sheet->header && cell < sheet->header->count; cell++)
        if (table_column_is(sheet, cell, CLASS_COLUMN))
            reader.class_column = CLASS_COLUMN;
    const table_row *row = sheet->rows, *end = row + sheet->row_count;
    while (!sheet->header && is_preamble(owner, sheet, row))
        row++;

    *count = (size_t)(end - row);
    *entries = ARENA_NEW(owner, labelled_name, *count);
    TRY(arena_check(owner, error));
    for (labelled_name *entry = *entries; row < end; row++, entry++) {
        if ((sheet->header ? read_headed_row : read_bare_row)(&reader, row, entry, error) !=
            HEED_OK)
            return table_blame(sheet, row, error);
        if (!entry->name != !(*entries)->name)
            return FAIL(error, HEED_BAD_INPUT,
                        "%s, line %zu: expected an image's name and its class on each line", path,
                        row->line);
    }
    return settle_numbers(&reader, *entries, *count, error);
}
