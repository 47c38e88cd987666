#include "models/dbm/model/store.h"

#include "io/formats/safetensors.h"
#include "io/fs/checksum.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char FORMAT[] = "heed-dbm", VERSION[] = "1", CURVE[] = "curve";

enum { CURVE_COLUMNS = sizeof(dbm_epoch_summary) / sizeof(float) };

/* What a file holds. The tensors point into a model. */
typedef struct {
    const char *layout, *recipe; /* JSON; the recipe may be NULL */
    named_tensor tensors[3 * HEED_DBM_MAX_LAYERS + 3];
    size_t count;
} contents;

PRINTF_LIKE(4)
static void list_tensor(contents *list, const float *data, array_shape shape, const char *name,
                        ...) {
    if (shape_count(shape) == 0)
        return;
    named_tensor *entry = &list->tensors[list->count++];
    entry->content = (tensor){data, shape};
    va_list arguments;
    va_start(arguments, name);
    vsnprintf(entry->name, sizeof entry->name, name, arguments);
    va_end(arguments);
}

static void list_tensors(contents *list, const dbm_model *model, const dbm_history *history) {
    for (size_t level = 1; level <= model->depth; level++) {
        const dbm_layer *layer = &model->layers[level];
        const size_t units = dbm_units(model, level), below = dbm_units(model, level - 1);
        list_tensor(list, layer[-1].down_bias, SHAPE(below), "layer%zu.down_bias", level - 1);
        list_tensor(list, layer->weights,
                    layer->field ? SHAPE(units, layer->field, layer->field) : SHAPE(units, below),
                    "layer%zu.weight", level);
        list_tensor(list, layer->up_bias, SHAPE(units), "layer%zu.up_bias", level);
    }
    list_tensor(list, model->label_weights, SHAPE(dbm_units(model, model->depth), model->classes),
                "labels.weight");
    list_tensor(list, model->label_bias, SHAPE(model->classes), "labels.bias");
    list_tensor(list, (const float *)history->curve, SHAPE(history->epochs, CURVE_COLUMNS), "%s",
                CURVE);
}

static checksum_text checksum_of(const contents *list) {
    uint64_t sum = checksum(list->layout, strlen(list->layout), 0);
    if (list->recipe)
        sum = checksum(list->recipe, strlen(list->recipe), sum);
    for (const named_tensor *entry = list->tensors; entry < list->tensors + list->count; entry++)
        sum = checksum(entry->content.data, shape_count(entry->content.shape) * sizeof(float), sum);
    return checksum_format(sum);
}

static heed_status to_text(arena *owner, const json_t *document, const char **text,
                           heed_error *error) {
    char *dumped = json_dumps(document, JSON_COMPACT);
    *text = dumped;
    return arena_adopt(owner, dumped, free, error);
}

static heed_status describe_layout(arena *owner, const dbm_model *model, const char **text,
                                   heed_error *error) {
    json_t *layout;
    TRY(json_doc_pack(owner, &layout, error, "{s:[i, i], s:[], s:i}", "image",
                      (int)model->layers[0].height, (int)model->layers[0].width, "layers",
                      "classes", (int)model->classes));
    for (const dbm_layer *layer = model->layers + 1; layer <= model->layers + model->depth; layer++)
        TRY(json_doc_append(
            json_object_get(layout, "layers"),
            json_pack("{s:i, s:i}", "size", (int)layer->width, "field", (int)layer->field), error));
    return to_text(owner, layout, text, error);
}

heed_status dbm_save(const char *path, const dbm_model *model, const dbm_history *history,
                     heed_error *error) {
    SCOPED_ARENA(scratch);
    contents list = {0};
    json_t *metadata;
    TRY(describe_layout(&scratch, model, &list.layout, error));
    if (history->recipe)
        TRY(to_text(&scratch, history->recipe, &list.recipe, error));
    list_tensors(&list, model, history);
    TRY(json_doc_pack(&scratch, &metadata, error, "{s:s, s:s, s:s, s:s*, s:s}", "format", FORMAT,
                      "version", VERSION, "layout", list.layout, "recipe", list.recipe, "checksum",
                      checksum_of(&list).text));
    return safetensors_save(path, metadata, list.tensors, list.count, error);
}

static heed_status from_text(arena *owner, const char *text, const char *path, json_t **document,
                             heed_error *error) {
    return json_doc_parse(owner, (byte_span){(const uint8_t *)text, strlen(text)}, path, document,
                          error);
}

