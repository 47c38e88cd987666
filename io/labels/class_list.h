/* Class lists, which say what the numbers of a subset mean: a class on each line, from number 0. */
#ifndef HEED_IO_LABELS_CLASS_LIST_H
#define HEED_IO_LABELS_CLASS_LIST_H

#include "engine/core/arena.h"

#include <heed/classes.h>

#define CLASS_LIST_FORM "a class's id or name on each line, from number 0 on"

typedef struct {
    const char *path;
    const int *labels; /* (count) */
    size_t count;
} class_list;

/* The count is 0 if the text is something else: its first line is no class, or it has more lines
 * than there are classes. */
heed_status class_list_parse(arena *owner, const char *path, const char *text, class_list *list,
                             heed_error *error);

/* Replaces a number by the label that it stands for. An empty list changes nothing. */
heed_status class_list_apply(const class_list *list, int *label, heed_error *error);

/* Fails if the numbers run from 0 or 1 without a gap and stop short of 999, as those of a subset
 * that was numbered anew do. The message goes on from "the labels" or "the folders". */
heed_status check_not_renumbered(const bool used[HEED_CLASS_COUNT], heed_error *error);

#endif
