#include "models/gain/study/settings.h"

#include "io/fetch.h"
#include "io/labels.h"
#include "io/settings.h"
#include "models/gain/stages.h"
#include "models/gain/task_sets.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    arena *owner;
    const char *path;
    file_path folder;
    const heed_runtime *runtime;
} path_resolver;

/* A path as the settings file gives it, from its folder or from the user's home. */
static const char *resolve(const path_resolver *resolver, const char *given) {
    const char *home = getenv("HOME");
    if (!given)
        return NULL;
    const file_path path = home && strncmp(given, "~/", 2) == 0
                               ? path_join(home, given + 2)
                               : path_join(resolver->folder.text, given);
    return arena_printf(resolver->owner, "%s", path.text);
}

static heed_status add_path(const path_resolver *resolver, const char *path, buffer *paths,
                            heed_error *error) {
    const char *kept = arena_printf(resolver->owner, "%s", path);
    TRY(arena_check(resolver->owner, error));
    return buffer_append(paths, &kept, sizeof kept, error);
}

static heed_status add_matches(const path_resolver *resolver, const char *given, buffer *paths,
                               heed_error *error) {
    const char *pattern = resolve(resolver, given);
    TRY(arena_check(resolver->owner, error));
    if (path_exists(pattern))
        return add_path(resolver, pattern, paths, error);
    if (strcmp(given, "imagenette") == 0) {
        heed_path fetched;
        TRY(heed_fetch(given, &fetched, resolver->runtime, error));
        return add_path(resolver, fetched.text, paths, error);
    }
    __attribute__((cleanup(globfree))) glob_t matches = {0};
    if (glob(pattern, 0, NULL, &matches) != 0)
        return FAIL(error, HEED_BAD_INPUT, "%s: no such file: %s", resolver->path, pattern);
    for (size_t i = 0; i < matches.gl_pathc; i++)
        TRY(add_path(resolver, matches.gl_pathv[i], paths, error));
    return HEED_OK;
}

static heed_status expand(const path_resolver *resolver, const buffer *given,
                          const char *const **paths, size_t *count, heed_error *error) {
    buffer *found;
    TRY(buffer_create(resolver->owner, &found, error));
    for (size_t i = 0; i < given->size / sizeof(char *); i++)
        TRY(add_matches(resolver, ((const char **)given->data)[i], found, error));
    *paths = found->data;
    *count = found->size / sizeof(char *);
    return HEED_OK;
}

/* The settings that may be repeated, as the file gives them. */
enum { SETS_LIST = DATA_ROLES, LIST_COUNT };

static heed_status read_settings(arena *owner, const char *path, buffer lists[LIST_COUNT],
                                 gain_study *study, heed_error *error) {
    heed_extract_options *train = &study->data[TRAINING_DATA], *val = &study->data[VALIDATION_DATA];
    heed_protocol *protocol = &study->train.protocol;
    *protocol = heed_default_protocol();
    const setting settings[] = {
        {"train", .required = true, .texts = &lists[TRAINING_DATA]},
        {"val", .required = true, .texts = &lists[VALIDATION_DATA]},
        {"labels", .text = &val->labels},
        {"train_labels", .text = &train->labels},
        {"train_match", .text = &train->match},
        {"val_match", .text = &val->match},
        {"model", .text = &train->model},
        {"resize", .choice = &train->resize, .choices = HEED_RESIZE_NAMES},
        {"sets", .texts = &lists[SETS_LIST]},
        {"epochs", .count = &protocol->epochs},
        {"batch", .count = &protocol->batch},
        {"lr", .real = &protocol->lr},
        {"holdout", .real = &protocol->holdout},
        {"seed", .seed = &protocol->seed},
        {"out", .text = &study->out},
        {0},
    };
    TRY(settings_read(owner, path, settings, error));
    if (protocol_check(protocol, error) != HEED_OK)
        return FAIL(error, HEED_BAD_INPUT, "%s: %s", path, error->message);
    return HEED_OK;
}

/* Each stage reads what the one before leaves in the run's folder. */
static heed_status connect_stages(const path_resolver *resolver, gain_study *study,
                                  heed_error *error) {
    arena *owner = resolver->owner;
    const char *name = path_base(resolver->path), *dot = strrchr(name, '.');
    const file_path fallback = path_format("%.*s-run", dot ? (int)(dot - name) : PATH_MAX, name);
    const char *out = study->out = resolve(resolver, study->out ? study->out : fallback.text);
    const char **sets = ARENA_NEW(owner, const char *, 1);
    TRY(arena_check(owner, error));
    *sets = arena_printf(owner, "%s", path_join(out, SETS_FILE).text);
    study->results = arena_printf(owner, "%s", path_join(out, RESULTS_FILE).text);
    study->report = arena_printf(owner, "%s", path_join(out, "report").text);

    heed_extract_options *train = &study->data[TRAINING_DATA], *val = &study->data[VALIDATION_DATA];
    const bool named = !train->model || fetch_knows(train->model);
    const char *model = named ? train->model : resolve(resolver, train->model);
    train->out = arena_printf(owner, "%s", path_join(out, "train-cache").text);
    val->out = arena_printf(owner, "%s", path_join(out, "val-cache").text);
    train->labels = resolve(resolver, train->labels);
    val->labels = resolve(resolver, val->labels);
    val->resize = train->resize;
    train->model = val->model = study->design.model = study->train.model = model;

    study->design.train = study->train.train = train->out;
    study->design.val = val->out;
    study->design.seed = study->train.protocol.seed;
    study->train.sets = sets;
    study->train.sets_count = 1;
    study->evaluate = (heed_evaluate_options){.run = out, .val = val->out, .model = model};
    return arena_check(owner, error);
}

/* A slip in these files should show now, not after hours of extraction. */
static heed_status check_later_inputs(const gain_study *study, heed_error *error) {
    SCOPED_ARENA(scratch);
    set_list sets;
    label_table labels;
    if (study->design.sets_count > 0)
        TRY(sets_read(&scratch, study->design.sets, study->design.sets_count, &sets, error));
    const char *path = study->data[TRAINING_DATA].labels; /* the other set's are read first */
    return path ? labels_read(&scratch, path, &labels, error) : HEED_OK;
}

heed_status study_read(arena *owner, const char *path, const heed_runtime *runtime,
                       gain_study *study, heed_error *error) {
    *study = (gain_study){0};
    const path_resolver resolver = {owner, path, path_parent(path), runtime};
    buffer *lists;
    TRY(buffers_create(owner, LIST_COUNT, &lists, error));
    TRY(read_settings(owner, path, lists, study, error));
    for (size_t role = 0; role < DATA_ROLES; role++)
        TRY(expand(&resolver, &lists[role], &study->data[role].inputs,
                   &study->data[role].input_count, error));
    TRY(expand(&resolver, &lists[SETS_LIST], &study->design.sets, &study->design.sets_count,
               error));
    TRY(connect_stages(&resolver, study, error));
    return check_later_inputs(study, error);
}
