/* Finding classes by id or by name. */
#ifndef HEED_IO_LABELS_CLASSES_H
#define HEED_IO_LABELS_CLASSES_H

#include "engine/core/error.h"

#include <heed/classes.h>

#include <stdbool.h>

enum { CLASS_ID_LENGTH = 9, NO_LABEL = -1 };

/* Whether `text` is one digit or more, and nothing else. */
bool is_digits(const char *text);

/* Whether `text` starts with an n and exactly eight digits. */
bool starts_with_class_id(const char *text);

/* The label of the id that `text` starts with, or NO_LABEL. */
int class_of_id(const char *text);

/* Reads an id, one of a class's names, or all of them as ImageNet lists them; in any case, and with
 * spaces, underscores or hyphens. A name that fits several classes is refused, unless it is the
 * first name of only one. */
heed_status class_parse(const char *text, int *label, heed_error *error);

/* Whether that would find a class by its name, or several. */
bool class_is_named(const char *text);

/* If `text` starts with all the names of a class that has several, as in "projectile, missile",
 * gives their length and sets *label. Otherwise 0. */
size_t class_starts_with_names(const char *text, int *label);

typedef struct {
    char text[48];
} class_name;

/* The first of the class's names. */
class_name class_short_name(size_t label);

#endif
