#include "models/gain/study/settings.h"

#include "io/formats/settings.h"
#include "io/fs/inputs.h"
#include "io/fs/range.h"
#include "io/fs/walk.h"
#include "io/labels/labels.h"
#include "io/plot/chart.h"
#include "models/gain/study/leak.h"
#include "models/gain/study/survey.h"
#include "models/gain/train/protocol.h"

#include <heed/fetch.h>

#include <glob.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    arena *owner;
    const char *path;
    file_path folder;
    const heed_runtime *runtime;
    bool may_be_gone; /* a finished cache outlives its images, so extraction judges them */
} path_resolver;

/* A path as the settings file gives it starts from the file's folder, or from the user's home.
 * Returns which, and leaves the rest in *given. */
static const char *starting_folder(const path_resolver *resolver, const char **given) {
    const char *home = getenv("HOME");
    if (!home || strncmp(*given, "~/", 2) != 0)
        return resolver->folder.text;
    *given += 2;
    return home;
}

static const char *resolve(const path_resolver *resolver, const char *given) {
    if (!given)
        return NULL;
    const char *folder = starting_folder(resolver, &given);
    return arena_printf(resolver->owner, "%s", path_join(folder, given).text);
}

/* Only what the file gives is a pattern: its folder may well be named "study [2]". */
static file_path resolve_pattern(const path_resolver *resolver, const char *given) {
    const file_path folder = path_as_pattern(starting_folder(resolver, &given));
    return path_join(folder.text, given);
}

static heed_status add_path(const path_resolver *resolver, const char *path, buffer *paths,
                            heed_error *error) {
    const char *kept = arena_printf(resolver->owner, "%s", path);
    TRY(arena_check(resolver->owner, error));
    return buffer_append(paths, &kept, sizeof kept, error);
}

