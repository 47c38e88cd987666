#include "io/formats/table.h"

#include "engine/core/numbers.h"
#include "io/formats/foreign.h"

#include <csv.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    char *text;    /* free room for the cells' text */
    buffer *cells; /* of const char * */
    buffer *rows;  /* of table_row, whose `cells` are set once they have stopped moving */
    size_t row_start, row_end; /* in cells; the end is past the last one that is not empty */
    size_t line;
    heed_status status;
    heed_error *error;
} table_parser;

/* Apostrophes are looked through, so that guarding and unguarding undo each other. */
static bool looks_like_formula(const char *text) {
    text += strspn(text, "'");
    return *text && strchr("=+-@\t\r", *text);
}

static char *trim(char *text) {
    text += strspn(text, " \t\r\n");
    for (size_t length = strlen(text); length > 0 && strchr(" \t\r\n", text[length - 1]);)
        text[--length] = '\0';
    return text;
}

static void add_cell(void *data, size_t size, void *state) {
    table_parser *parser = state;
    if (size > 0)
        memcpy(parser->text, data, size);
    const char *cell = trim(parser->text);
    parser->text += size + 1;
    cell += cell[0] == '\'' && looks_like_formula(cell);
    if (parser->status == HEED_OK)
        parser->status = buffer_append(parser->cells, &cell, sizeof cell, parser->error);
    if (*cell)
        parser->row_end = parser->cells->size / sizeof cell;
}

static void add_row(int terminator, void *state) {
    (void)terminator;
    table_parser *parser = state;
    const table_row row = {.count = parser->row_end - parser->row_start, .line = parser->line};
    if (row.count > 0 && parser->status == HEED_OK)
        parser->status = buffer_append(parser->rows, &row, sizeof row, parser->error);
    parser->row_start = parser->row_end;
    parser->cells->size = parser->row_end * sizeof(char *);
}

static int is_blank(unsigned char letter) {
    return letter == ' ';
}

/* Feeds libcsv a line at a time, to know each row's line. Returns whether a quote was left open. */
static bool feed(table_parser *parser, const char *text, char separator) {
    struct csv_parser csv;
    csv_init(&csv, 0);
    csv_set_delim(&csv, (unsigned char)separator);
    csv_set_space_func(&csv, is_blank);
    csv_set_blk_size(&csv, 64 << 10);
    for (size_t length; *text; text += length, parser->line++) {
        length = strcspn(text, "\r\n");
        length += strncmp(text + length, "\r\n", 2) == 0 ? 2 : text[length] != '\0';
        if (csv_parse(&csv, text, length, add_cell, add_row, parser) != length)
            parser->status = FAIL_MEMORY(parser->error);
    }
    parser->line--;
    csv_set_opts(&csv, CSV_STRICT | CSV_STRICT_FINI);
    const bool open_quote = csv_fini(&csv, add_cell, add_row, parser) != 0;
    csv_free(&csv);
    return open_quote;
}

typedef struct {
    table sheet;
    size_t cell_count;
    bool open_quote;
} reading;

static heed_status parse(arena *owner, const char *text, reading *read, heed_error *error) {
    table_parser parser = {.line = 1, .error = error};
    parser.text = ARENA_NEW(owner, char, strlen(text) + 1);
    TRY(buffer_create(owner, &parser.cells, error));
    TRY(buffer_create(owner, &parser.rows, error));
    TRY(arena_check(owner, error));
    read->open_quote = feed(&parser, text, read->sheet.separator);
    TRY(parser.status);

    table_row *rows = parser.rows->data;
    read->sheet.rows = rows;
    read->sheet.row_count = parser.rows->size / sizeof *rows;
    for (size_t i = 0; i < read->sheet.row_count; i++) {
        rows[i].cells = (const char **)parser.cells->data + read->cell_count;
        read->cell_count += rows[i].count;
    }
    return HEED_OK;
}

static bool is_name_gap(char letter) {
    return letter == ' ' || letter == '_';
}

/* Case does not matter, and a space does for an underscore. `name` ends at a bar too. */
static bool names_match(const char *cell, const char *name) {
    while (*cell && *name != '|' &&
           (strncasecmp(cell, name, 1) == 0 || (is_name_gap(*cell) && is_name_gap(*name))))
        cell++, name++;
    return !*cell && (!*name || *name == '|');
}

static const char *next_alternative(const char *column) {
    const char *bar = strchr(column, '|');
    return bar ? bar + 1 : NULL;
}

/* The index of a cell at or after `from` that has the earliest of the column's names, or the row's
 * length. */
