/* A cache's recipe: all that its features depend on, and how two recipes differ. */
#ifndef HEED_MODELS_BACKBONE_EXTRACT_KEY_H
#define HEED_MODELS_BACKBONE_EXTRACT_KEY_H

#include "io/formats/json.h"
#include "io/labels/labels.h"

#include <heed/cache.h>

/* All but "inputs", their stamp, which the caller adds once they are found. `labels` may be NULL.
 */
heed_status key_write(arena *owner, const heed_extract_options *options, const label_table *labels,
                      json_t **recipe, heed_error *error);

/* From the least to the most. */
typedef enum {
    KEY_SAME,
    KEY_MOVED,  /* the inputs have the same stamp at other paths */
    KEY_IMAGES, /* the inputs' stamp or the decoder differs, but the images may be the same */
    KEY_SETTINGS,
} key_change;

/* *what names the greatest difference, such as "inputs", unless there is none. */
key_change key_compare(const json_t *old, const json_t *wanted, const char **what);

/* Whether the recipes have the same settings and name the same paths, whatever lies there now. */
bool key_asks_the_same(const json_t *old, const json_t *wanted);

#endif
