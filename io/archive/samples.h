/* The images within an input, each with its class (io/labels/labelling.h). */
#ifndef HEED_IO_ARCHIVE_SAMPLES_H
#define HEED_IO_ARCHIVE_SAMPLES_H

#include "io/archive/members.h"
#include "io/labels/labelling.h"

typedef struct {
    const label_table *labels; /* or NULL */
    const char *match;         /* a shell pattern for the members' names, or NULL */
    bool leave_unread;         /* the caller reads loose files that are images by their names */
    /* Or NULL. Shared by the readers of all inputs, for labeller_check_numbers. */
    _Atomic bool *bare_numbers;
} sample_rules;

/* Valid until the next sample is read. */
typedef struct {
    const char *place, *name; /* as for a member */
    byte_span file;           /* left empty if `oversized` or `unread` */
    size_t size;              /* as the disk or the archive gives it */
    bool oversized, unread;
    int label;
} sample;

typedef struct sample_reader sample_reader;

heed_status samples_open(arena *owner, const char *path, sample_rules rules, sample_reader **reader,
                         heed_error *error);

/* Sets found->place to NULL after the last image. An input without any image is an error. */
heed_status samples_next(sample_reader *reader, sample *found, heed_error *error);

/* How many of the input's bytes have been passed. */
size_t samples_position(const sample_reader *reader);

/* How many images were left out so far, as masks or other further images of a sample, and the place
 * of the first. Tell the user. */
size_t samples_left_out(const sample_reader *reader, const char **first);

#endif
