/* Self-contained HTML pages: one style sheet, embedded images, and no scripts. */
#ifndef HEED_IO_PLOT_HTML_H
#define HEED_IO_PLOT_HTML_H

#include "io/fs/file.h"

/* Writes the head, and the title as the first heading. */
void html_begin(FILE *page, const char *title);

void html_end(FILE *page);

/* Writes text that stays text, within an element or a quoted attribute. */
void html_text(FILE *page, const char *text);

/* Writes <tag>text</tag>. */
void html_element(FILE *page, const char *tag, const char *text);

/* Embeds an image of a MIME type such as "image/svg+xml". */
void html_image(FILE *page, const char *type, byte_span image, const char *description);

/* The same, from a file. */
heed_status html_image_file(FILE *page, const char *type, const char *path, const char *description,
                            heed_error *error);

#endif
