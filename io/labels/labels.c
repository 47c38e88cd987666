#include "io/labels/labels.h"

#include "engine/core/numbers.h"
#include "io/archive/members.h"
#include "io/formats/table.h"
#include "io/fs/checksum.h"
#include "io/image/image.h"
#include "io/labels/classes.h"
#include "io/labels/devkit.h"
#include "io/labels/label_list.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <uninorm.h>

enum { VALIDATION_IMAGES = 50000, VALIDATION_NAME_SIZE = 48, MAX_EXTENSION = 4 };

static const char VALIDATION_PREFIX[] = "ILSVRC2012_val_";

/* Names */

/* One spelling for a path as Windows types it, as macOS stores its accents, and with a folder
 * packed into an archive. */
static file_path standardise(const char *path) {
    file_path composed = {""}, plain = {""};
    size_t size = PATH_MAX;
    uint8_t *result = u8_normalize(UNINORM_NFC, (const uint8_t *)path, strlen(path),
                                   (uint8_t *)composed.text, &size);
    if (result != (uint8_t *)composed.text) { /* too long to name a file */
        free(result);
        return plain;
    }
    char *end = plain.text, *rest;
    for (char *part = strtok_r(composed.text, "/\\", &rest); part;
         part = strtok_r(NULL, "/\\", &rest)) {
        if (strcmp(part, ".") == 0)
            continue;
        end = stpcpy(end, end > plain.text ? "/" : "");
        end = mempcpy(end, part, strlen(part) - archive_suffix_length(part));
    }
    return plain;
}

/* The dot in "contrast_0.25" starts no extension. */
static size_t stem_length(const char *name) {
    const char *dot = strrchr(name, '.');
    const bool extended = dot && isalpha((unsigned char)dot[1]) && strlen(dot + 1) <= MAX_EXTENSION;
    return extended ? (size_t)(dot - name) : strlen(name);
}

static int compare_stems(const void *first, const void *second) {
    const char *a = path_base(((const labelled_name *)first)->name);
    const char *b = path_base(((const labelled_name *)second)->name);
    const size_t a_length = stem_length(a), b_length = stem_length(b);
    const int order = strncasecmp(a, b, min_size(a_length, b_length));
    return order ? order : COMPARE(a_length, b_length);
}

static int compare_names(const void *first, const void *second) {
    const labelled_name *a = first, *b = second;
    const int order = compare_stems(a, b);
    return order ? order : strcasecmp(a->name, b->name);
}

/* Finding */

typedef struct {
    const char *path;
    bool is_folder;
    bool any_folder; /* a row fits it even under another folder's name */
} label_query;

/* How well a row with the query's stem fits it: by the folders that agree, from the end, then by
 * having none that disagree, and then by the extension. 0 if it does not fit. */
static size_t measure_fit(const labelled_name *entry, label_query query) {
    const char *a = path_base(entry->name), *b = path_base(query.path);
    const bool exact = strcasecmp(a, b) == 0;
    if (query.is_folder ? entry->kind == NAMES_FILE || !exact : entry->kind == NAMES_FOLDER)
        return 0;
    size_t agreed = 0;
    for (; a > entry->name && b > query.path; agreed++) {
        const char *a_end = --a, *b_end = --b;
        while (a > entry->name && a[-1] != '/')
            a--;
        while (b > query.path && b[-1] != '/')
            b--;
        if (a_end - a != b_end - b || strncasecmp(a, b, (size_t)(a_end - a)) != 0)
            return agreed > 0 || query.any_folder ? 4 * agreed + 1 + exact : 0;
    }
    return 4 * agreed + 3 + exact;
}

static heed_status refuse_rivals(const label_table *labels, const labelled_name *a,
                                 const labelled_name *b, heed_error *error) {
    const bool unclear = a->kind == NAMES_EITHER && b->kind == NAMES_EITHER;
    return FAIL(error, HEED_BAD_INPUT, "%s says %s for '%s', but %s for '%s'%s", labels->path,
                heed_class_id(a->label), a->name, heed_class_id(b->label), b->name,
                unclear ? "; end a folder's name with / and a file's with its extension" : "");
}

/* *best is NULL if no row fits. */
static heed_status find_row(const label_table *labels, label_query query,
                            const labelled_name **best, heed_error *error) {
    const labelled_name key = {query.path}, *rival = *best = NULL;
    const labelled_name *first = labels->entries, *end = first + labels->count;
    const labelled_name *entry = bsearch(&key, first, labels->count, sizeof key, compare_stems);
    while (entry && entry > first && compare_stems(entry - 1, &key) == 0)
        entry--;
    for (size_t best_fit = 0; entry && entry < end && compare_stems(entry, &key) == 0; entry++) {
        const size_t fit = measure_fit(entry, query);
        if (fit > best_fit) {
            *best = entry;
            best_fit = fit;
            rival = NULL;
        } else if (*best && fit == best_fit && entry->label != (*best)->label) {
            rival = entry;
        }
    }
    return rival ? refuse_rivals(labels, *best, rival, error) : HEED_OK;
}

/* ImageNet's names are unique, and an archive's own name is arbitrary. Any other "1.jpg" may be one
 * of many. */