static heed_status create_from_layout(arena *owner, const char *text, const char *path,
                                      dbm_model *model, heed_error *error) {
    json_t *layout, *list;
    int height, width, classes, size, field;
    TRY(from_text(owner, text, path, &layout, error));
    TRY(json_doc_unpack(layout, path, error, "{s:[i, i], s:o, s:i}", "image", &height, &width,
                        "layers", &list, "classes", &classes));
    heed_dbm_layers layers = {json_array_size(list)};
    for (size_t i = 0; i < min_size(layers.depth, HEED_DBM_MAX_LAYERS); i++) {
        TRY(json_doc_unpack(json_array_get(list, i), path, error, "{s:i, s:i}", "size", &size,
                            "field", &field));
        layers.sizes[i] = (size_t)size;
        layers.fields[i] = (size_t)field;
    }
    const heed_status status = dbm_model_create(owner, (size_t)height, (size_t)width, &layers,
                                                (size_t)classes, model, error);
    return status == HEED_BAD_ARGUMENT
               ? FAIL(error, HEED_BAD_INPUT, "%s: damaged: %s", path, error->message)
               : status;
}

static heed_status create_history(arena *owner, const safetensors_file *file, const char *recipe,
                                  dbm_history *history, heed_error *error) {
    tensor curve = {0};
    *history = (dbm_history){0};
    if (recipe)
        TRY(from_text(owner, recipe, file->path, &history->recipe, error));
    if (safetensors_has(file, CURVE))
        TRY(safetensors_get(file, CURVE, &curve, error));
    history->epochs = shape_count(curve.shape) / CURVE_COLUMNS;
    history->curve = ARENA_NEW(owner, dbm_epoch_summary, history->epochs);
    return arena_check(owner, error);
}

static heed_status copy_tensor(const safetensors_file *file, const named_tensor *wanted,
                               heed_error *error) {
    tensor found;
    TRY(safetensors_get(file, wanted->name, &found, error));
    if (!shapes_agree(found.shape, wanted->content.shape))
        return FAIL(error, HEED_BAD_INPUT, "%s: %s has the shape %s, not %s", file->path,
                    wanted->name, shape_format(found.shape).text,
                    shape_format(wanted->content.shape).text);
    const size_t count = shape_count(found.shape);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(found.data[i]))
            return FAIL(error, HEED_BAD_INPUT, "%s: %s holds a value that is not finite",
                        file->path, wanted->name);
    memcpy((float *)wanted->content.data, found.data, count * sizeof(float));
    return HEED_OK;
}

static bool has_format(const safetensors_file *file) {
    const char *format = safetensors_metadata(file, "format");
    return format && strcmp(format, FORMAT) == 0;
}

bool dbm_is_model_file(const char *path) {
    SCOPED_ARENA(scratch);
    safetensors_file file;
    return safetensors_open(&scratch, path, &file, &(heed_error){0}) == HEED_OK &&
           has_format(&file);
}

heed_status dbm_load(arena *owner, const char *path, dbm_model *model, dbm_history *history,
                     heed_error *error) {
    SCOPED_ARENA(scratch);
    safetensors_file file;
    TRY(safetensors_open(&scratch, path, &file, error));
    const char *version = safetensors_metadata(&file, "version");
    const char *sum = safetensors_metadata(&file, "checksum");
    contents list = {safetensors_metadata(&file, "layout"), safetensors_metadata(&file, "recipe")};
    if (!has_format(&file) || !version || !list.layout)
        return FAIL(error, HEED_BAD_INPUT, "%s: not a Deep Boltzmann Machine of heed's", path);
    if (strcmp(version, VERSION) != 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: format %s needs a newer heed; this one reads %s",
                    path, version, VERSION);
    TRY(create_from_layout(owner, list.layout, path, model, error));
    TRY(create_history(owner, &file, list.recipe, history, error));
    list_tensors(&list, model, history);
    for (size_t i = 0; i < list.count; i++)
        TRY(copy_tensor(&file, &list.tensors[i], error));
    /* A model made elsewhere has no recipe, and needs no checksum. */
    if (sum ? strcmp(sum, checksum_of(&list).text) != 0 : list.recipe != NULL)
        return FAIL(error, HEED_BAD_INPUT, "%s: damaged: its checksum does not match", path);
    return HEED_OK;
}
