/* CSV tables through libcsv, as programs and spreadsheets save them. */
#ifndef HEED_IO_FORMATS_TABLE_H
#define HEED_IO_FORMATS_TABLE_H

#include "io/fs/file.h"

typedef struct {
    const char *const *cells; /* trimmed, with trailing empty ones left off */
    size_t count, line;
} table_row;

typedef struct {
    const char *path;
    const table_row *header; /* NULL if no row has all the wanted columns */
    const table_row *rows;   /* those below the header, or else all; never an empty one */
    size_t row_count;
    char separator;
} table;

/* file_read_text, with a message that names the format of a file that is no table. */
heed_status table_read_text(arena *owner, const char *path, char **text, heed_error *error);

/* Finds the header that has the NULL-terminated `columns`, in any order and case, below any title.
 * That also settles the separator: comma, semicolon or tab. Without a header, the separator that
 * gives the most cells is used. Here and below, a column may have several names, as in
 * "file|image". */
heed_status table_read_any(arena *owner, const char *path, const char *const *columns, table *sheet,
                           heed_error *error);

/* The same for the text that table_read_text gave. */
heed_status table_parse(arena *owner, const char *path, const char *text,
                        const char *const *columns, table *sheet, heed_error *error);

/* table_read_any, but the header must be there. */
heed_status table_read(arena *owner, const char *path, const char *const *columns, table *sheet,
                       heed_error *error);

typedef heed_status table_visitor(void *state, const table *sheet, const table_row *row,
                                  heed_error *error);

/* Visits each row of a table that heed wrote, of any length, in bounded memory. No cell may hold a
 * line break. The row lasts until the visitor returns. */
heed_status table_scan(const char *path, const char *const *columns, table_visitor *visit,
                       void *state, heed_error *error);

/* Whether the header gives the column's name to the cells at this index. */
bool table_column_is(const table *sheet, size_t cell, const char *column);

/* The cell under a named column; "" if the row or the table lacks it. */
const char *table_text(const table *sheet, const table_row *row, const char *column);

/* Whether a cell is empty, or has the mark that R or a spreadsheet gives a missing value. */
bool table_is_missing(const char *cell);

/* A finite number, with a decimal point or comma, or as a percentage. NaN if it is missing. */
heed_status table_number(const table *sheet, const table_row *row, const char *column,
                         double *number, heed_error *error);

/* Puts the file and line before the message in `error`, and returns HEED_BAD_INPUT. */
heed_status table_blame(const table *sheet, const table_row *row, heed_error *error);

/* Writes a cell of text. One that a spreadsheet would run as a formula gets a leading apostrophe,
 * which table_read takes off again. */
void table_write_text(FILE *stream, const char *text);

/* Writes a comma and then the number, to 12 digits; NaN leaves the cell empty. */
void table_write_number(FILE *stream, double number);

#endif
