#include "io/labels/devkit.h"

#include "io/archive/members.h"
#include "io/labels/classes.h"

#include <matio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char META[] = "meta.mat", TRUTH[] = "ILSVRC2012_validation_ground_truth.txt";
enum { MAX_PART_BYTES = 16 << 20 };

bool devkit_fits(const char *path) {
    return path_is_archive(path) || path_is_folder(path);
}

static heed_status read_parts(const char *path, buffer *meta, buffer *truth, heed_error *error) {
    SCOPED_ARENA(scratch);
    member_reader *reader;
    TRY(members_open(&scratch, path, &reader, error));
    for (member part;;) {
        TRY(members_next(reader, &part, error));
        if (!part.place)
            break;
        const char *name = path_base(part.name);
        buffer *into = strcmp(name, META) == 0 ? meta : strcmp(name, TRUTH) == 0 ? truth : NULL;
        if (into && into->size == 0)
            TRY(members_read(reader, MAX_PART_BYTES, into, error));
    }
    if (meta->size == 0 || truth->size == 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: not the ILSVRC 2012 devkit: it has no %s", path,
                    meta->size == 0 ? META : TRUTH);
    return buffer_append(truth, "", 1, error);
}

/* matio opens only paths, so the bytes go into a file in memory. NULL if they cannot be read. */
static matvar_t *read_synsets(const buffer *meta) {
    const int memory = memfd_create(META, MFD_CLOEXEC);
    mat_t *file = NULL;
    if (write(memory, meta->data, meta->size) == (ssize_t)meta->size)
        file = Mat_Open(path_format("/proc/self/fd/%d", memory).text, MAT_ACC_RDONLY);
    matvar_t *synsets = file ? Mat_VarRead(file, "synsets") : NULL;
    if (file)
        Mat_Close(file);
    close(memory);
    return synsets;
}

static matvar_t *field_of(matvar_t *synsets, const char *name, size_t index) {
    matvar_t *field = Mat_VarGetStructFieldByName(synsets, name, index);
    return field && field->data ? field : NULL;
}

/* MATLAB stores a letter in one byte or in two. */
static int label_of_synset(matvar_t *synsets, size_t index) {
    const matvar_t *text = field_of(synsets, "WNID", index);
    const size_t letter_size = text ? (size_t)text->data_size : 0;
    if (!text || text->nbytes != CLASS_ID_LENGTH * letter_size || letter_size == 0)
        return NO_LABEL;
    char id[CLASS_ID_LENGTH + 1] = {0};
    for (size_t i = 0; i < CLASS_ID_LENGTH; i++)
        id[i] = ((const char *)text->data)[i * letter_size];
    return class_of_id(id);
}

/* Fills labels[number − 1]. The classes come first in the list, in the order of their numbers. */
static bool map_numbers(matvar_t *synsets, int labels[HEED_CLASS_COUNT]) {
    if (!synsets || synsets->class_type != MAT_C_STRUCT || synsets->rank != 2 ||
        synsets->dims[0] * synsets->dims[1] < HEED_CLASS_COUNT)
        return false;
    for (size_t index = 0; index < HEED_CLASS_COUNT; index++) {
        const matvar_t *number = field_of(synsets, "ILSVRC2012_ID", index);
        labels[index] = label_of_synset(synsets, index);
        if (labels[index] == NO_LABEL || !number || number->data_type != MAT_T_DOUBLE ||
            *(const double *)number->data != (double)(index + 1))
            return false;
    }
    return true;
}

heed_status devkit_parse_truth(const char *path, const char *text, buffer *numbers,
                               heed_error *error) {
    TRY(buffer_reserve(numbers, 0, error));
    for (char *end; *(text += strspn(text, " \r\n")); text = end) {
        const long number = strtol(text, &end, 10);
        if (number < 1 || number > HEED_CLASS_COUNT)
            return FAIL(error, HEED_BAD_INPUT, "%s: %s, line %zu: not a number from 1 to 1000",
                        path, TRUTH, numbers->size / sizeof(int) + 1);
        TRY(buffer_append(numbers, &(int){(int)number}, sizeof(int), error));
    }
    return HEED_OK;
}

heed_status devkit_read(const char *path, buffer *labels, heed_error *error) {
    SCOPED_BUFFER(meta);
    SCOPED_BUFFER(truth);
    TRY(read_parts(path, &meta, &truth, error));
    int label_of_number[HEED_CLASS_COUNT];
    matvar_t *synsets = read_synsets(&meta);
    const bool mapped = map_numbers(synsets, label_of_number);
    Mat_VarFree(synsets);
    if (!mapped)
        return FAIL(error, HEED_BAD_INPUT, "%s: %s does not list ILSVRC 2012's classes", path,
                    META);

    TRY(devkit_parse_truth(path, truth.data, labels, error));
    for (int *label = labels->data; label < (int *)buffer_end(labels); label++)
        *label = label_of_number[*label - 1];
    return HEED_OK;
}
