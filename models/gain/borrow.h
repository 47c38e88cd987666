/* The cells of a sweep have much in common, such as the base network's scores. Each is still a
 * whole run, so it takes a copy. */
#ifndef HEED_MODELS_GAIN_BORROW_H
#define HEED_MODELS_GAIN_BORROW_H

#include "io/store/folder.h"

/* product_claim; but if the product is still to make, and the folder `lender` has it finished by
 * the same recipe, copies that one. `lender` may be NULL. */
heed_status product_claim_or_borrow(arena *owner, output_folder *folder, const char *lender,
                                    const product *wanted, json_t **result, heed_error *error);

#endif
