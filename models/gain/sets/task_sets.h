/* Task sets, and the files that list them. */
#ifndef HEED_MODELS_GAIN_SETS_TASK_SETS_H
#define HEED_MODELS_GAIN_SETS_TASK_SETS_H

#include "io/fs/file.h"

#include <heed/classes.h>
#include <heed/gain.h>

#define SETS_FILE "sets.csv"

typedef struct {
    char name[HEED_NAME_SIZE], group[HEED_NAME_SIZE];
    bool has[HEED_CLASS_COUNT];
} task_set;

typedef struct {
    task_set *sets;
    size_t count;
    buffer *storage;
} set_list;

size_t set_size(const task_set *set);

/* The property that a group varies, or HEED_PROPERTY_COUNT for any other group. */
heed_property group_property(const char *group);

/* The ids in order, separated by spaces. */
typedef struct {
    char text[HEED_CLASS_COUNT * 10];
} set_ids;

set_ids set_class_ids(const task_set *set);

/* FOLDER/NAME.EXTENSION, where characters of the name that a path or a shell would act on are
 * written as %XX. So no name leads out of the folder. */
file_path set_file(const char *folder, const char *name, const char *extension);

/* Copies a set's or a group's name, and refuses one that is too long for a file. */
heed_status set_name_copy(char name[HEED_NAME_SIZE], const char *text, heed_error *error);

heed_status sets_create(arena *owner, set_list *list, heed_error *error);

/* A set without a name is numbered within its group, as in "size-03". Adding a set again changes
 * nothing, but two different sets cannot share a name. */
heed_status sets_add(set_list *list, const task_set *set, heed_error *error);

const task_set *sets_find(const set_list *list, const char *name);

/* Reads files in heed's format, with the columns set, classes and optionally group; or in the
 * authors', with no header and a set on each line. Classes are ids or names. */
heed_status sets_read(arena *owner, const char *const *paths, size_t count, set_list *list,
                      heed_error *error);

heed_status sets_write(const set_list *list, const char *path, heed_error *error);

#endif