static size_t find_column(const table_row *row, const char *column, size_t from) {
    for (; column; column = next_alternative(column))
        for (size_t cell = from; cell < row->count; cell++)
            if (names_match(row->cells[cell], column))
                return cell;
    return row->count;
}

bool table_column_is(const table *sheet, size_t cell, const char *column) {
    return find_column(&(table_row){sheet->header->cells + cell, 1}, column, 0) == 0;
}

static const char *first_missing(const table_row *row, const char *const *columns) {
    while (*columns && find_column(row, *columns, 0) < row->count)
        columns++;
    return *columns;
}

static void find_header(table *sheet, const char *const *columns) {
    for (size_t i = 0; i < sheet->row_count && !sheet->header; i++)
        if (!first_missing(&sheet->rows[i], columns)) {
            sheet->header = &sheet->rows[i];
            sheet->rows += i + 1;
            sheet->row_count -= i + 1;
        }
}

static heed_status check_header(const table *sheet, const char *const *columns, heed_error *error) {
    const table_row *header = sheet->header;
    for (; *columns; columns++) {
        const size_t first = find_column(header, *columns, 0);
        if (find_column(header, header->cells[first], first + 1) < header->count)
            return FAIL(error, HEED_BAD_INPUT, "%s: two columns are named '%s'", sheet->path,
                        header->cells[first]);
    }
    for (const table_row *row = sheet->rows; row < sheet->rows + sheet->row_count; row++)
        if (row->count > header->count) {
            error_write(error,
                        "%zu cells under a header of %zu; put quotes around a cell that "
                        "holds the separator",
                        row->count, header->count);
            return table_blame(sheet, row, error);
        }
    return HEED_OK;
}

heed_status table_read_text(arena *owner, const char *path, char **text, heed_error *error) {
    const heed_status status = file_read_text(owner, path, text, error);
    const foreign_format *foreign =
        status == HEED_OK ? foreign_by_content((byte_span){(uint8_t *)*text, strlen(*text)})
                          : foreign_by_name(path);
    if (foreign && (status == HEED_BAD_INPUT || status == HEED_OK))
        return FAIL(error, HEED_BAD_INPUT, "%s: it is %s; %s", path, foreign->name,
                    foreign->remedy);
    TRY(status);
    const char *start = *text + strspn(*text, "[ \t\r\n");
    if (*start == '{' && start[1 + strspn(start + 1, " \t\r\n")] == '"')
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: it is JSON or JSON Lines; convert it to CSV, as pandas does with "
                    "read_json(FILE, lines=True).to_csv(NEW, index=False)",
                    path);
    return HEED_OK;
}