static heed_status add_matches(const path_resolver *resolver, const char *given, buffer *paths,
                               heed_error *error) {
    const char *path = resolve(resolver, given);
    TRY(arena_check(resolver->owner, error));
    if (path_exists(path))
        return add_path(resolver, path, paths, error);
    if (range_count(given) > 1)
        return inputs_expand(resolver->owner, path, paths, error);
    if (strcmp(given, "imagenette") == 0) {
        heed_path fetched;
        TRY(heed_fetch(given, &fetched, resolver->runtime, error));
        return add_path(resolver, fetched.text, paths, error);
    }
    if (resolver->may_be_gone && !strpbrk(given, "*?["))
        return add_path(resolver, path, paths, error);
    __attribute__((cleanup(globfree))) glob_t matches = {0};
    if (glob(resolve_pattern(resolver, given).text, 0, NULL, &matches) != 0)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: no such file: %s; correct that line (relative paths start from the "
                    "settings file's folder)",
                    resolver->path, path);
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
enum { SETS_LIST = DATA_ROLES, AXIS_LISTS, LIST_COUNT = AXIS_LISTS + HEED_AXIS_COUNT };

static heed_status read_settings(arena *owner, const char *path, buffer lists[LIST_COUNT],
                                 grid_settings *study, heed_error *error) {
    heed_extract_options *train = &study->data[TRAINING_DATA], *val = &study->data[VALIDATION_DATA];
    heed_protocol *protocol = &study->train.protocol;
    *protocol = protocol_before_parsing();
    unsigned allow_chance = false;
    const setting settings[] = {
        {"train", .required = true, .texts = &lists[TRAINING_DATA]},
        {"val", .required = true, .texts = &lists[VALIDATION_DATA]},
        {"labels", .text = &val->labels},
        {"train_labels", .text = &train->labels},
        {"train_match", .text = &train->match},
        {"val_match", .text = &val->match},
        {"model", .text = &train->model},
        {"resize", .choice = &train->resize, .choices = heed_resize_names},
        {"place", .texts = &lists[AXIS_LISTS + HEED_PLACE]},
        {"design", .choice = &study->design.kind, .choices = heed_design_names},
        {"sets", .texts = &lists[SETS_LIST]},
        {"allow_chance", .choice = &allow_chance, .choices = (const char *[]){"no", "yes", NULL}},
        {"protocol", .choice = &protocol->kind, .choices = heed_protocol_names},
        {"answers", .choice = &protocol->answers, .choices = heed_answers_names},
        {"epochs", .count = &protocol->epochs},
        {"batch", .count = &protocol->batch},
        {"lr", .real = &protocol->lr},
        {"holdout", .real = &protocol->holdout},
        {"shape", .texts = &lists[AXIS_LISTS + HEED_SHAPE]},
        {"intensity", .texts = &lists[AXIS_LISTS + HEED_INTENSITY]},
        {"baselines", .choice = &study->train.baselines, .choices = heed_baselines_names},
        {"seed", .texts = &lists[AXIS_LISTS + HEED_SEED]},
        {"out", .text = &study->out},
        {0},
    };
    TRY(settings_read(owner, path, settings, error));
    study->design.allow_chance = allow_chance;
    return HEED_OK;
}

static heed_status lay_out(arena *owner, grid_settings *settings, gain_study *study,
                           heed_error *error) {
    heed_protocol *protocol = &settings->train.protocol;
    TRY(protocol_after_parsing(protocol, error));
    *protocol = protocol_resolve(*protocol);
    settings->design.protocol = protocol->kind;
    settings->design.answers = protocol->answers;
    TRY(design_check(&settings->design, error));
    return grid_lay_out(owner, settings, study, error);
}

static heed_status resolve_paths(const path_resolver *resolver, const buffer *lists,
                                 grid_settings *study, heed_error *error) {
    const char *name = path_base(resolver->path), *dot = strrchr(name, '.');
    const file_path fallback = path_format("%.*s-run", dot ? (int)(dot - name) : PATH_MAX, name);
    study->out = resolve(resolver, study->out ? study->out : fallback.text);
    TRY(arena_check(resolver->owner, error));
    path_resolver of_images = *resolver;
    of_images.may_be_gone = path_exists(study->out);
    for (size_t role = 0; role < DATA_ROLES; role++) {
        heed_extract_options *data = &study->data[role];
        TRY(expand(&of_images, &lists[role], &data->inputs, &data->input_count, error));
        data->labels = resolve(resolver, data->labels);
    }
    TRY(expand(resolver, &lists[SETS_LIST], &study->design.sets, &study->design.sets_count, error));

    heed_extract_options *train = &study->data[TRAINING_DATA], *val = &study->data[VALIDATION_DATA];
    const bool named = !train->model || weights_are_named(train->model);
    const char *model = named ? train->model : resolve(resolver, train->model);
    train->model = val->model = study->design.model = study->train.model = model;
    val->resize = train->resize;
    return arena_check(resolver->owner, error);
}

/* A set can lack other classes only if they are few, and then the images are soon counted. */
static heed_status check_own_sets(const gain_study *study, heed_error *error) {
    SCOPED_ARENA(scratch);
    set_list sets;
    TRY(sets_read(&scratch, study->design.sets, study->design.sets_count, &sets, error));
    const heed_train_options *mildest = &study->cells->train;
    for (const study_cell *cell = study->cells; cell < study->cells + study->cell_count; cell++)
        if (cell->train.protocol.intensity < mildest->protocol.intensity)
            mildest = &cell->train;
    const heed_extract_options *data = &study->places->data[TRAINING_DATA];
    data_size size = {.classes = HEED_CLASS_COUNT};
    bool can_count = mildest->protocol.intensity < 1 && !path_exists(data->out);
    for (size_t i = 0; i < data->input_count; i++)
        can_count &= !path_is_pipe(data->inputs[i]);
    if (can_count)
        TRY(survey_size(data, &size, error));
    for (size_t i = 0; i < sets.count; i++)
        TRY(check_contrast(&sets.sets[i], (size_t)size.classes, mildest, error));
    return HEED_OK;
}

/* A slip in these files should show now, not after hours of extraction. */
static heed_status check_later_inputs(const gain_study *study, heed_error *error) {
    SCOPED_ARENA(scratch);
    label_table labels;
    if (study->design.sets_count > 0)
        TRY(check_own_sets(study, error));
    /* The validation images' labels need no check here, as they are the first to be read. */
    const char *path = study->places->data[TRAINING_DATA].labels;
    return path ? labels_read(&scratch, path, &labels, error) : HEED_OK;
}

heed_status study_read(arena *owner, const char *path, const heed_runtime *runtime,
                       gain_study *study, heed_error *error) {
    if (!path)
        return FAIL(error, HEED_BAD_ARGUMENT, "no settings file was given");
    if (path_is_folder(path))
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: is a folder; give the study's settings file, such as study.ini", path);
    const path_resolver resolver = {owner, path, path_parent(path), runtime};
    buffer *lists;
    TRY(buffers_create(owner, LIST_COUNT, &lists, error));
    grid_settings settings = {.axes = lists + AXIS_LISTS};
    TRY(read_settings(owner, path, lists, &settings, error));
    TRY(resolve_paths(&resolver, lists, &settings, error));
    const heed_status status = lay_out(owner, &settings, study, error);
    if (status != HEED_OK) /* a bad value is the file's fault, not the caller's */
        return FAIL(error, status == HEED_BAD_ARGUMENT ? HEED_BAD_INPUT : status, "%s: %s", path,
                    error->message);
    TRY(check_later_inputs(study, error));
    TRY(check_inputs_apart(study->places->data, path, error));
    return chart_check(error);
}
