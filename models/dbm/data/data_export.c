#include "models/dbm/data/data_export.h"

#include "io/formats/npy.h"
#include "io/fs/checksum.h"
#include "io/store/folder.h"

heed_status dbm_export_data(const dbm_data *data, const char *folder, heed_error *error) {
    SCOPED_ARENA(scratch);
    const size_t count = data->count, each = data->per_image;
    dbm_point *centres = ARENA_NEW(&scratch, dbm_point, count * each);
    TRY(arena_check(&scratch, error));
    for (size_t i = 0; i < count * each; i++)
        centres[i] = dbm_object_centre(data, i / each, i % each);
    TRY(npy_save(path_join(folder, "objects.npy").text, "|u1",
                 SHAPE(count, each, data->height, data->width), data->objects, error));
    TRY(npy_save(path_join(folder, "centres.npy").text, "<f4", SHAPE(count, each, 2), centres,
                 error));
    if (data->labels)
        TRY(npy_save(path_join(folder, "labels.npy").text, "|u1",
                     each == 1 ? SHAPE(count) : SHAPE(count, each), data->labels, error));
    /* The images go last, so that a folder that has them is complete. */
    return npy_save(path_join(folder, "images.npy").text, "|u1",
                    SHAPE(count, data->height, data->width), data->images, error);
}

heed_status heed_dbm_write_data(const heed_dbm_data *data, const char *folder,
                                const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    dbm_data images;
    output_folder out;
    json_t *result;
    TRY(dbm_data_open(&scratch, data, runtime, &images, error));
    product arrays = {"data.json", .files = {DBM_DATA_FILES(&images)}};
    TRY(json_doc_pack(&scratch, &arrays.recipe, error, "{s:I, s:s}", "count",
                      (json_int_t)images.count, "content",
                      checksum_format(dbm_data_checksum(&images)).text));
    TRY(folder_open(&scratch, folder, FOLDER_PROTECT, runtime, &out, error));
    TRY(product_claim(&scratch, &out, &arrays, &result, error));
    if (result)
        return HEED_OK;
    TRY(dbm_export_data(&images, folder, error));
    return product_finish(&out, &arrays, json_true(), error);
}
