#include "io/store/reuse.h"

static heed_status copy_file(const char *from, const char *to, const char *name,
                             heed_error *error) {
    SCOPED_ARENA(scratch);
    byte_span bytes;
    TRY(file_map(&scratch, path_join(from, name).text, &bytes, error));
    return file_write(path_join(to, name).text, bytes.data, bytes.size, error);
}

static heed_status copy_product(arena *owner, const output_folder *folder, const char *source,
                                const product *wanted, json_t **result, heed_error *error) {
    TRY(product_find(owner, source, wanted, result, error));
    if (!*result)
        return HEED_OK;
    for (const char *const *name = wanted->files; *name; name++)
        TRY(copy_file(source, folder->path, *name, error));
    return product_finish(folder, wanted, *result, error);
}

static heed_status take_back(arena *owner, const output_folder *folder, const product *wanted,
                             json_t **result, heed_error *error) {
    SCOPED_ARENA(scratch);
    name_list earlier;
    TRY(list_superseded(&scratch, folder->path, &earlier, error));
    for (size_t i = 0; !*result && i < earlier.count; i++)
        TRY(copy_product(owner, folder, earlier.names[i], wanted, result, error));
    return HEED_OK;
}

heed_status product_claim_or_reuse(arena *owner, output_folder *folder, const char *source,
                                   const product *wanted, json_t **result, heed_error *error) {
    TRY(product_claim(owner, folder, wanted, result, error));
    if (*result || folder->policy == FOLDER_PREVIEW)
        return HEED_OK;
    if (source)
        TRY(copy_product(owner, folder, source, wanted, result, error));
    return *result ? HEED_OK : take_back(owner, folder, wanted, result, error);
}