static bool fits_any_folder(const char *place) {
    const char *name = path_base(place);
    return starts_with_class_id(name) ||
           strncasecmp(name, VALIDATION_PREFIX, strlen(VALIDATION_PREFIX)) == 0 ||
           path_is_archive(path_simplify(path_parent(place).text).text);
}

heed_status labels_find(const label_table *labels, const char *place, int *label,
                        heed_error *error) {
    const labelled_name *file, *folder = NULL;
    file_path path = standardise(place);
    TRY(find_row(labels, (label_query){path.text, .any_folder = fits_any_folder(place)}, &file,
                 error));
    for (char *slash; !folder && (slash = strrchr(path.text, '/'));) {
        *slash = '\0';
        TRY(find_row(labels, (label_query){path.text, .is_folder = true}, &folder, error));
    }
    if (file && folder && file->label != folder->label)
        return refuse_rivals(labels, file, folder, error);
    *label = file ? file->label : folder ? folder->label : NO_LABEL;
    return HEED_OK;
}

/* Reading */

typedef struct {
    labelled_name *entries;
    size_t count;
} label_list;

/* Labels without names stand for the official validation images. One missing line would shift all
 * the later ones, so the count must be exact. */
static heed_status name_by_position(arena *owner, const char *path, label_list list,
                                    heed_error *error) {
    if (list.count != VALIDATION_IMAGES)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: has %zu labels without names, but the validation set has %d images", path,
                    list.count, VALIDATION_IMAGES);
    char *names = ARENA_NEW(owner, char, (list.count * VALIDATION_NAME_SIZE));
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < list.count; i++, names += VALIDATION_NAME_SIZE) {
        snprintf(names, VALIDATION_NAME_SIZE, "%s%08zu", VALIDATION_PREFIX, i + 1);
        list.entries[i].name = names;
    }
    return HEED_OK;
}

static heed_status read_devkit(arena *owner, const char *path, label_list *list,
                               heed_error *error) {
    SCOPED_BUFFER(labels);
    TRY(devkit_read(path, &labels, error));
    list->count = labels.size / sizeof(int);
    list->entries = ARENA_NEW(owner, labelled_name, list->count);
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < list->count; i++)
        list->entries[i].label = ((const int *)labels.data)[i];
    return name_by_position(owner, path, *list, error);
}

static heed_status read_list(arena *owner, const char *path, const char *text, label_list *list,
                             heed_error *error) {
    TRY(label_list_parse(owner, path, text, &list->entries, &list->count, error));
    if (!list->entries[0].name)
        return name_by_position(owner, path, *list, error);
    for (labelled_name *entry = list->entries; entry < list->entries + list->count; entry++) {
        const char *typed = entry->name;
        if (path_has_suffix(typed, (const char *[]){"/", "\\", NULL}) || path_is_archive(typed))
            entry->kind = NAMES_FOLDER;
        else if (path_is_image(typed))
            entry->kind = NAMES_FILE;
        const file_path name = standardise(typed);
        if (strcmp(name.text, typed) != 0)
            entry->name = arena_printf(owner, "%s", name.text);
    }
    return arena_check(owner, error);
}

/* Where stems alone settle every class, nothing else counts. */
static uint64_t checksum_of(label_list list) {
    const labelled_name *entries = list.entries;
    bool by_stems = true;
    for (size_t i = 0; i < list.count; i++)
        by_stems &= entries[i].kind != NAMES_FOLDER &&
                    (i == 0 || entries[i].label == entries[i - 1].label ||
                     compare_stems(&entries[i], &entries[i - 1]) != 0);
    uint64_t sum = 0;
    for (const labelled_name *entry = entries; entry < entries + list.count; entry++) {
        const char *base = path_base(entry->name);
        sum += (uint64_t)entry->label;
        sum = by_stems ? checksum(base, stem_length(base), sum)
                       : checksum(entry->name, strlen(entry->name),
                                  sum + entry->kind * HEED_CLASS_COUNT);
    }
    return sum;
}

heed_status labels_read(arena *owner, const char *path, label_table *labels, heed_error *error) {
    label_list list = {0};
    class_list classes = {0};
    char *text = NULL;
    if (!devkit_fits(path)) {
        TRY(table_read_text(owner, path, &text, error));
        TRY(class_list_parse(owner, path, text, &classes, error));
    }
    if (classes.count > 0) {
        const uint64_t sum = checksum(classes.labels, classes.count * sizeof(int), 0);
        *labels = (label_table){path, .checksum = sum, .classes = classes};
        return HEED_OK;
    }
    TRY(text ? read_list(owner, path, text, &list, error) : read_devkit(owner, path, &list, error));
    qsort(list.entries, list.count, sizeof *list.entries, compare_names);
    for (const labelled_name *entry = list.entries + 1; entry < list.entries + list.count; entry++)
        if (entry->label != entry[-1].label && compare_names(entry, entry - 1) == 0)
            return FAIL(error, HEED_BAD_INPUT, "%s: gives %s two different classes", path,
                        entry->name);
    *labels = (label_table){path, list.entries, list.count, checksum_of(list)};
    return HEED_OK;
}
