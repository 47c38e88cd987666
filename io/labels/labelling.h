/* Deciding the class of each image of an input.
 *
 * It comes from a WordNet id in the image's path, from a WebDataset .cls member, or from a label
 * table, and these must agree. Failing those, it comes from a .json member, and then from the name
 * or the number of the image's folder, as in ImageNetV2. Messages about an image name no file. */
#ifndef HEED_IO_LABELS_LABELLING_H
#define HEED_IO_LABELS_LABELLING_H

#include "io/fs/file.h"
#include "io/labels/labels.h"

#include <heed/classes.h>

/* What a member beside an image says of its class. */
typedef struct {
    enum { NOT_STATED, IN_JSON, IN_CLS } source; /* from the weakest */
    int label;
    bool is_number; /* rather than an id or a name; a class list may give it another meaning */
    bool contested; /* another member says otherwise */
} stated_class;

typedef struct {
    const char *input;
    const label_table *table;   /* or NULL */
    _Atomic bool *bare_numbers; /* or NULL; set once a member's number alone gives a class */

    /* What the images so far have shown; zero at first. */
    bool by_folder, by_number, by_other_means;
    bool unnamed_numbering; /* a numbered folder was not within one named for ImageNetV2 */
    bool numbers[HEED_CLASS_COUNT];
    file_path numbered_parent; /* the name of the folder that holds the numbered ones */
    file_path folder;          /* the latest that gave a class, */
    int folder_label;          /* and that class */
} labeller;

/* Sets *label to NO_LABEL if only the image's folders are left to tell. */
heed_status labeller_decide(labeller *judge, const char *place, stated_class stated, int *label,
                            heed_error *error);

/* For such an image. Fails if they do not tell either. */
heed_status labeller_use_folders(labeller *judge, const char *place, int *label, heed_error *error);

/* After the last image: fails if the folders' numbers could mean something other than labels. */
heed_status labeller_finish(const labeller *judge, heed_error *error);

/* The same for the numbers in members, once `bare_numbers` is set. One shard may hold any few
 * classes, so `present` has the labels of all the inputs, of which `input` is the first. */
heed_status labeller_check_numbers(const char *input, const bool present[HEED_CLASS_COUNT],
                                   heed_error *error);

bool path_names_imagenet_v2(const char *place);

#endif
