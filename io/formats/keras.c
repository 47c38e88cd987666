#include "io/formats/keras.h"

#include <hdf5.h>
#include <string.h>

/* HDF5 prints its errors unless each call is wrapped in this. */
#define QUIETLY(statement)                                                                         \
    H5E_BEGIN_TRY {                                                                                \
        statement;                                                                                 \
    }                                                                                              \
    H5E_END_TRY

#define SCOPED_HANDLE __attribute__((cleanup(release_handle))) hid_t

enum { PARTS = 2, NAME_SIZE = 256 };

struct keras_file {
    const char *path;
    hid_t file, layers;
    bool legacy;
};

static void release_handle(const hid_t *handle) {
    if (*handle > 0)
        H5Idec_ref(*handle);
}

static void close_file(void *state) {
    const keras_file *file = state;
    release_handle(&file->layers);
    release_handle(&file->file);
}

bool keras_fits(const char *path) {
    static const char SIGNATURE[] = "\x89HDF";
    SCOPED_ARENA(scratch);
    byte_span file;
    heed_error ignored;
    return file_map(&scratch, path, &file, &ignored) == HEED_OK && file.size >= strlen(SIGNATURE) &&
           memcmp(file.data, SIGNATURE, strlen(SIGNATURE)) == 0;
}

/* Reading needs no lock, and many parallel file systems give none. */
static void open_layers(keras_file *file) {
    SCOPED_HANDLE access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true);
    file->file = H5Fopen(file->path, H5F_ACC_RDONLY, access);
    file->legacy = H5Lexists(file->file, "layers", H5P_DEFAULT) <= 0;
    const bool whole_model = H5Lexists(file->file, "model_weights", H5P_DEFAULT) > 0;
    const char *root = !file->legacy ? "layers" : whole_model ? "model_weights" : "/";
    file->layers = H5Gopen2(file->file, root, H5P_DEFAULT);
}

heed_status keras_open(arena *owner, const char *path, keras_file **file, heed_error *error) {
    const char *kept_path = arena_printf(owner, "%s", path);
    *file = ARENA_NEW(owner, keras_file, 1);
    TRY(arena_check(owner, error));
    TRY(arena_adopt(owner, *file, close_file, error));
    (*file)->path = kept_path;
    QUIETLY(open_layers(*file));
    if ((*file)->layers < 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: the HDF5 file is damaged or truncated", path);
    return HEED_OK;
}

bool keras_is_legacy(const keras_file *file) {
    return file->legacy;
}

bool keras_has(const keras_file *file, const char *layer) {
    htri_t exists;
    QUIETLY(exists = H5Lexists(file->layers, layer, H5P_DEFAULT));
    return exists > 0;
}

static herr_t count_dataset(hid_t group, const char *name, const H5L_info_t *link, void *count) {
    (void)link;
    SCOPED_HANDLE object = H5Oopen(group, name, H5P_DEFAULT);
    *(size_t *)count += H5Iget_type(object) == H5I_DATASET;
    return 0;
}

size_t keras_tensor_count(const keras_file *file) {
    size_t count = 0;
    QUIETLY(H5Lvisit(file->layers, H5_INDEX_NAME, H5_ITER_NATIVE, count_dataset, &count));
    return count;
}

/* Older h5py wrote the names with a fixed length, and newer with a variable one. */
static bool read_names(hid_t group, char names[PARTS][NAME_SIZE]) {
    SCOPED_HANDLE attribute = H5Aopen(group, "weight_names", H5P_DEFAULT);
    SCOPED_HANDLE space = H5Aget_space(attribute);
    SCOPED_HANDLE stored = H5Aget_type(attribute);
    SCOPED_HANDLE type = H5Tcopy(stored);
    if (H5Sget_simple_extent_npoints(space) != PARTS || H5Tget_class(type) != H5T_STRING)
        return false;
    if (H5Tis_variable_str(type) <= 0)
        return H5Tset_size(type, NAME_SIZE) >= 0 && H5Tset_strpad(type, H5T_STR_NULLTERM) >= 0 &&
               H5Aread(attribute, type, names) >= 0;

    char *texts[PARTS];
    if (H5Aread(attribute, type, texts) < 0)
        return false;
    for (size_t part = 0; part < PARTS; part++) {
        snprintf(names[part], NAME_SIZE, "%s", texts[part] ? texts[part] : "");
        H5free_memory(texts[part]);
    }
    return true;
}

static heed_status read_tensor(arena *owner, const keras_file *file, const char *layer,
                               keras_part part, tensor *found, heed_error *error) {
    char names[PARTS][NAME_SIZE] = {"vars/0", "vars/1"};
    SCOPED_HANDLE group = H5Gopen2(file->layers, layer, H5P_DEFAULT);
    if (group < 0 || (file->legacy && !read_names(group, names)))
        return FAIL(error, HEED_BAD_INPUT, "%s: has no layer %s with a kernel and a bias",
                    file->path, layer);
    SCOPED_HANDLE dataset = H5Dopen2(group, names[part], H5P_DEFAULT);
    SCOPED_HANDLE space = H5Dget_space(dataset);
    hsize_t sizes[H5S_MAX_RANK];
    const int rank = H5Sget_simple_extent_dims(space, sizes, NULL);
    if (rank < 0 || rank > MAX_RANK)
        return FAIL(error, HEED_BAD_INPUT, "%s: cannot read %s of %s", file->path, names[part],
                    layer);
    *found = (tensor){.shape.rank = (size_t)rank};
    for (int axis = 0; axis < rank; axis++)
        found->shape.sizes[axis] = sizes[axis];
    if (!owner)
        return HEED_OK;

    float *data = ARENA_NEW(owner, float, shape_count(found->shape));
    TRY(arena_check(owner, error));
    found->data = data;
    if (H5Dread(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, data) < 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: cannot read %s of %s", file->path, names[part],
                    layer);
    return HEED_OK;
}

heed_status keras_get(arena *owner, const keras_file *file, const char *layer, keras_part part,
                      tensor *found, heed_error *error) {
    heed_status status;
    QUIETLY(status = read_tensor(owner, file, layer, part, found, error));
    return status;
}
