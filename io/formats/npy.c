#include "io/formats/npy.h"

#include "engine/core/numbers.h"
#include "io/formats/foreign.h"
#include "io/formats/half.h"

#include <ctype.h>
#include <endian.h>
#include <stdlib.h>
#include <string.h>

static const char MAGIC[] = "\x93NUMPY";
enum { MAGIC_SIZE = sizeof MAGIC - 1, MAX_HEADER = 4096, HEADER_ALIGNMENT = 64 };

/* The text of a key's value in the header, which is a Python dictionary; "" if it is missing. */
static const char *find_value(const char *header, const char *quoted_key) {
    const char *key = strstr(header, quoted_key);
    if (!key)
        return "";
    key += strlen(quoted_key);
    return key + strspn(key, ": ");
}

static bool parse_type(const char *text, npy_array *array) {
    static const char *const TYPES[] = {"b1'", "u1'", "i1'", "u2'", "i2'", "u4'",
                                        "i4'", "u8'", "i8'", "f2'", "f4'", "f8'"};
    if (text[0] != '\'' || !text[1] || !strchr("|<>", text[1]))
        return false;
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        if (strncmp(text + 2, TYPES[i], strlen(TYPES[i])) == 0) {
            array->big_endian = text[1] == '>';
            array->kind = text[2];
            array->item_size = (size_t)(text[3] - '0');
            return true;
        }
    return false;
}

static bool parse_shape(const char *text, array_shape *shape) {
    *shape = (array_shape){0};
    if (*text++ != '(')
        return false;
    while (isdigit((unsigned char)*text) && shape->rank < MAX_RANK) {
        char *end;
        shape->sizes[shape->rank++] = strtoull(text, &end, 10);
        text = end + strspn(end, "L, ");
    }
    return *text == ')';
}

/* Copies the header's text, and returns where the data starts; 0 if this is not NPY. */
static size_t copy_header(byte_span file, char header[MAX_HEADER]) {
    if (file.size < MAGIC_SIZE + 6 || memcmp(file.data, MAGIC, MAGIC_SIZE) != 0)
        return 0;
    const size_t length_size = file.data[MAGIC_SIZE] == 1 ? 2 : 4;
    const size_t start = MAGIC_SIZE + 2 + length_size;
    uint32_t length = 0;
    memcpy(&length, file.data + MAGIC_SIZE + 2, length_size);
    if (length >= MAX_HEADER || length > file.size - start)
        return 0;
    memcpy(header, file.data + start, length);
    header[length] = '\0';
    return start + length;
}

/* In Fortran order, the first axis runs fastest. */
static heed_status copy_into_c_order(arena *owner, npy_array *array, heed_error *error) {
    const size_t count = shape_count(array->shape), size = array->item_size;
    uint8_t *copy = arena_allocate(owner, count, size);
    TRY(arena_check(owner, error));
    for (size_t from = 0; from < count; from++) {
        size_t to = 0;
        for (size_t axis = 0, rest = from; axis < array->shape.rank; axis++) {
            to = to * array->shape.sizes[axis] + rest % array->shape.sizes[axis];
            rest /= array->shape.sizes[axis];
        }
        memcpy(copy + to * size, array->data + from * size, size);
    }
    array->data = copy;
    return HEED_OK;
}

static heed_status refuse_format(const char *path, byte_span file, heed_error *error) {
    const foreign_format *foreign = foreign_by_content(file);
    if (file.size >= 2 && memcmp(file.data, "PK", 2) == 0)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: it is a zip, such as NumPy's NPZ; unzip it and give one of its NPY "
                    "files, or save the array with numpy.save",
                    path);
    if (foreign && strcmp(foreign->magic, MAGIC) != 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: it is %s; save the array with numpy.save", path,
                    foreign->name);
    return FAIL(error, HEED_BAD_INPUT,
                "%s: not an NPY file, or its header is damaged or past the limit of 4 KiB", path);
}

heed_status npy_open(arena *owner, const char *path, npy_array *array, heed_error *error) {
    byte_span file;
    TRY(file_map(owner, path, &file, error));
    char header[MAX_HEADER];
    const size_t start = copy_header(file, header);
    if (start == 0 || !parse_shape(find_value(header, "'shape'"), &array->shape))
        return refuse_format(path, file, error);
    const char *type = find_value(header, "'descr'");
    if (!parse_type(type, array))
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: cannot read elements of type %.5s; save them as float32", path, type);
    const char *order = find_value(header, "'fortran_order'");
    const bool fortran = strncmp(order, "True", 4) == 0;
    if (!fortran && strncmp(order, "False", 5) != 0)
        return refuse_format(path, file, error);
    if (shape_count(array->shape) > (file.size - start) / array->item_size)
        return FAIL(error, HEED_BAD_INPUT, "%s: truncated: too short for its shape %s", path,
                    shape_format(array->shape).text);
    array->data = file.data + start;
    return fortran ? copy_into_c_order(owner, array, error) : HEED_OK;
}

double npy_value(const npy_array *array, size_t index) {
    union {
        uint64_t bits;
        float single;
        double wide;
    } item = {0};
    memcpy(&item, array->data + index * array->item_size, array->item_size);
    if (array->big_endian)
        item.bits = be64toh(item.bits) >> (64 - 8 * array->item_size);
    if (array->kind == 'f' && array->item_size == 2)
        return half_to_float((uint16_t)item.bits);
    if (array->kind == 'f')
        return array->item_size == sizeof(float) ? item.single : item.wide;
    const uint64_t sign = array->kind == 'i' ? UINT64_C(1) << (8 * array->item_size - 1) : 0;
    return sign ? (double)(int64_t)((item.bits ^ sign) - sign) : (double)item.bits;
}

void npy_write_header(FILE *stream, const char *type, array_shape shape) {
    enum { PREFIX = MAGIC_SIZE + 4 };
    char header[MAX_HEADER];
    const int used =
        snprintf(header, sizeof header, "{'descr': '%s', 'fortran_order': False, 'shape': %s, }",
                 type, shape_format(shape).text);
    const int length = (int)round_up(PREFIX + (size_t)used + 1, HEADER_ALIGNMENT) - PREFIX;
    fprintf(stream, "%s%c%c%c%c%-*s\n", MAGIC, 1, 0, length & 0xFF, length >> 8, length - 1,
            header);
}

heed_status npy_save(const char *path, const char *type, array_shape shape, const void *data,
                     heed_error *error) {
    SCOPED_ARENA(scratch);
    output_file *output;
    TRY(output_open(&scratch, path, &output, error));
    npy_write_header(output->stream, type, shape);
    fwrite(data, (size_t)(type[2] - '0'), shape_count(shape), output->stream);
    return output_commit(output, error);
}
