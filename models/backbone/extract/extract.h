/* heed_extract, for callers that hold the output folder themselves. */
#ifndef HEED_MODELS_BACKBONE_EXTRACT_EXTRACT_H
#define HEED_MODELS_BACKBONE_EXTRACT_EXTRACT_H

#include "io/store/folder.h"

#include <heed/cache.h>

/* Makes the cache in `folder`, whatever options->out says. *was_current tells whether there was
 * nothing to do, which is all that a preview finds out. */
heed_status extract_into(output_folder *folder, const heed_extract_options *options,
                         bool *was_current, heed_error *error);

#endif
