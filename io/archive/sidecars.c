#include "io/archive/sidecars.h"

#include "engine/core/numbers.h"
#include "io/formats/json.h"
#include "io/fs/checksum.h"
#include "io/labels/classes.h"

#include <ctype.h>
#include <stdlib.h>

enum { MAX_CLS_BYTES = 1 << 20, MAX_JSON_BYTES = 1 << 20 };

/* Names */

static const char *key_end(const char *place) {
    const char *name = path_base(place);
    return strchrnul(name + (*name == '.'), '.');
}

sample_names sample_names_of(const char *place) {
    const char *first = key_end(place), *last = *first ? strrchr(first, '.') : first;
    return (sample_names){checksum(place, (size_t)(last - place), 0),
                          checksum(place, (size_t)(first - place), 1)};
}

const char *sample_field(const char *place) {
    const char *dot = key_end(place);
    return dot + (*dot == '.');
}

bool path_is_annotation(const char *place) {
    static const char *const WORDS[] = {".seg.",   ".segm.",  ".segmentation.", ".mask.",
                                        ".masks.", ".matte.", ".trimap.",       ".depth."};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (strcasestr(key_end(place), WORDS[i]))
            return true;
    return false;
}

bool path_is_sidecar(const char *path) {
    return path_has_suffix(path, (const char *[]){".cls", ".json", NULL});
}

/* Reading */

/* A number from 0 to 999, an id or a name. */
static bool parse_class(char *text, stated_class *stated) {
    text += strspn(text, " \t\r\n");
    for (char *end = strchr(text, '\0'); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    stated->is_number = is_digits(text);
    if (!stated->is_number)
        return class_parse(text, &stated->label, &(heed_error){0}) == HEED_OK;
    const long number = strtol(text, NULL, 10);
    stated->label = (int)number;
    return number < HEED_CLASS_COUNT;
}

static heed_status read_cls(member_reader *members, const member *file, stated_class *stated,
                            heed_error *error) {
    SCOPED_BUFFER(text);
    if (file->target)
        return member_refuse_link(file, error);
    TRY(members_read(members, MAX_CLS_BYTES, &text, error));
    TRY(buffer_append(&text, "", 1, error));
    stated->source = IN_CLS;
    if (!parse_class(text.data, stated))
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: '%.20s' is not a label from 0 to 999, nor a class's id or name",
                    file->place, (char *)text.data);
    return HEED_OK;
}

/* JSON holds all kinds of things, so whatever gives no class is no fault. */
static heed_status read_json(member_reader *members, const member *file, stated_class *stated,
                             heed_error *error) {
    static const char *const KEYS[] = {"wnid", "synset", "label", "cls", "class", "class_id"};
    SCOPED_ARENA(scratch);
    SCOPED_BUFFER(text);
    json_t *document;
    if (file->target || file->size > MAX_JSON_BYTES)
        return HEED_OK;
    const heed_status status = members_read(members, MAX_JSON_BYTES, &text, error);
    if (text.size > MAX_JSON_BYTES) /* a streamed zip gives no size beforehand */
        return HEED_OK;
    TRY(status);
    if (json_doc_parse(&scratch, (byte_span){text.data, text.size}, file->place, &document,
                       error) != HEED_OK)
        return HEED_OK;
    for (size_t i = 0; i < COUNT_OF(KEYS) && !stated->source; i++) {
        const json_t *value = json_object_get(document, KEYS[i]);
        value_text described = json_doc_describe(value);
        if (value && parse_class(described.text, stated))
            stated->source = IN_JSON;
    }
    return HEED_OK;
}

heed_status sidecar_read(member_reader *members, const member *file,
                         sidecar_claim claims[SIDECAR_CLAIMS], heed_error *error) {
    stated_class stated = {0};
    const bool is_cls = path_has_suffix(file->name, (const char *[]){".cls", NULL});
    TRY((is_cls ? read_cls : read_json)(members, file, &stated, error));
    const sample_names names = sample_names_of(file->place);
    claims[0] = (sidecar_claim){names.stem, stated, .by_stem = true};
    /* "contrast_0.25.cls" says nothing of "contrast_0.5.jpg". */
    const bool covers_key = isalpha((unsigned char)*sample_field(file->place));
    claims[1] = (sidecar_claim){names.key, covers_key ? stated : (stated_class){0}};
    return HEED_OK;
}

/* Matching */

static int strength(const sidecar_claim *claim) {
    return claim->stated.source ? 2 * (int)claim->stated.source + claim->by_stem : 0;
}

static void merge(sidecar_claim *best, sidecar_claim claim) {
    if (strength(&claim) > strength(best))
        *best = claim;
    else if (claim.stated.source && strength(&claim) == strength(best))
        best->stated.contested |=
            claim.stated.contested || claim.stated.label != best->stated.label;
}

void claim_offer(sidecar_claim *best, sample_names image, sidecar_claim claim) {
    if (claim.name == image.stem || claim.name == image.key)
        merge(best, claim);
}

static int compare_claims(const void *a, const void *b) {
    return COMPARE(((const sidecar_claim *)a)->name, ((const sidecar_claim *)b)->name);
}

/* Leaves one claim for each name. */
static void sort_index(buffer *index) {
    sidecar_claim *claims = index->data;
    const size_t count = index->size / sizeof *claims;
    qsort(claims, count, sizeof *claims, compare_claims);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept > 0 && claims[kept - 1].name == claims[i].name)
            merge(&claims[kept - 1], claims[i]);
        else
            claims[kept++] = claims[i];
    index->size = kept * sizeof *claims;
}

heed_status sidecars_index(const char *path, buffer *index, heed_error *error) {
    SCOPED_ARENA(scratch);
    member_reader *members;
    index->size = 0;
    TRY(buffer_reserve(index, sizeof(sidecar_claim), error));
    TRY(members_open(&scratch, path, &members, error));
    for (member file;;) {
        TRY(members_next(members, &file, error));
        if (!file.place)
            break;
        if (!path_is_sidecar(file.name))
            continue;
        sidecar_claim claims[SIDECAR_CLAIMS];
        TRY(sidecar_read(members, &file, claims, error));
        TRY(buffer_append(index, claims, sizeof claims, error));
    }
    sort_index(index);
    return HEED_OK;
}

sidecar_claim sidecars_find(const buffer *index, sample_names image) {
    sidecar_claim best = {0};
    const sidecar_claim wanted[] = {{image.stem}, {image.key}};
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        const sidecar_claim *found = bsearch(&wanted[i], index->data, index->size / sizeof best,
                                             sizeof best, compare_claims);
        if (found)
            merge(&best, *found);
    }
    return best;
}
