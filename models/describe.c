/* heed_describe: tells what a path holds, and gathers its facts. */
#include "engine/core/arguments.h"
#include "io/fs/checksum.h"
#include "models/backbone/weights.h"
#include "models/dbm/model/store.h"
#include "models/gain/eval/results.h"
#include "models/gain/gain_file.h"
#include "models/gain/stages.h"

#include <heed/describe.h>

static heed_status describe_cache(arena *owner, const char *path, json_t **facts,
                                  heed_error *error) {
    feature_cache cache;
    TRY(cache_open(owner, path, &cache, error));
    TRY(json_doc_pack(owner, facts, error, "{s:s, s:I}", "kind", "cache", "bytes",
                      (json_int_t)cache.features.size));
    return json_object_update(*facts, cache.description) == 0 ? HEED_OK : FAIL_MEMORY(error);
}

static heed_status describe_run(arena *owner, const char *path, json_t **facts, heed_error *error) {
    set_list sets;
    const file_path listing = path_join(path, SETS_FILE);
    TRY(sets_read(owner, (const char *[]){listing.text}, 1, &sets, error));
    const file_path sweep = path_join(path, SWEEP_FILE);
    if (path_exists(sweep.text)) { /* its gains are in its cells' folders */
        result_list results;
        TRY(results_read(owner, sweep.text, &results, error));
        return json_doc_pack(owner, facts, error, "{s:s, s:i, s:i}", "kind", "sweep", "sets",
                             (int)sets.count, "cells", (int)(results.count / sets.count));
    }
    int trained = 0;
    for (size_t i = 0; i < sets.count; i++)
        trained += path_exists(path_join(path, paths_of_set(sets.sets[i].name).gain.text).text);
    return json_doc_pack(owner, facts, error, "{s:s, s:i, s:i, s:b}", "kind", "run", "sets",
                         (int)sets.count, "trained", trained, "evaluated",
                         path_exists(path_join(path, RESULTS_FILE).text));
}

static heed_status describe_weights(arena *owner, const char *path, const heed_runtime *runtime,
                                    json_t **facts, heed_error *error) {
    static const char *const LAYOUTS[NAMING_COUNT] = {"timm", "torchvision", "keras", "keras"};
    weights_file weights;
    checksum_text sum;
    TRY(weights_open(owner, path, runtime, &weights, error));
    TRY(checksum_file(weights.path, &sum, error));
    size_t parameters = 0;
    const network_table *table = &weights.table;
    for (const layer_spec *layer = table->layers; layer < table->layers + table->layer_count;
         layer++)
        parameters += (layer_fan_in(layer) + (*layer->norm ? 2 : 1)) * layer->shape.outputs;
    TRY(json_doc_pack(owner, facts, error, "{s:s, s:s, s:s, s:I, s:s, s:s, s:[]}", "kind", "model",
                      "network", table->design->name, "layout", LAYOUTS[weights.naming],
                      "parameters", (json_int_t)parameters, "file", weights.path, "weights",
                      sum.text, "places"));
    for (size_t stage = 0; stage < STAGE_COUNT; stage++)
        TRY(json_doc_append(json_object_get(*facts, "places"),
                            json_string(table->design->family->places[stage]), error));
    return HEED_OK;
}

static heed_status describe_machine(arena *owner, const char *path, json_t **facts,
                                    heed_error *error) {
    dbm_model model;
    dbm_history history;
    TRY(dbm_load(owner, path, &model, &history, error));
    TRY(json_doc_pack(owner, facts, error, "{s:s, s:s, s:s, s:[], s:i, s:i, s:O?}", "kind", "model",
                      "network", "dbm", "layout", dbm_model_name(&model).text, "units", "classes",
                      (int)model.classes, "epochs", (int)history.epochs, "recipe", history.recipe));
    for (size_t level = 0; level <= model.depth; level++)
        TRY(json_doc_append(json_object_get(*facts, "units"),
                            json_integer((json_int_t)dbm_units(&model, level)), error));
    return HEED_OK;
}

heed_status heed_describe(const char *path, char **json, const heed_runtime *runtime,
                          heed_error *error) {
    SCOPED_ARENA(scratch);
    json_t *facts;
    TRY(runtime_check(runtime, error));
    if (!path_exists(path) && !weights_are_named(path))
        return FAIL_ERRNO(error, path, "open");
    if (path_exists(path_join(path, CACHE_RECORD).text))
        TRY(describe_cache(&scratch, path, &facts, error));
    else if (path_exists(path_join(path, SETS_FILE).text))
        TRY(describe_run(&scratch, path, &facts, error));
    else if (path_is_folder(path))
        return FAIL(error, HEED_BAD_INPUT, "%s: neither a feature cache nor a run", path);
    else if (dbm_is_model_file(path))
        TRY(describe_machine(&scratch, path, &facts, error));
    else
        TRY(describe_weights(&scratch, path, runtime, &facts, error));
    *json = json_dumps(facts, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    return *json ? HEED_OK : FAIL_MEMORY(error);
}
