/* The labelled images within an input.
 *
 * An image's class comes from a WordNet id in its path, from a WebDataset .cls member beside it, or
 * from a label table. Sources that disagree are an error, and so is an image with none. */
#ifndef HEED_IO_SAMPLES_H
#define HEED_IO_SAMPLES_H

#include "io/labels.h"
#include "io/members.h"

typedef struct {
    const label_table *labels; /* or NULL */
    const char *match;         /* a shell pattern for the members' names, or NULL */
} sample_rules;

/* Valid until the next sample is read. */
typedef struct {
    const char *place, *name; /* as for a member */
    byte_span file;           /* left empty if `oversized` */
    bool oversized;
    int label;
} sample;

typedef struct sample_reader sample_reader;

heed_status samples_open(arena *owner, const char *path, sample_rules rules, sample_reader **reader,
                         heed_error *error);

/* Sets found->place to NULL after the last image. An input without any image is an error. */
heed_status samples_next(sample_reader *reader, sample *found, heed_error *error);

/* How many of the input's bytes have been passed. */
size_t samples_position(const sample_reader *reader);

#endif
