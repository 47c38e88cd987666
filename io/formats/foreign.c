#include "io/formats/foreign.h"

#include "engine/core/numbers.h"
#include "io/formats/lfs.h"

#define SAVE_IMAGES "save its images as files"
#define SAVE_BOTH SAVE_IMAGES " and its labels as CSV, with pandas or Hugging Face's datasets"
#define UNPACK "unpack it, and give the folder"

static const foreign_format FORMATS[] = {
    {".parquet", "PAR1", "Parquet", SAVE_BOTH},
    {".arrow", "ARROW1", "an Arrow table", SAVE_BOTH},
    {".npy", "\x93NUMPY", "a NumPy array", SAVE_IMAGES ", with Pillow's Image.fromarray"},
    {".npz", NULL, "NumPy's NPZ", SAVE_IMAGES ", with Pillow's Image.fromarray"},
    {".h5", "\x89HDF", "HDF5", SAVE_IMAGES ", with h5py and Pillow"},
    {".rec", "\x0A\x23\xD7\xCE", "MXNet's RecordIO", SAVE_IMAGES ", with mxnet.recordio"},
    {".tfrecord", NULL, "a TFRecord", SAVE_IMAGES ", with tf.data.TFRecordDataset"},
    {".xlsx", NULL, "an Excel workbook", "save it as CSV in UTF-8"},
    {".xls", NULL, "an Excel workbook", "save it as CSV in UTF-8"},
    {".7z", "7z\xBC\xAF\x27\x1C", "a 7-Zip archive", UNPACK, true},
    {".rar", "Rar!\x1A\x07", "a RAR archive", UNPACK, true},
    {".tar.lz4", "\x04\x22\x4D\x18", "compressed with LZ4", UNPACK, true},
};

const foreign_format *foreign_by_content(byte_span start) {
    static const foreign_format POINTER = {"", "", "a Git LFS pointer",
                                           "fetch the file with 'git lfs pull'"};
    if (is_lfs_pointer(start))
        return &POINTER;
    for (const foreign_format *format = FORMATS; format < FORMATS + COUNT_OF(FORMATS); format++)
        if (format->magic && start.size >= strlen(format->magic) &&
            memcmp(start.data, format->magic, strlen(format->magic)) == 0)
            return format;
    return NULL;
}

const foreign_format *foreign_by_name(const char *path) {
    for (const foreign_format *format = FORMATS; format < FORMATS + COUNT_OF(FORMATS); format++)
        if (path_has_suffix(path, (const char *[]){format->suffix, NULL}))
            return format;
    return NULL;
}
