#include "models/gain/borrow.h"

static heed_status copy_file(const char *from, const char *to, const char *name,
                             heed_error *error) {
    SCOPED_ARENA(scratch);
    byte_span bytes;
    TRY(file_map(&scratch, path_join(from, name).text, &bytes, error));
    return file_write(path_join(to, name).text, bytes.data, bytes.size, error);
}

heed_status product_claim_or_borrow(arena *owner, output_folder *folder, const char *lender,
                                    const product *wanted, json_t **result, heed_error *error) {
    TRY(product_claim(owner, folder, wanted, result, error));
    if (*result || !lender || folder->policy == FOLDER_PREVIEW)
        return HEED_OK;
    json_t *recipe, *lent;
    TRY(record_find(owner, lender, wanted->record, &recipe, &lent, error));
    if (!lent || !json_equal(recipe, wanted->recipe))
        return HEED_OK;
    for (const char *const *name = wanted->files; *name; name++)
        TRY(copy_file(lender, folder->path, *name, error));
    *result = lent;
    return product_finish(folder, wanted, lent, error);
}
