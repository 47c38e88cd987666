/* Deciding the class of each image of an input.
 *
 * It comes from a WordNet id in the image's path, from a WebDataset .cls member, or from a label
 * table, and these must agree. Failing those, it is the number that names the image's folder, as in
 * ImageNetV2. */
#ifndef HEED_IO_LABELS_LABELLING_H
#define HEED_IO_LABELS_LABELLING_H

#include "io/labels/labels.h"

#include <heed/classes.h>

typedef struct {
    const char *input;
    const label_table *table; /* or NULL */

    /* What the images so far have shown; zero at first. */
    bool by_number, by_other_means;
    bool unnamed_numbering; /* a numbered folder was not within one named for ImageNetV2 */
    bool numbers[HEED_CLASS_COUNT];
} labeller;

/* `stated` is the label in the image's .cls member, or NO_LABEL. The message names no file. */
heed_status labeller_decide(labeller *judge, const char *place, int stated, int *label,
                            heed_error *error);

/* After the last image: fails if the folders' numbers could mean something other than labels. */
heed_status labeller_finish(const labeller *judge, heed_error *error);

#endif