heed_status table_parse(arena *owner, const char *path, const char *text,
                        const char *const *columns, table *sheet, heed_error *error) {
    reading best = {0};
    for (const char *separator = ",;\t"; *separator && !best.sheet.header; separator++) {
        reading read = {
            .sheet = {.path = arena_printf(owner, "%s", path), .separator = *separator}};
        TRY(parse(owner, text, &read, error));
        find_header(&read.sheet, columns);
        if (read.sheet.header || read.cell_count > best.cell_count || *separator == ',')
            best = read;
    }
    *sheet = best.sheet;
    if (best.open_quote)
        return FAIL(error, HEED_BAD_INPUT, "%s: a quote is opened and never closed", path);
    if (sheet->row_count == 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: the table has no rows", path);
    return sheet->header ? check_header(sheet, columns, error) : HEED_OK;
}

heed_status table_read_any(arena *owner, const char *path, const char *const *columns, table *sheet,
                           heed_error *error) {
    char *text;
    TRY(table_read_text(owner, path, &text, error));
    return table_parse(owner, path, text, columns, sheet, error);
}

static heed_status require_header(const table *sheet, const char *const *columns,
                                  heed_error *error) {
    if (sheet->header)
        return HEED_OK;
    const table_row *likeliest = sheet->rows;
    for (const table_row *row = sheet->rows; row < sheet->rows + sheet->row_count; row++)
        if (row->count > likeliest->count)
            likeliest = row;
    return FAIL(error, HEED_BAD_INPUT, "%s: no column is named '%s'", sheet->path,
                first_missing(likeliest, columns));
}

heed_status table_read(arena *owner, const char *path, const char *const *columns, table *sheet,
                       heed_error *error) {
    TRY(table_read_any(owner, path, columns, sheet, error));
    return require_header(sheet, columns, error);
}

enum { SCAN_BYTES = 1 << 20 };

/* Reads the whole lines among the SCAN_BYTES from *offset on, and moves that past them. */
static heed_status read_lines(int descriptor, const char *path, off_t *offset, char *text,
                              heed_error *error) {
    const ssize_t size = pread(descriptor, text, SCAN_BYTES, *offset);
    if (size < 0)
        return FAIL_ERRNO(error, path, "read");
    const char *last = size < SCAN_BYTES ? text + size - 1 : memrchr(text, '\n', SCAN_BYTES);
    if (!last || memchr(text, '\0', (size_t)size))
        return FAIL(error, HEED_BAD_INPUT, "%s: not a table of short lines of text", path);
    text[last + 1 - text] = '\0';
    *offset += last + 1 - text;
    return HEED_OK;
}

/* `lines` counts those of the file before `text`, and then those up to its end. */
static heed_status visit_rows(const table *top, const char *text, size_t *lines,
                              table_visitor *visit, void *state, heed_error *error) {
    SCOPED_ARENA(scratch);
    reading part = {*top};
    TRY(parse(&scratch, text, &part, error));
    for (size_t i = 0; i < part.sheet.row_count; i++) {
        table_row row = part.sheet.rows[i];
        row.line += *lines;
        if (row.line > top->header->line)
            TRY(visit(state, top, &row, error));
    }
    for (; (text = strchr(text, '\n')); text++)
        ++*lines;
    return HEED_OK;
}

heed_status table_scan(const char *path, const char *const *columns, table_visitor *visit,
                       void *state, heed_error *error) {
    SCOPED_ARENA(scratch);
    char *text = ARENA_NEW(&scratch, char, SCAN_BYTES + 1);
    int descriptor;
    off_t offset = 0;
    table top;
    TRY(arena_check(&scratch, error));
    TRY(file_open(&scratch, path, O_RDONLY | O_NONBLOCK, &descriptor, error));
    TRY(read_lines(descriptor, path, &offset, text, error));
    TRY(table_parse(&scratch, path, text, columns, &top, error));
    TRY(require_header(&top, columns, error));
    for (size_t lines = 0; *text;) {
        TRY(visit_rows(&top, text, &lines, visit, state, error));
        TRY(read_lines(descriptor, path, &offset, text, error));
    }
    return HEED_OK;
}

const char *table_text(const table *sheet, const table_row *row, const char *column) {
    const size_t index = find_column(sheet->header, column, 0);
    return index < row->count ? row->cells[index] : "";
}

bool table_is_missing(const char *cell) {
    return !*cell || !strcmp(cell, "NA") || !strcasecmp(cell, "N/A") || !strcmp(cell, "#N/A");
}

/* "1,200" among commas, and "1.200" among semicolons, where the other mark is the decimal one. */
static bool may_group_thousands(const table *sheet, const char *text) {
    const size_t lead = strspn(text, "0123456789");
    const char mark = sheet->separator == ';' ? '.' : ',';
    return lead >= 1 && lead <= 3 && *text != '0' && text[lead] == mark &&
           strspn(text + lead + 1, "0123456789") == 3 && !text[lead + 4];
}

heed_status table_number(const table *sheet, const table_row *row, const char *column,
                         double *number, heed_error *error) {
    const char *text = table_text(sheet, row, column);
    *number = NAN;
    if (table_is_missing(text))
        return HEED_OK;
    if (may_group_thousands(sheet, text)) {
        error_write(error,
                    "%s is '%s', which may count thousands or thousandths; drop the mark for the "
                    "one, or add a 0 for the other",
                    column, text);
        return table_blame(sheet, row, error);
    }
    char digits[64], *end;
    const bool fits = snprintf(digits, sizeof digits, "%s", text) < (int)sizeof digits;
    char *comma = strchr(digits, ',');
    if (comma)
        *comma = '.';
    *number = strtod(digits, &end);
    const bool percent = strcmp(end + strspn(end, " "), "%") == 0;
    *number /= percent ? 100 : 1;
    if (fits && end > digits && (percent || !*end) && isfinite(*number))
        return HEED_OK;
    error_write(error, "%s is '%s', which is not a number", column, text);
    return table_blame(sheet, row, error);
}

heed_status table_blame(const table *sheet, const table_row *row, heed_error *error) {
    return FAIL(error, HEED_BAD_INPUT, "%s, line %zu: %s", sheet->path, row->line, error->message);
}

void table_write_text(FILE *stream, const char *text) {
    const bool guarded = looks_like_formula(text);
    if (!guarded && !strpbrk(text, ",;\"\t\r\n")) {
        fputs(text, stream);
        return;
    }
    fputs(guarded ? "\"'" : "\"", stream);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', stream);
        fputc(*text, stream);
    }
    fputc('"', stream);
}

void table_write_number(FILE *stream, double number) {
    fputc(',', stream);
    if (!isnan(number))
        fprintf(stream, "%.12g", number);
}
