/* Copying a finished product instead of making it again. */
#ifndef HEED_IO_STORE_REUSE_H
#define HEED_IO_STORE_REUSE_H

#include "io/store/folder.h"

/* product_claim; but if the product is still to make, and it lies whole in the folder `source` or
 * among the superseded results, copies that one. `source` may be NULL. */
heed_status product_claim_or_reuse(arena *owner, output_folder *folder, const char *source,
                                   const product *wanted, json_t **result, heed_error *error);

#endif
